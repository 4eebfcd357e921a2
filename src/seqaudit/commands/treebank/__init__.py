"""The command `treebank`."""
