"""The result of `repair --properties`."""
