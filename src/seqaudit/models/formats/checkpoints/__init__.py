"""Torch and safetensors files, read without running anything that they name."""
