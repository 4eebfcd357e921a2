"""Is each filter of a convolutional sentiment classifier a detector of one kind of n-gram?"""
