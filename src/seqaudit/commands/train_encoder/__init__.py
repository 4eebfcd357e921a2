"""The result and the view of `train` when it makes a sentence encoder."""
