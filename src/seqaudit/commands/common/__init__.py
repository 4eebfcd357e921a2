"""What several commands share: how they open their inputs, and parts of their views."""
