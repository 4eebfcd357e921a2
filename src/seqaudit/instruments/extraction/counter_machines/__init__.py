"""Learning a counter machine from a network that counts, and testing a network against one."""
