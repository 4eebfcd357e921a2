"""What has an LSTM learned that tells generated domain names from real ones, and what fools it?"""
