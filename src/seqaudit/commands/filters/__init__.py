"""The command `filters`."""
