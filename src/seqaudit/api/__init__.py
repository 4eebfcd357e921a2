"""Kept for programs that import `Result` from here."""
