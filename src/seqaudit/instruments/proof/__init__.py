"""Proofs that a network agrees with an automaton on all words, and repairs that lead to one."""
