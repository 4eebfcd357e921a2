"""How deep a stack fits into one floating-point number, as in the proof that RNNs are universal?"""
