"""The flags that say how to read a MODEL, shared by every command that takes one."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

_CONVENTIONS = Group("Model conventions", help="What shapes cannot tell. `--logits` finds most.")
_Convention = Parameter(group=_CONVENTIONS)
_Symbols = Annotated[str | None, Parameter(allow_leading_hyphen=True)]
_TEXT = Group("Text", help="What your code does to a text before the network reads it.")
_Step = Annotated[str | None, Parameter(group=_TEXT, allow_leading_hyphen=True)]
_Name = Annotated[str | None, _Convention]


@Parameter(name="*", group="Model")
@dataclass(frozen=True)
class ModelFlags:
    """How to read a model.

    Attributes:
        alphabet: One-character symbols in embedding order, such as `01`.
        symbols: Longer symbols with commas between them, such as `good,bad,not`.
        vocab: A file of symbols in embedding order: one a line, or JSON.
        classes: A name for each output, with commas between them.
        accept: Which of two classes accepts: its name, 0 or 1. Default: the second.
        card: A model card to use in place of the one beside the weights.
        logits: A table of a few words with your own code's outputs, to settle conventions by.
        language_model: The outputs predict the next token.
        tagger: There is an answer for each symbol.
        next_event: The classes are symbols, and at each position the answer is the next one.
        module: Your own class, as `'file.py:Class(ARGS)'`, into which the weights are loaded.
        revision: The branch, tag or commit of a Hugging Face model.
        prepare: Your own `file.py:function` from a text to the token ids that the network is fed,
            padding included. It replaces a vocabulary and all the steps below.
        case: `lower`, `upper` or `keep`.
        accents: `strip` or `keep`.
        delete: A regex for what is taken out of a text, such as `[^a-z ]`.
        split: `characters`, `words`, `punctuation` (words and single marks), `ngrams:N`,
            `blocks:N`, `regex:PATTERN` (its matches) or `at:PATTERN` (what lies between them).
        unknown: What a symbol outside the vocabulary becomes: a token, `pad`, `zeros` or `drop`.
        first_row: The embedding row of the first symbol, if not 0.
        entry: Which state dict of a checkpoint to use, such as `ema`.
        ignore: Tensors that play no part, such as `aux.*`.
        order: The modules in running order, where their shapes allow several.
        embedding_scale: A factor on the embeddings.
        max_norm: The norm to which embeddings are cut.
        number_offset: What is added to each symbol, in a model that is fed numbers.
        cell: `relu`, `sigmoid` or `linear` for a plain RNN without tanh; `gru-paper` for a GRU that
            resets first.
        bos: The token put before each word.
        eos: The token put after each word.
        pad: The padding token, if not `<pad>`; or `zeros`.
        pad_to: The length to which words are padded before they are read; 0 for none.
        pad_side: `right` or `left`.
        truncate: Where words longer than that are cut: `none`, `right` or `left`.
        truncate_to: A window: only the last so many symbols are read, or with `--truncate right`
            the first.
        conv_padding: The zero vectors that a CNN's filters add to a text: `none`, `same`, `half`,
            `full`, `causal`, or a number for each end.
        readout: What the head reads: `last`, `mean`, `max`, `cell`, `layers`, `last-step`, or
            `joined` (the last input and the state before it).
        directions: How it reads two directions: `concat`, `sum`, `mean`, `forward` or `backward`.
        state_activation: An activation before the head, such as `tanh`. Default in a CNN: `relu`.
        head_activation: Between the head's layers: `relu`, `tanh`, `gelu`, `none` and others.
        output_activation: One that the head's outputs go through before the softmax.
        outputs: What a module or an ONNX file gives: `logits` or `probabilities`.
    """

    alphabet: _Symbols = None
    symbols: _Symbols = None
    vocab: Path | None = None
    classes: str | None = None
    accept: str | None = None
    card: Path | None = None
    logits: Path | None = None
    language_model: bool | None = None
    tagger: bool | None = None
    next_event: bool | None = None
    module: str | None = None
    revision: str | None = None
    prepare: _Step = None
    case: _Step = None
    accents: _Step = None
    delete: _Step = None
    split: _Step = None
    unknown: _Step = None
    first_row: Annotated[int | None, Parameter(group=_TEXT)] = None
    entry: _Name = None
    ignore: _Name = None
    order: _Name = None
    embedding_scale: Annotated[float | None, _Convention] = None
    max_norm: Annotated[float | None, _Convention] = None
    number_offset: Annotated[float | None, _Convention] = None
    cell: _Name = None
    bos: _Name = None
    eos: _Name = None
    pad: _Name = None
    pad_to: Annotated[int | None, _Convention] = None
    pad_side: _Name = None
    truncate: _Name = None
    truncate_to: Annotated[int | None, _Convention] = None
    conv_padding: _Name = None
    readout: _Name = None
    directions: _Name = None
    state_activation: _Name = None
    head_activation: _Name = None
    output_activation: _Name = None
    outputs: _Name = None

    def given(self) -> dict[str, Any]:
        """The flags that were set, as keyword arguments of `seqaudit.load`."""
        return {name: value for name, value in asdict(self).items() if value is not None}
