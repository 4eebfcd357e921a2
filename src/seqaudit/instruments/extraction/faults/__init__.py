"""From raw disagreements to confirmed, shrunken faults in families."""
