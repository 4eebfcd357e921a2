"""The command `cues`."""
