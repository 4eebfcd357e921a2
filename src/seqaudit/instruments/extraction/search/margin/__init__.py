"""Search by margin, for models whose hidden states cannot steer a search."""
