"""Adding units to a recurrent network that enforce regular claims, and leave all else alone."""
