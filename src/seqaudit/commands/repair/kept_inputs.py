"""The words whose answers must stay: those of --keep, or else of --data, or else the examples."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import Any

from seqaudit.commands.common.labelled_words import open_words
from seqaudit.commands.common.search_inputs import alphabet_of
from seqaudit.commands.repair.options import Options
from seqaudit.core.errors import InputError
from seqaudit.core.options import warned
from seqaudit.core.words import Word
from seqaudit.data.examples import Written, read_examples
from seqaudit.instruments.extraction.example_labels import match_example_labels
from seqaudit.instruments.keeping.outcome import KeptSource
from seqaudit.instruments.keeping.selection import GivenWords
from seqaudit.instruments.properties.answers import encoded, widened_for
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.model import Model


@dataclass(frozen=True)
class KeptRows:
    source: KeptSource
    rows: Sequence[Written]
    files: Sequence[Path]

    def covered_by(self, opened: Model) -> Model:
        """The model, with an alphabet that holds the rows if it has a way to read them."""
        if opened.lacks_symbols:
            return opened
        model = opened.classifier()
        symbols = dict.fromkeys(symbol for word in self._typed(model) for symbol in word)
        return widened_for(model, [tuple(symbols)])

    def words_of(self, model: Classifier) -> GivenWords:
        words, is_readable = encoded(model, self._typed(model))
        if 2 * is_readable.sum() < len(words):
            first = self.rows[int(is_readable.argmin())]
            raise InputError(
                f"The model cannot read most words of --{self.source}, such as {first.text!r:.60} "
                f"({first.place}). See how it reads them with `predict`."
            )
        _warn_of_unreadable(self.source, int((~is_readable).sum()))
        texts = list(compress((row.label for row in self.rows), is_readable))
        labels = match_example_labels(model, texts)
        if labels.unread:
            warned(
                f"{labels.unread:,} labels of --{self.source} name none of the model's answers, "
                f"and are not used. {labels.problem or 'See --label-map.'}"
            )
        elif labels.problem:
            warned(labels.problem)
        return GivenWords(self.source, words[is_readable], labels.positions)

    def inputs(self) -> dict[str, Path]:
        """For the record of the run."""
        numbered = enumerate(self.files, 1)
        return {self.source + (f" {n}" if n > 1 else ""): file for n, file in numbered}

    def _typed(self, model: Classifier) -> list[Word]:
        return [row.symbols(model.split) for row in self.rows]


def read_kept(options: Options, opened: Model) -> KeptRows | None:
    source: KeptSource = "data" if options.keep is None else "keep"
    if (given := getattr(options, source)) is not None:
        found = open_words(
            opened, given, options.text_column, options.label_column, options.label_map
        )
        _warn_of_unreadable(source, len(found.unreadable))
        if found.training_rows:
            warned(f"{found.training_rows:,} rows of --{source} are for training, and not used.")
        return KeptRows(source, found.rows, found.files)
    if options.examples is None or not (options.is_partial or options.properties):
        return None
    with warnings.catch_warnings(action="ignore"):  # the search reads them too, and warns
        return KeptRows("examples", read_examples(options.examples, alphabet_of(opened)), ())


def rereadable(options: Options) -> Options:
    """The same words may be read twice, which an iterator does not allow."""
    sources = {name: getattr(options, name) for name in ("keep", "data", "examples")}
    lists: dict[str, Any] = {k: list(v) for k, v in sources.items() if isinstance(v, Iterator)}
    return replace(options, **lists)


def _warn_of_unreadable(source: KeptSource, count: int) -> None:
    if count:
        warned(f"{count:,} rows of --{source} are left out, since the model cannot read them.")
