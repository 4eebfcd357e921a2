"""Automata as models."""
