"""A model's conventions as the sentences that a report lists."""

from collections.abc import Iterable, Iterator

from seqaudit.core.errors import listing
from seqaudit.core.options import flag
from seqaudit.models.compute.cells import CELLS
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.conventions import ZEROS, Conventions, as_flags
from seqaudit.models.conventions.text import parse_split

_BASES = {
    "assumed": "assumed; see {}",
    "given": "as given by {}",
    "read": "read from the model",
    "inferred": "inferred; see {}",
    "verified": "verified on logits",
}

Statements = Iterable[tuple[str, tuple[str, ...]]]
"""Sentences, each with the conventions that it rests on."""


def card_assumptions(card: ModelCard, outputs: int, runs_itself: bool = False) -> tuple[str, ...]:
    """What is assumed of any model's input and output, whatever lies between."""
    statements = [*_about_text(card.conventions), *_about_tokens(card)]
    if prepare := card.conventions.prepare:
        statements = [(f"The network is fed what {prepare} makes of a text", ("prepare",))]
    if runs_itself:
        statements.append((f"The outputs are {card.conventions.outputs}", ("outputs",)))
    return (*tagged(statements, card.conventions), *class_assumptions(card, outputs))


def class_assumptions(card: ModelCard, outputs: int) -> tuple[str, ...]:
    if outputs > 2 or card.task == "language-model":
        return ()
    accept = card.accepting_class
    if card.classes:
        text = f"The class {card.classes[accept]!r} counts as accepting"
    elif outputs == 1:
        text = f"A {('low', 'high')[accept]} value of the single output means accept"
    else:
        text = f"The {('first', 'second')[accept]} of the two outputs means accept"
    return tuple(tagged([(text, ("accept",))], card.conventions))


def tagged(statements: Statements, conventions: Conventions) -> Iterator[str]:
    for text, names in statements:
        basis = min((conventions.basis(name) for name in names), key=list(_BASES).index)
        flags = ", ".join(flag(name) for name in names if conventions.basis(name) == basis)
        yield f"{text} ({_BASES[basis].format(flags)})."


def about_tensors(c: Conventions) -> Statements:
    if c.entry:
        yield f"The weights are the checkpoint's entry {c.entry!r}", ("entry",)
    if c.ignore:
        yield f"The tensors {listing(c.ignore)} play no part", ("ignore",)
    if c.order and c.basis("order") != "read":
        yield f"The modules run in the order {', '.join(c.order)}", ("order",)
    if c.max_norm is not None:
        yield f"Embeddings are cut to a norm of {c.max_norm:g}", ("max_norm",)
    if c.embedding_scale != 1:
        yield f"Embeddings are multiplied by {c.embedding_scale:g}", ("embedding_scale",)


def about_head(c: Conventions) -> Statements:
    if "head_activation" in c.bases:
        text = f"The activation between the head's layers is {', then '.join(c.head_activation)}"
        yield text, ("head_activation",)
    if c.output_activation != "none":
        yield f"The logits are {c.output_activation} of the head's outputs", ("output_activation",)


def _about_text(c: Conventions) -> Statements:
    if c.case != "keep":
        yield f"Texts are put in {c.case} case", ("case",)
    if c.accents == "strip":
        yield "Accents are stripped", ("accents",)
    if c.delete:
        yield f"What matches {c.delete!r} is deleted", ("delete",)
    if c.split == "tokenizer":
        yield "Texts are split by the model's own tokenizer", ("split",)
    elif c.split:
        yield f"Texts are split {parse_split(c.split)[1]}", ("split",)
    if c.unknown:
        fates = {"drop": "left out", "pad": "read as padding", ZEROS: "read as a vector of zeros"}
        fate = fates.get(c.unknown, f"read as {c.unknown}")
        yield f"A symbol outside the vocabulary is {fate}", ("unknown",)
    if c.number_offset:
        yield f"Each symbol is fed as its number plus {c.number_offset:g}", ("number_offset",)


def _about_tokens(card: ModelCard) -> Statements:
    c, vocabulary = card.conventions, card.vocabulary
    if c.bos:
        yield f"{c.bos} is put before each word", ("bos",)
    if c.eos:
        yield f"{c.eos} is put after each word", ("eos",)
    if c.pad_to:
        pad = c.pad or vocabulary.token_for("pad") or "row 0"
        text = f"Words are padded with {pad} on the {c.pad_side} to {c.pad_to} tokens"
        yield text, ("pad_to", "pad_side")
        cut = "read whole" if c.truncate == "none" else f"cut on the {c.truncate}"
        yield f"Words too long for {c.pad_to} tokens are {cut}", ("truncate",)
    if c.truncate_to:
        end = "first" if c.truncate == "right" else "last"
        yield f"Only the {end} {c.truncate_to} symbols are read", ("truncate_to",)
    absent = {"bos": "start token", "eos": "end token", "pad_to": "padding"}
    if absent := {name: text for name, text in absent.items() if not getattr(c, name)}:
        idle = _idle_tokens(card).values()
        text = f"No {' or '.join(absent.values())} is added".replace("token or end", "or end")
        if idle:
            text += f", though the vocabulary has {', '.join(idle)}"
        yield text, tuple(absent)


def _idle_tokens(card: ModelCard) -> dict[str, str]:
    """Special tokens that the vocabulary has, by the open convention that would add them."""
    c, idle = card.conventions, {}
    for name, role in (("bos", "bos"), ("eos", "eos"), ("pad_to", "pad")):
        tokens = card.vocabulary.looking_like(role)
        if role == "pad" and card.vocabulary.padding_row is not None and not tokens:
            tokens = ["an unnamed row 0"]
        if tokens and c.is_open(name) and not getattr(c, name):
            idle[name] = tokens[0]
    return idle


def guesses(card: ModelCard) -> tuple[str, ...]:
    """A caveat on the conventions that change the answers, and that nothing has confirmed."""
    c = card.conventions
    names = ["readout", "conv_padding", "head_activation", "entry", "order"]
    if c.cell is not None and CELLS[c.cell].gates == 1:  # torch's GRU has only one form
        names.append("cell")
    if not c.prepare:
        names += ["case", "accents", "delete", "split", "unknown", "number_offset"]
        names += [
            name for name in ("bos", "eos", "pad", "pad_to", "truncate_to") if getattr(c, name)
        ]
        names += ["pad_side", "truncate"] if c.pad_to else []
    guessed = [name for name in names if name in c.bases and c.is_open(name)]
    if not c.prepare:
        guessed += [*_idle_tokens(card)]
        guessed += ["pad_to"] if c.basis("pad_to") == "inferred" else []
        guessed += ["pad_side"] if c.pad_to and c.is_open("pad_side") else []
    if not guessed:
        return ()
    flags = as_flags({name: getattr(c, name) for name in guessed})
    if c.were_verified:
        return (f"The words of --logits leave part of how the model is run open ({flags}).",)
    return (f"How the model is run is partly a guess ({flags}), which --logits can check.",)
