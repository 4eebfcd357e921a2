"""Does an LSTM find the subject that an English verb agrees with, or just the nearest noun?"""
