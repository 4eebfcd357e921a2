"""`context`: how far back a language model looks, and what it keeps of what lies there."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal, Unpack

from seqaudit.commands.common.dict_result import Result, data_inputs, provenance
from seqaudit.commands.common.load import ModelKeywords, Names, request_of
from seqaudit.commands.common.scoring_inputs import about_scorer, journal_in, names_of
from seqaudit.commands.common.task_inputs import at_least
from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError
from seqaudit.core.files import PathLike
from seqaudit.data.corpus import CorpusSource, Tokens, read_corpus
from seqaudit.instruments.context.ablations import ABLATIONS, USUAL
from seqaudit.instruments.context.findings import findings_of
from seqaudit.instruments.context.stream import stream_of
from seqaudit.instruments.context.study import MAX_TARGETS, MAX_WINDOW, Design, Study
from seqaudit.models.open import open_model

_NOT_OPTIONS = ("model", "data", "model_options", "cache")
_CHOICES = {"tokens": ("words", "characters"), "lines": ("joined", "apart")}
_MOST_DISTANCES = 100


def context(
    model: object,
    *,
    data: CorpusSource,
    ablations: Names | None = None,
    window: int | None = None,
    distances: int | str | Sequence[int] | None = None,
    targets: int | None = None,
    tags: Names | None = None,
    text_column: str | None = None,
    tokens: Tokens | None = None,
    lines: Literal["joined", "apart"] | None = None,
    budget: float | None = None,
    cache: PathLike | bool = True,
    seed: int = 0,
    device: str = "cpu",
    **model_options: Unpack[ModelKeywords],
) -> Result:
    """Spoil the context beyond each distance, and measure the rise in perplexity.

    Args:
        model: As on the command line, or a Hugging Face `(model, tokenizer)`.
        data: Plain text, CoNLL-U or tables; or a mapping of columns.
        cache: The folder that holds the scores until the run ends, so that a stopped run can go
            on; or False.

    `seqaudit context --help` explains the other options.
    """
    options = {name: value for name, value in locals().items() if name not in _NOT_OPTIONS}
    clock, request = Budget(math.inf if budget is None else budget), request_of(model_options)
    at_least(options, window=2, targets=2, seed=0)
    for name, most in (("window", MAX_WINDOW), ("targets", MAX_TARGETS)):
        if (options[name] or 0) > most:
            raise InputError(f"--{name} must be at most {most:,}.")
    for name, choices in _CHOICES.items():
        if options[name] not in (None, *choices):
            raise InputError(f"--{name} is {options[name]!r}, but must be {' or '.join(choices)}.")
    chosen = _ablations(names_of(ablations), bool(tags))
    design = Design(chosen, window, _distances(distances), targets, names_of(tags), seed)

    corpus = read_corpus(data, text_column)
    notes = list(corpus.notes)
    if tokens is None and corpus.is_unspaced and not corpus.entries[0].tree:
        tokens = "characters"
        notes.append("Few lines hold a space, so each character counts as a word (see --tokens).")
    corpus = corpus.as_characters() if tokens == "characters" else corpus
    lines = lines or ("apart" if tokens == "characters" else "joined")
    scorer = open_model(model, request).model.scorer(device)
    if scorer.mask is not None:
        raise InputError(
            f"{scorer.description.source} is a masked model. `context` needs one that predicts "
            "the next word, such as GPT-2 or a recurrent language model."
        )
    study = Study(scorer, stream_of(corpus.entries, scorer, lines == "joined"), design)
    journal = journal_in(cache)
    stop_reason = study.run(clock, journal)
    if stop_reason == "settled":
        with suppress(OSError):
            journal.discard()

    options |= {
        "ablations": chosen,
        "window": study.window,
        "lines": lines,
        "tags": design.tags or None,
        "distances": design.distances,
    }
    files = data_inputs(corpus.files)
    fields = {
        **findings_of(study),
        "stop_reason": stop_reason,
        "resumable": cache is not False,
        "unit": "character" if tokens == "characters" else "word",
        "words": len(study.stream.text),
        "skipped": {"unknown": study.unknown, "unreadable": study.stream.unreadable},
        "notes": notes,
        "model": about_scorer(scorer),
        **provenance(None, clock.elapsed, options, files, model_sha256=scorer.description.sha256),
    }
    return Result("context", fields)


def _ablations(names: Sequence[str], has_tags: bool) -> list[str]:
    if unknown := [name for name in names if name not in (*ABLATIONS, "all")]:
        raise InputError(
            f"There is no ablation {unknown[0]!r}. Choose from {', '.join(ABLATIONS)}, or all."
        )
    wanted = {*(ABLATIONS if "all" in names else names or USUAL), *["classes"] * has_tags}
    return [name for name in ABLATIONS if name in wanted]


def _distances(given: int | str | Sequence[int] | None) -> list[int] | None:
    if given is None:
        return None
    texts = names_of(str(given) if isinstance(given, int | str) else list(map(str, given)))
    numbers = [int(text) for text in texts if text.isdecimal() and len(text) < 9]
    if not 0 < len(numbers) == len(texts) <= _MOST_DISTANCES or 0 in numbers:
        raise InputError(
            f"--distances is {given!r:.80}. Give up to {_MOST_DISTANCES} numbers of words, each 1 "
            "or more, as in 5,20,50."
        )
    return numbers
