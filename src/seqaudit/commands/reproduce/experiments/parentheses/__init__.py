"""What does extraction make of a network trained on balanced parentheses, which no DFA accepts?"""
