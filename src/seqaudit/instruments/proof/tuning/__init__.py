"""Moving the weights of a network: towards a proof, or away from its faults."""
