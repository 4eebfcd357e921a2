"""The names of a model folder's files, for options, which must not import torch to know them."""

WEIGHTS = "model.safetensors"
MODEL_FILES = (WEIGHTS, f"{WEIGHTS}.card.json")
CERTIFICATE_FILES = ("spec.json", "within.json", "boxes.safetensors", "certificate.json")


IN_OWN_FORMAT = "repaired.*"
"""New weights in the format that came in, and their card: `models.folder.saved` names them."""
