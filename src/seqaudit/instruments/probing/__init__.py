"""What a model's vectors hold, and whether the model uses it."""
