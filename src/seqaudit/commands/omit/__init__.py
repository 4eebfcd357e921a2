"""The command `omit`."""
