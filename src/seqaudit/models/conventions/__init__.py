"""All that weights do not say: how a text becomes tokens, and what the outputs mean."""
