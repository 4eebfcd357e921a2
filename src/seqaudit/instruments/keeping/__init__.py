"""Repair that keeps the model: tuning on some inputs while the answers to all others stay."""
