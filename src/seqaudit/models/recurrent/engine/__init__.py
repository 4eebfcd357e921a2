"""The stepping engine: compiled on the CPU, and run by torch on any other device."""
