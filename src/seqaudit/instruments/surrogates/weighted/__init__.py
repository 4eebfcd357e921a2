"""Weighted automata, fitted to a model's probabilities by gradient descent."""
