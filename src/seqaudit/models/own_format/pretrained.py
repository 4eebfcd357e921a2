"""A Hugging Face classifier with new weights, as `save_pretrained` writes it."""

import copy
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from seqaudit.core.errors import InputError
from seqaudit.core.words import Words
from seqaudit.models.capabilities.written import WrittenFile
from seqaudit.models.formats.borrowing import borrowed
from seqaudit.models.formats.hub import HubModel, quiet_transformers
from seqaudit.models.own_format.delivery import handed_over
from seqaudit.models.own_format.running import Comparison
from seqaudit.models.sources import WEIGHTS_FILE
from seqaudit.models.transformer.classifier import TextClassifier

_MOST_WORDS = 32  # such a model is slow


def pretrained_folder(
    model: TextClassifier, words: Words
) -> tuple[dict[str, str | bytes], WrittenFile]:
    runner = model.whole.runner
    words = Words.stack([words[: _MOST_WORDS - 1], Words.of([[0]])])
    with TemporaryDirectory() as folder, quiet_transformers():
        network, tokenizer = borrowed(runner.network), copy.deepcopy(runner.tokenizer)
        if hasattr(tokenizer, "backend_tokenizer"):  # which keeps the truncation of its last call
            tokenizer.backend_tokenizer.no_truncation()
        network.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        loaded = HubModel.named(folder, None).load(
            "a classifier", "AutoModelForSequenceClassification"
        )
        compared = Comparison.of(
            model.scores(words), model.with_network(loaded.network).scores(words)
        )
        paths = sorted(Path(folder).iterdir(), key=lambda path: (path.name == WEIGHTS_FILE, path))
        files: dict[str, str | bytes] = {x.name: x.read_bytes() for x in paths if x.is_file()}
    if not compared.agrees:
        raise InputError(
            "The new weights cannot be saved: from_pretrained gives outputs that are up to "
            f"{compared.difference:.2g} away."
        )
    framework = f"transformers {version('transformers')}"
    sentence = handed_over(WEIGHTS_FILE, framework, compared)
    return files, WrittenFile(
        file=WEIGHTS_FILE,
        framework=framework,
        words=compared.words,
        largest_difference=compared.difference,
        sentence=f"{sentence} The folder is one that from_pretrained loads, in float32.",
    )
