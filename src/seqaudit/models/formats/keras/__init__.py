"""Keras files: converted where seqaudit's layers can express them, else run by Keras."""
