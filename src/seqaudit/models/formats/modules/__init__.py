"""Torch modules in memory, and the user's own classes."""
