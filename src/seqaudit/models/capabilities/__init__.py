"""What instruments may ask of a model. Every call takes a batch."""
