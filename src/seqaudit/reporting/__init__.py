"""Blocks as terminal text, HTML and figures. It knows no command, and computes nothing."""
