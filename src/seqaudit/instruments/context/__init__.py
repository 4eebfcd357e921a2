"""How much context a language model uses, after Khandelwal, He, Qi and Jurafsky (2018)."""
