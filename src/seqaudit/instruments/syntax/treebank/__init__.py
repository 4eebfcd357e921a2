"""Agreement tests made from a treebank or from templates, and synthetic languages."""
