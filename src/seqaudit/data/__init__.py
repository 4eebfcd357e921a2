"""Readers for the files that users bring. Nothing here imports torch."""
