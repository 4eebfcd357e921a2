"""Tests that a model should pass if it understands words, and edits that fool it."""
