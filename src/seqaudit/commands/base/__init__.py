"""What every command is made of: declared options, a typed result, and the one writer."""
