"""The command `counters`."""
