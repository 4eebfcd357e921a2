"""The command `pairs`."""
