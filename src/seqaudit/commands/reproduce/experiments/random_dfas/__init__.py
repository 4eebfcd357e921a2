"""Do networks learn random automata, and can the automata be got back?"""
