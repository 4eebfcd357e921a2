"""Small rules that add up evidence, fitted to a model's answers: scorecards and their like."""
