"""Does a GRU that works out bracketed sums keep a running total, or a result for each bracket?"""
