"""Recurrent weights that run a given machine exactly."""
