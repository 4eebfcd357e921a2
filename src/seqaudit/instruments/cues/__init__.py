"""Shortcuts that a data set allows, and whether a model takes them."""
