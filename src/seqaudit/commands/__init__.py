"""One folder for each command: `options.py`, `run.py`, `result.py` and `view.py`."""
