"""Hugging Face models: classifiers, language models and encoders."""
