"""From a model to its rule and its faults: learners, searches and the loops over them."""
