"""`train --task cbow|autoencoder|skip-thought`: a sentence encoder to probe."""

from dataclasses import asdict, fields
from pathlib import Path

import numpy as np

from seqaudit.commands.common.dict_result import Fields, Result, data_inputs, provenance
from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError
from seqaudit.core.files import PathLike
from seqaudit.data.corpus import read_corpus
from seqaudit.instruments.probing.splits import split_text
from seqaudit.models.sources import ENCODER_FILE
from seqaudit.models.vectors.trained import TrainedEncoder
from seqaudit.training.encoders import Settings, learn

_LONGEST = 70  # words, as in Adi et al.
_SETTINGS = [field.name for field in fields(Settings)]
_OTHER_OPTIONS = ("task", "data", "text_column", "max_length", "budget", "checkpoint")
_NOT_FOR_CBOW = ("embedding", "patience", "batch_size", "dropout")


class EncoderResult(Result):
    """Attributes:
    model: The encoder, which `probe` takes as it is.
    """

    def __init__(self, model: TrainedEncoder, fields: Fields) -> None:
        super().__init__("train_encoder", fields, files=lambda: {ENCODER_FILE: model.to_bytes()})
        self.model = model

    def save(self, directory: PathLike) -> Path:
        _require_no_encoder(directory)
        return super().save(directory)


def train_encoder(given: Fields, clock: Budget) -> EncoderResult:
    """`given` has the options of `train` that were set."""
    kind = given["task"]
    allowed = {*_SETTINGS, *_OTHER_OPTIONS} - set(_NOT_FOR_CBOW if kind == "cbow" else ())
    if idle := [name for name in given if name not in allowed]:
        what = "A SPEC" if idle[0] == "spec" else f"--{idle[0].replace('_', '-')}"
        raise InputError(f"{what} does not go with --task {kind}, which learns from --data TEXT.")
    if "checkpoint" in given:
        _require_no_encoder(given["checkpoint"])
    settings = Settings(**{name: given[name] for name in _SETTINGS if name in given})
    corpus = read_corpus(given["data"], given.get("text_column") and str(given["text_column"]))
    if corpus.is_unspaced:
        raise InputError("An encoder learns from sentences of words, but few lines hold a space.")
    text, longest = split_text(corpus, settings.seed), given.get("max_length", _LONGEST)
    fits = [len(sentence) <= longest for sentence in text.sentences]
    text = text.keeping(fits, f"sentences of over {longest} words")
    learned = learn(kind, text.entries, text.split, settings, clock)
    counts = np.bincount(text.split, minlength=3).tolist()
    options = {name: value for name, value in asdict(settings).items() if name in allowed}
    files = data_inputs(corpus.files)
    stop_reason = {"epochs": "limit", "patience": "settled"}.get(learned.ending, learned.ending)
    found = {
        "encoder": {"kind": kind, "size": settings.hidden, "words": len(learned.model.tokens)},
        "sentences": dict(zip(("train", "dev", "test"), counts, strict=True)),
        "skipped": dict(text.skipped),
        "notes": corpus.notes,
        "history": learned.history,
        "test": learned.test,
        "stop_reason": stop_reason,
        **provenance(None, clock.elapsed, {"task": kind, **options, "max_length": longest}, files),
    }
    return EncoderResult(learned.model, found)


def _require_no_encoder(folder: PathLike) -> None:
    if any((Path(folder) / name).exists() for name in (ENCODER_FILE, "model.safetensors")):
        raise InputError(f"{folder} already holds a model. Choose another folder, or delete it.")
