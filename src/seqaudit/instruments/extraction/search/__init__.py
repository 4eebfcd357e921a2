"""Searches for words on which a model and a reference disagree."""
