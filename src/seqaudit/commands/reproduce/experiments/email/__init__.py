"""Has a network with a perfect test score on e-mail addresses learned their regular expression?"""
