"""Does an NLI model notice that one word of a sentence was replaced?"""
