"""From whatever stands for a MODEL to what instruments may ask of it. `open.py` is the way in."""
