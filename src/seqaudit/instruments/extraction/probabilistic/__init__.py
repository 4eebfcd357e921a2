"""Probabilistic automata from language models."""
