"""What small edits, repeats and a model's own preprocessing do to the user's rows."""
