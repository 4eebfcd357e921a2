"""How much context does an LSTM language model use, and how far back does order matter?"""
