"""Models that give only vectors: word vectors, stored arrays and trained encoders."""
