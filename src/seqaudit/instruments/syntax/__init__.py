"""Does a model follow structure? Minimal pairs, and the items that they are made of."""
