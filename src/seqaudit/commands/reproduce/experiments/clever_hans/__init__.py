"""Can the right warrant of an argument be picked without reading the argument?"""
