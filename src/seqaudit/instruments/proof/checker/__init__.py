"""Everything that a proof rests on. It imports NumPy, and nothing from the rest of seqaudit.

Read `bounds.py` (one operation), `network.py` (one step), then `induction.py` (all words).
"""
