"""New weights in the format that came in, which are run before they are handed over."""
