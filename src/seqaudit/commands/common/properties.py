"""A properties file, opened against a model and its data."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from seqaudit.commands.base.options import Columns, DataSource
from seqaudit.commands.base.provenance import data_inputs
from seqaudit.commands.common.labelled_words import LabelledWords, open_words
from seqaudit.commands.common.load import open_any
from seqaudit.commands.common.properties_paths import paths_named
from seqaudit.commands.common.properties_sources import open_language, open_release
from seqaudit.commands.common.search_inputs import SearchInputs, alphabet_of, open_search
from seqaudit.commands.common.search_options import SearchOptions
from seqaudit.commands.common.spec import open_domain
from seqaudit.core.budget import Budget, report_progress
from seqaudit.core.errors import InputError, listing
from seqaudit.core.files import PathLike
from seqaudit.data.examples import Written, read_examples
from seqaudit.data.properties import Property, PropertyFile, mistake
from seqaudit.data.replacing import replaced
from seqaudit.instruments.properties.answers import position_of, widened_for
from seqaudit.instruments.properties.claim import Claim
from seqaudit.instruments.properties.edits import EditClaim
from seqaudit.instruments.properties.releases import ReleaseClaim
from seqaudit.instruments.properties.words import WordsClaim
from seqaudit.instruments.rows import TypedExamples
from seqaudit.models.capabilities.model import Model
from seqaudit.models.capabilities.tagger import Tagger

REGEX_SECONDS = 10
"""How long the regex of a `replace` may take on the data, with a second more for each megabyte."""

_ROWS_TO_SHOW_LABELS = 2_000


@dataclass(frozen=True)
class OpenedProperties:
    """Attributes:
    given: The model and the rows of the data. Its alphabet holds what the edits bring in.
    claims: In the order of the file. Their `rows` are positions in `given.examples`.
    data: What was read of `--data`, if it was given.
    """

    path: Path
    given: SearchInputs
    claims: Sequence[Claim]
    data: LabelledWords | None

    @property
    def files(self) -> dict[str, PathLike]:
        """As the `inputs` of `SearchInputs.run`."""
        files = {"properties": self.path, **data_inputs(self.data.files if self.data else ())}
        for number, claim in enumerate(self.claims, 1):
            for path in paths_named(self.path.parent, claim.entry):
                files[f"property {number}"] = path
        return files


def open_properties(
    options: SearchOptions,
    path: PathLike,
    data: DataSource | None = None,
    text_column: Columns = None,
    opened: Model | None = None,
) -> OpenedProperties:
    """In place of `open_search`. `opened` is the model, if the caller has opened it already.

    Without `data`, the examples of `options` serve as the data.
    """
    file = PropertyFile.read(path)
    if data is not None and options.examples is not None:
        raise InputError("With --properties, give --data or --examples, but not both.")
    if text_column is not None and data is None:
        raise InputError("--text-column names a column of --data, which was not given.")
    if opened is None:
        report_progress("loading the model")
        opened = open_any(options.model, options.of_model())
    opened.require("classifier")
    words = None if data is None else open_words(opened, data, text_column)
    rows = words.rows if words else []
    if options.examples is not None:
        rows = read_examples(options.examples, alphabet_of(opened))
    rows = [_as_typed(row, opened) for row in rows]

    texts = list(dict.fromkeys(row.text for row in rows))
    edits = {entry.name: _edits(file, entry, texts) for entry in file.properties}
    edited = [text for each in edits.values() for text in each.values()]
    reader = opened.classifier([*texts, *edited])
    symbols = dict.fromkeys(symbol for text in edited for symbol in reader.split(text))
    given = open_search(options, widened_for(reader, [tuple(symbols)]), rows)
    if given.domain.within is not None and given.domain.within.machine is None:
        # A fault is confirmed even after the deadline, and must then be found inside the domain.
        timeless = open_domain(
            given.oracle.model, given.domain.max_length, options.within, Budget()
        )
        given = replace(given, domain=timeless)

    examples = given.typed_examples()
    claims = [_claim(file, entry, given, examples, edits[entry.name]) for entry in file.properties]
    return OpenedProperties(file.path, given, claims, words)


def _as_typed(row: Written, opened: Model) -> Written:
    """A regex must see the characters of a row that came split, with no spaces between them."""
    alphabet = alphabet_of(opened)
    if isinstance(row.word, str) or alphabet is None or alphabet.separator:
        return row
    joined = "".join(map(str, row.word))
    return row._replace(word=joined) if opened.classifier().split(joined) == row.word else row


def _edits(file: PropertyFile, entry: Property, texts: Sequence[str]) -> dict[str, str]:
    """Each text after the property's edit, if it has one."""
    if entry.words is None and not texts:
        problem = "it is measured on words like those that the model meets. Give them with --data"
        raise mistake(file.path, entry.name, entry.kind, problem)
    if entry.replace is None:
        return {}
    seconds = REGEX_SECONDS + sum(map(len, texts)) // 10**6
    try:
        return dict(zip(texts, replaced(entry.replace, texts, seconds), strict=True))
    except TimeoutError:
        problem = (
            f"its regex had not got through the data after {seconds} s. Rewrite it without one "
            "repeat inside another, as in (a+)+"
        )
        raise mistake(file.path, entry.name, "replace", problem) from None


def _claim(
    file: PropertyFile,
    entry: Property,
    given: SearchInputs,
    examples: TypedExamples,
    edited: Mapping[str, str],
) -> Claim:
    @contextmanager
    def blaming(key: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise mistake(file.path, entry.name, key, str(error)) from None

    model, folder = given.oracle.model, file.path.parent
    if isinstance(model, Tagger) and (entry.same_as is None or entry.of is not None):
        key = entry.kind if entry.same_as is None else "of"
        problem = (
            "it needs one answer for a whole word, and this model gives one for each symbol. Use "
            "`same_as` with no `of`, or `check --spec`"
        )
        raise mistake(file.path, entry.name, key, problem)
    if entry.words is not None and entry.label is not None:
        with blaming("label"):
            label = _label(given, entry.label)
        with blaming("words"):
            language = open_language(entry.words, folder, model)
            return WordsClaim(entry, language, label, model, given.domain, examples)
    with blaming("of"):
        of = None if entry.of is None else _label(given, entry.of)
    if entry.same_as is None:
        return EditClaim(entry, of, given.domain, examples, edited)
    with blaming("same_as"):
        other, notes = open_release(entry.same_as, folder, given)
    return ReleaseClaim(entry, of, given.domain, examples, other, notes)


def _label(given: SearchInputs, name: bool | int | str) -> int:
    model = given.oracle.model
    if position_of(model, name) < 0 and len(given.examples) and not model.class_names:
        model.scores(given.examples[:_ROWS_TO_SHOW_LABELS])  # a function shows labels by answering
    if (position := position_of(model, name)) < 0:
        advice = "" if model.class_names else ". Name all its classes with --classes"
        raise InputError(
            f"{name!r:.60} is none of the model's labels ({listing(model.label_names)}){advice}"
        )
    return position
