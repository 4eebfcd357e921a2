"""Describable subsets of the data on which a model errs far more than elsewhere."""
