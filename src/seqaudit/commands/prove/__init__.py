"""The command `prove`."""
