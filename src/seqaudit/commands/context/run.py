"""`context`: how far back a language model looks, and what it keeps of what lies there."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress

from seqaudit.commands.base.declaring import command
from seqaudit.commands.base.provenance import Run, data_inputs
from seqaudit.commands.common.language_options import cache_folder, uses_characters
from seqaudit.commands.common.load import request_of
from seqaudit.commands.context.options import Options
from seqaudit.commands.context.result import ContextResult, LanguageModelFacts, SkippedWords
from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError
from seqaudit.core.options import at_least, names_in, warned
from seqaudit.data.corpus import read_corpus
from seqaudit.instruments.context.ablations import ABLATIONS, USUAL
from seqaudit.instruments.context.rises import context_use
from seqaudit.instruments.context.stream import stream_of
from seqaudit.instruments.context.target_losses import MAX_TARGETS, MAX_WINDOW, Design, TargetLosses
from seqaudit.models.capabilities.journal import Journal
from seqaudit.models.open import open_model

_MOST_DISTANCES = 100


@command(Options)
def context(options: Options) -> ContextResult:
    clock = Budget(math.inf if options.budget is None else options.budget)
    request, design = request_of(options.of_model()), _design(options)
    corpus = read_corpus(options.data, options.text_column)
    notes = list(corpus.notes)
    if design.distances and design.ablations == ["copy"]:
        notes.append(warned("--distances has no effect, as `copy` acts on the whole window."))
    cache = cache_folder(options.cache, options.no_cache, notes)
    is_treebank = corpus.entries[0].tree is not None
    if by_characters := uses_characters(corpus, options.tokens, is_treebank, notes):
        corpus = corpus.as_characters()
    lines = options.lines or ("apart" if by_characters else "joined")

    scorer = open_model(options.model, request).model.scorer(options.device)
    about = scorer.description
    if scorer.mask is not None:
        raise InputError(
            f"{about.source} is a masked model. `context` needs one that predicts the next word, "
            "such as GPT-2 or a recurrent language model."
        )
    losses = TargetLosses(scorer, stream_of(corpus.entries, scorer, lines == "joined"), design)
    journal = Journal(cache)
    stop_reason = losses.run(clock, journal)
    if stop_reason == "settled":
        with suppress(OSError):
            journal.discard()

    recorded = options.recorded("cache", "no_cache") | {
        "ablations": design.ablations,
        "window": losses.window,
        "lines": lines,
        "tags": design.tags or None,
        "distances": design.distances,
    }
    return ContextResult(
        **dict(context_use(losses)),
        model=LanguageModelFacts.of(about, sha256=about.sha256),
        stop_reason=stop_reason,
        resumable=cache is not None,
        unit="character" if by_characters else "word",
        words=len(losses.stream.text),
        skipped=SkippedWords(unknown=losses.unknown, unreadable=losses.stream.unreadable),
        notes=notes,
        run=Run.of(clock.elapsed, recorded, data_inputs(corpus.files), about),
    )


def _design(options: Options) -> Design:
    window, targets, tags = options.window, options.targets, names_in(options.tags)
    at_least(2, window=window, targets=targets)
    at_least(0, seed=options.seed)
    for name, value, most in (("window", window, MAX_WINDOW), ("targets", targets, MAX_TARGETS)):
        if value is not None and value > most:
            raise InputError(f"--{name} must be at most {most:,}.")
    ablations = _ablations(names_in(options.ablations), bool(tags))
    return Design(ablations, window, _distances(options.distances), targets, tags, options.seed)


def _ablations(names: Sequence[str], has_tags: bool) -> list[str]:
    if unknown := [name for name in names if name not in (*ABLATIONS, "all")]:
        raise InputError(
            f"There is no ablation {unknown[0]!r}. Choose from {', '.join(ABLATIONS)}, or all."
        )
    wanted = set(ABLATIONS if "all" in names else names or USUAL)
    if has_tags:
        wanted.add("classes")
    return [name for name in ABLATIONS if name in wanted]


def _distances(given: int | Iterable[object] | None) -> list[int] | None:
    if given is None:
        return None
    texts = names_in(given)
    numbers = [int(text) for text in texts if text.isdecimal() and len(text) < 9]
    if not 0 < len(numbers) == len(texts) <= _MOST_DISTANCES or 0 in numbers:
        raise InputError(
            f"--distances is {given!r:.80}. Give up to {_MOST_DISTANCES} numbers of words, each 1 "
            "or more, as in 5,20,50."
        )
    return numbers
