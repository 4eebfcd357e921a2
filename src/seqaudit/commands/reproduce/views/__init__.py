"""One module for each experiment, whose `sections(result)` shows its `details`."""
