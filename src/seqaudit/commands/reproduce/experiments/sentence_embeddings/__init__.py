"""What do sentence vectors keep of a sentence's length, its words and their order?"""
