"""Training small networks: data sets, the networks, and a loop that can be resumed."""
