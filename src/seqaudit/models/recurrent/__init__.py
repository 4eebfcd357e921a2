"""Stacks of recurrent layers whose weights are known, and the engine that steps them."""
