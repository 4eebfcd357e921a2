"""Learners that propose automata, and the loops that test their proposals."""
