"""Do word order and case change how well an LSTM learns agreement?"""
