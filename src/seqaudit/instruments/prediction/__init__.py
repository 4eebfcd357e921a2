"""A model's own answers on a data set of any size."""
