"""Does BERT get agreement right across attractors, in nonsense, and in every construction?"""
