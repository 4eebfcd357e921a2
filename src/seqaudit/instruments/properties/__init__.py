"""Judging a model by the properties that its owner has stated."""
