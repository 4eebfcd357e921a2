"""Short insertions that flip most words of a class (Wallace et al. 2019)."""
