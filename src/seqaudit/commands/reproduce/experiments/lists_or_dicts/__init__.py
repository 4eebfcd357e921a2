"""Does a network trained on flat JSON lists and dicts learn exactly their automaton?"""
