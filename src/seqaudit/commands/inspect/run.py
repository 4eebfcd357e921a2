"""`inspect`: what a model is, and which commands apply to it."""

import os
import shlex
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from seqaudit.commands.base.catalogue import command_names, is_declared, options_of
from seqaudit.commands.base.declaring import command
from seqaudit.commands.base.provenance import ModelFacts, Run
from seqaudit.commands.common.load import request_of
from seqaudit.commands.filters.run import require_filters
from seqaudit.commands.inspect.options import Options
from seqaudit.commands.inspect.result import CommandLine, InspectResult, Symbols, Unavailable
from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError
from seqaudit.core.options import flag
from seqaudit.instruments.counting.network import require_state
from seqaudit.instruments.proof.statement import provable
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.capabilities.model import Capability, Description, Model, NoSymbols
from seqaudit.models.open import Opened, open_model


class Use(NamedTuple):
    """A command, and what it asks of a model.

    Attributes:
        capabilities: It needs one of these.
        needs: What it says of a model that it does not take.
        arguments: Words in capitals are for the user to replace.
        check: The command's own further test, which raises an InputError.
    """

    command: str
    capabilities: tuple[Capability, ...]
    needs: str
    arguments: str = ""
    check: Callable[[Any], object] | None = None


def _require_new_text(model: Model) -> None:
    if not model.reads_new_text:
        raise InputError("Its vectors were computed for one text.")


_OVER_SYMBOLS: tuple[Capability, ...] = ("classifier",)
_OF_TEXTS: tuple[Capability, ...] = ("sentence classifier",)
_SEARCHABLE = "a classifier, a tagger, or a recurrent language model"
_STEPWISE = "the weights of a left-to-right recurrent classifier"
_PROVABLE = f"{_STEPWISE} whose head reads its last state"
_LABELLED = "--data LABELLED"
_USES = (
    Use("extract", _OVER_SYMBOLS, _SEARCHABLE),
    Use("check", _OVER_SYMBOLS, _SEARCHABLE, "--spec SPEC"),
    Use("prove", _OVER_SYMBOLS, _PROVABLE, check=provable),
    Use("repair", _OVER_SYMBOLS, _PROVABLE, check=provable),
    Use("counters", _OVER_SYMBOLS, _STEPWISE, check=require_state),
    Use("probe", ("encoder",), "a model that shows its vectors", "--data TEXT --task length"),
    Use("pairs", ("scorer",), "a language model", "--data PAIRS"),
    Use("context", ("causal scorer",), "a left-to-right language model", "--data TEXT"),
    Use("filters", _OF_TEXTS, "a convolutional classifier", _LABELLED, require_filters),
    Use(
        "omit",
        ("encoder", *_OF_TEXTS),
        "an encoder or a classifier",
        "--data TEXT",
        _require_new_text,
    ),
    Use("stress", _OF_TEXTS, "a classifier", _LABELLED),
    Use("cues", _OF_TEXTS, "a classifier", _LABELLED),
)
_SHOWN_SYMBOLS = 40


@command(Options)
def inspect(options: Options) -> InspectResult:
    model, model_options = options.model, options.of_model()
    clock = Budget()
    source = os.fspath(model) if isinstance(model, str | os.PathLike) else "MODEL"
    opened = _open(model, source, model_options)
    found = opened.model
    lacks_symbols = found.lacks_symbols or opened.has_stand_ins
    if "classifier" in found.capabilities and not lacks_symbols and found.kind == Classifier.kind:
        found = found.classifier()  # a function shows its classes by being called
    vocab = opened.vocabulary_file or model_options.get("vocab")
    is_mapping = isinstance(vocab, Mapping)  # which a command line can only name as a file
    start = [source, *_flags({**model_options, "vocab": "VOCAB" if is_mapping else vocab})]
    uses = _uses()
    applying = [use for use in uses if _applies(use, found)]
    if found.kind == "unopened":
        applying = [Use("inspect", _OVER_SYMBOLS, "")]
    symbols = found.alphabet.symbols if isinstance(found, Classifier) and not lacks_symbols else ()
    classes = found.class_names
    if isinstance(found, Classifier) and not found.is_acceptor:
        classes = found.label_names
    about = found.description
    if opened.has_stand_ins:  # which its assumptions would name
        about = replace(about, assumptions=(), caveats=())
    has_output_per_symbol = 2 < len(classes or ()) == found.rows
    return InspectResult(
        kind=found.kind,
        model=ModelFacts.of(about, class_names=classes),
        rows=found.rows,
        symbols=Symbols(count=len(symbols), first=symbols[:_SHOWN_SYMBOLS]),
        lacks_symbols=lacks_symbols,
        vocabulary_file=str(opened.vocabulary_file) if opened.vocabulary_file else None,
        may_be_language_model=found.kind == "recurrent classifier" and has_output_per_symbol,
        commands=[_line(use, start, _symbols_for(use, opened, start)) for use in applying],
        unavailable=[
            Unavailable(command=use.command, needs=use.needs)
            for use in uses
            if use not in applying and found.kind != "unopened"
        ],
        run=Run.of(clock.elapsed, {"seed": options.seed}, {"model": model}),
    )


def _uses() -> list[Use]:
    uses = {use.command: use for use in _USES}
    for name in filter(is_declared, command_names()):
        if use := (options := options_of(name)).USE:
            uses[name] = Use(name, use.capabilities, use.needs, use.arguments, options.require)
    return [uses[name] for name in command_names() if name in uses]


class _Unopened(Model):
    """A network that cannot be run until the user names its symbols."""

    kind = "unopened"
    lacks_symbols = True

    def __init__(self, source: str) -> None:
        self.description = Description(source, "a network")


def _open(model: object, source: str, options: Mapping[str, Any]) -> Opened:
    try:
        return open_model(model, replace(request_of(options), allows_stand_ins=True))
    except NoSymbols:
        return Opened(_Unopened(source))


def _applies(use: Use, model: Model) -> bool:
    if model.capabilities.isdisjoint(use.capabilities):
        return False
    try:
        if use.check is not None:
            use.check(model)
    except InputError:
        return False
    return True


def _symbols_for(use: Use, opened: Opened, start: list[str]) -> list[str]:
    """The option by which the user must still say what words are made of."""
    model = opened.model
    if opened.has_stand_ins or model.kind == "unopened":
        return ["--vocab", "VOCAB"]
    if not model.lacks_symbols or use.capabilities != _OVER_SYMBOLS:
        return []
    if "--prepare" in start:
        return ["--examples", "EXAMPLES"]
    return ["--symbols", "WORDS"] if model.rows else ["--vocab", "VOCAB"]


def _line(use: Use, start: list[str], symbols: list[str]) -> CommandLine:
    added = [*symbols, *use.arguments.split()]
    holes = [word for word in start if word in ("MODEL", "VOCAB")]
    holes += [word for word in added if word.isupper()]
    line = shlex.join(["seqaudit", use.command, *start, *added])
    return CommandLine(command=use.command, line=line, placeholders=holes)


def _flags(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        if value is True:
            yield flag(name)
        elif value is not None and value is not False:
            text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
            if isinstance(value, list | tuple) and name in ("alphabet", "vocab"):
                name = "symbols"
            yield from [f"{flag(name)}={text}"] if text.startswith("-") else [flag(name), text]
