"""Which recurrent cells learn to count, and how far beyond their training does it hold?"""
