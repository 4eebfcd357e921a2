"""When a verdict is too close to call."""

NEAR_TIE = 0.01
"""Below this margin, other hardware or another batch size may well give the other answer."""
