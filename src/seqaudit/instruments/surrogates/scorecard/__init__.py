"""Learning a scorecard from a model's answers alone. `fit.py` is the way in."""
