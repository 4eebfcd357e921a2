"""Running newly written weights as their owner would, and comparing them with the model."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from itertools import islice, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from seqaudit.core.errors import InputError
from seqaudit.core.words import Floats, Words
from seqaudit.models.blackbox.runnable import run_tokens, trial_words
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.framing import as_rows
from seqaudit.models.conventions.provenance import Growth, Provenance
from seqaudit.models.conventions.settling.evidence import look_like_probabilities
from seqaudit.models.conventions.tunable import TunableClassifier
from seqaudit.models.formats.calling import as_logits
from seqaudit.models.formats.checkpoints.reading import read_checkpoint
from seqaudit.models.formats.checkpoints.wrappers import unwrap
from seqaudit.models.formats.checkpoints.writing import names_in
from seqaudit.models.formats.contents import Program
from seqaudit.models.formats.detection import format_of
from seqaudit.models.formats.keras.model import run_by_keras
from seqaudit.models.formats.modules.copy import copied
from seqaudit.models.formats.modules.live_module import module_program
from seqaudit.models.formats.modules.user_class import module_with_weights
from seqaudit.models.formats.onnx.file import read_onnx
from seqaudit.models.formats.tensors import Tensors, on_cpu
from seqaudit.models.recurrent.classifier import RecurrentClassifier
from seqaudit.models.recurrent.forward import OrdinaryForward

MOST_WORDS = 200
_LONGEST_WORD = 1000
_TRIAL_LENGTHS = (1, 2, 3, 5, 8, 13, 21, 40)
_MOST_GUESSES = 32
_SAME = 1e-3  # of a log-probability's size, or of 1
_NUMBER = re.compile(r"(?<![\w.])(\d+)(?![\w.])")


class Comparison(NamedTuple):
    """Attributes:
    difference: The largest between log-probabilities, or between probabilities where the file gives
        nothing finer.
    """

    words: int
    difference: float
    agrees: bool

    @classmethod
    def of(cls, ours: Floats, theirs: Floats, by_probability: bool = False) -> "Comparison":
        first, second = (torch.from_numpy(each).double().log_softmax(1) for each in (ours, theirs))
        if by_probability:
            first, second = first.exp(), second.exp()
        gaps = (first - second).abs()
        return cls(len(ours), float(gaps.max()), bool((gaps <= _SAME * (1 + first.abs())).all()))


class Trial(NamedTuple):
    """Attributes:
    runner: What ran the weights, as a noun.
    card: Opens the file.
    """

    framework: str
    runner: str
    comparison: Comparison
    card: ModelCard


def tried(file: Path, model: TunableClassifier, words: Words, provenance: Provenance) -> Trial:
    """`file` has the model's weights. It is run on some of `words`, and on random ones."""
    card = replace(provenance.card, vocabulary=model.card.vocabulary)
    words, stored = _sample(model, words), format_of(file)
    if stored == "onnx":
        compared = _compared(read_onnx(file), card, model, words)
        return Trial(_named("onnxruntime"), _named("onnxruntime"), compared, provenance.card)
    if stored in ("keras", "hdf5"):
        compared = _compared(run_by_keras(file, stored == "keras", card), card, model, words)
        name = _named("keras").capitalize()
        return Trial(name, f"the layers of {name}", compared, provenance.card)

    name = _named("torch")
    is_live = not isinstance(provenance.found, Path)
    found, _ = unwrap(read_checkpoint(file), card.without("entry") if is_live else card, file)
    tensors = on_cpu(found.tensors)
    for reference, module in _modules(tensors, card, provenance):
        compared = _compared(module_program(module, file.name), card, model, words)
        own = provenance.card.updated("given", {"module": reference} if reference else {})
        return Trial(name, f"{reference or 'your module'}, in {name}", compared, own)
    read = {own: tensors[key] for own, key in names_in(tensors, model.tensors).items()}
    reread = model.with_tensors(model.tensors | read)
    if isinstance(reread, RecurrentClassifier):  # whose own scores may come from NumPy
        scores = OrdinaryForward(reread.weights, reread.vocabulary.rows).scores(words)
    else:
        scores = reread.scores(words)
    layers = f"the layers of {name}, joined as seqaudit assumes (no class of yours was run)"
    return Trial(name, layers, Comparison.of(model.scores(words), scores), provenance.card)


def _named(package: str) -> str:
    return f"{package} {version(package)}"


def _sample(model: TunableClassifier, words: Words) -> Words:
    words = words[(words.lengths > 0) & (words.lengths <= _LONGEST_WORD)]
    spread = np.unique(np.linspace(0, len(words) - 1, min(len(words), MOST_WORDS)).astype(np.int64))
    return Words.stack([words[spread], trial_words(model.card, _TRIAL_LENGTHS, 4)])


def _modules(
    tensors: Tensors, card: ModelCard, provenance: Provenance
) -> Iterator[tuple[str | None, nn.Module]]:
    """The user's own, with these weights. If they have grown, there may be none that takes them."""
    reference, growth = card.conventions.module, provenance.growth
    if isinstance(provenance.found, nn.Module) and growth is None:
        module = copied(provenance.found, "the module")
        module.load_state_dict(tensors, strict=False)
        yield None, module
    elif reference and growth is None:
        yield reference, module_with_weights(reference, tensors, card, "the new file")
    elif reference and growth:
        for guess in islice(_with_new_sizes(reference, growth), _MOST_GUESSES):
            with suppress(InputError):
                yield guess, module_with_weights(guess, tensors, card, "the new file")


def _with_new_sizes(reference: str, growth: Growth) -> Iterator[str]:
    """Each way to put a new size in place of the arguments that equal an old one."""
    head, colon, call = reference.partition(".py:")
    choices = [
        dict.fromkeys([*(str(new) for _, old, new in growth.changes if str(old) == part), part])
        for part in _NUMBER.split(call)
    ]
    return (head + colon + "".join(parts) for parts in product(*choices))


def _compared(
    program: Program, card: ModelCard, model: TunableClassifier, words: Words
) -> Comparison:
    runner, rows = program.start(card).runner, np.array(model.vocabulary.rows)
    if runner.length and card.conventions.pad_to is None:  # it takes no other length
        ends = card.framing.apply(Words.of([()])).longest
        words = trial_words(model.card, [runner.length - ends], MOST_WORDS)
    # As when it was opened, it need not take every length. Few convolutions take short words.
    tokens = card.framing.apply(as_rows(words, rows))
    ours, theirs, failure = [], [], InputError("it gives no outputs")
    for length in np.unique(tokens.lengths):
        chosen = tokens.lengths == length
        try:
            outputs = run_tokens(runner, card, tokens[chosen], "it")
            ours.append(model.scores(words[chosen]))
            theirs.append(outputs)
        except InputError as error:
            failure = error
    if not theirs:
        raise failure
    outputs = np.concatenate(theirs)
    squashed = look_like_probabilities(outputs) and not runner.ends_linear
    card = card.completed("inferred", {"outputs": "probabilities" if squashed else "logits"})
    scores = model.card.accepting_last(as_logits(outputs, card, "it"))
    return Comparison.of(np.concatenate(ours), scores, card.conventions.outputs != "logits")
