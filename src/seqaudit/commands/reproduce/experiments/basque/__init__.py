"""Can an LSTM learn Basque, whose verbs agree with up to three arguments in any order?"""
