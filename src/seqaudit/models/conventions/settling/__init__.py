"""Finding the conventions under which weights give the outputs that their owner sees."""
