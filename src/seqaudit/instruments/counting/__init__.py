"""Which units of a recurrent network count, and whether its verdicts depend on them."""
