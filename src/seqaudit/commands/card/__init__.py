"""The command `card`."""
