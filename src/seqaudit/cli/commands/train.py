from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from seqaudit.cli import options
from seqaudit.cli.running import new_folder, run_command

_WORDS, _FILES = Parameter(group="Words from a SPEC"), Parameter(group="Words from files")
_NETWORK, _LEARNING = Parameter(group="Network"), Parameter(group="Learning")


def train(
    spec: Annotated[str | None, Parameter(show_default=False)] = None,
    /,
    *,
    task: Literal["classifier", "language-model", "cbow", "autoencoder", "skip-thought"]
    | None = None,
    alphabet: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    vocab: Path | None = None,
    max_length: int | None = None,
    words: Annotated[int | None, _WORDS] = None,
    examples: Annotated[Path | None, _WORDS] = None,
    prefixes: Annotated[bool, _WORDS] = False,
    certified: Annotated[bool, _WORDS] = False,
    data: Annotated[list[Path] | None, _FILES, Parameter(consume_multiple=True)] = None,
    text_column: Annotated[str | None, _FILES, Parameter(alias="--word-column")] = None,
    label_column: Annotated[str | None, _FILES] = None,
    tokens: Annotated[Literal["characters", "words"] | None, _FILES] = None,
    accept: Annotated[str | None, _FILES] = None,
    balance: Annotated[bool, _FILES] = False,
    cell: Annotated[str | None, _NETWORK] = None,
    hidden: Annotated[int | None, _NETWORK] = None,
    layers: Annotated[int | None, _NETWORK] = None,
    embedding: Annotated[int | None, _NETWORK] = None,
    head: Annotated[int | None, _NETWORK] = None,
    widths: Annotated[str | None, _NETWORK] = None,
    filters: Annotated[int | None, _NETWORK] = None,
    epochs: Annotated[int | None, _LEARNING] = None,
    patience: Annotated[int | None, _LEARNING] = None,
    learning_rate: Annotated[float | None, _LEARNING] = None,
    batch_size: Annotated[int | None, _LEARNING] = None,
    dropout: Annotated[float | None, _LEARNING] = None,
    resume: Annotated[Path | None, _LEARNING] = None,
    budget: Annotated[float | None, Parameter(group="Run")] = None,
    seed: Annotated[int | None, Parameter(group="Run")] = None,
    device: options.Device = "cpu",
    out: options.Out = None,
) -> int:
    """Train a recurrent or convolutional network on a SPEC or on files, and write a model folder.

    Args:
        spec: The language to learn: a built-in name such as `tomita3`, `regex:PATTERN`, an
            automaton file, `file.py:name` or `model:MODEL`.
        task: `language-model` predicts the next symbol. A probabilistic automaton implies it.
            The last three make a sentence encoder for `probe`, of size `--hidden`, from plain text.
        alphabet: One-character symbols in embedding order. Default: those of the SPEC or the data.
        vocab: A file of symbols in embedding order: one a line, or JSON.
        max_length: The longest word: 30 from a SPEC, 100 from a probabilistic one, any from files.
        words: About how many to draw: 10,000, or 20,000 from a probabilistic automaton.
        examples: Words to vary, for a SPEC that is a function or a model and seldom accepts.
        prefixes: Learn the label of every prefix too. Hard languages are learned much faster.
        certified: Then tune the network as `repair` does, until it is proved right at all lengths.
        data: Labelled tables, JSON lines, one file of words for each class, or folders of these.
        text_column: Its name if not `word` or `text`, or its number if there is no header.
        label_column: Its name if not `label` or `class`, or its number if there is no header.
        tokens: What a symbol is. Default: `words` if most rows hold a space, else `characters`.
        accept: Of two classes, the one that counts as accepting. Default: the last by name.
        balance: Show each class equally often.
        cell: `lstm` (default), `gru`, `gru-paper`, `srnn` or `irnn`; or `cnn`.
        hidden: Units in a layer: 32 for a SPEC, 64 for files.
        layers: Recurrent layers: 1.
        embedding: The size of a symbol's vector: 16 for a SPEC, 32 for files, 50 in a CNN.
        head: The width of a tanh layer before the output. Default: none.
        widths: Of a CNN's filters, in symbols: `2,3`.
        filters: A CNN's filters of each width: 20.
        epochs: The most to run: 100.
        patience: Stop after this many epochs without progress: 9 for a SPEC's classifier, 3 for a
            CNN on files, else 6.
        learning_rate: Adam's: 0.005, 0.01 for a language model, 0.002 for a CNN on files. It halves
            when progress stalls.
        batch_size: Words in a step: 64.
        dropout: On embeddings and outputs: 0 for a SPEC, 0.2 for files (0.5 in a CNN).
        resume: A folder that `train` wrote. Go on from its last whole epoch.
        budget: The most seconds to train for.
        seed: Seeds the words, the split and the weights: 0.
    """
    given = {name: value for name, value in locals().items() if name != "out"}
    import seqaudit
    from seqaudit.models.folder import require_no_model
    from seqaudit.models.sources import WEIGHTS_FILE

    # A run that was killed left no model, so it can end in its own folder.
    unfinished = resume and resume.is_dir() and not (resume / WEIGHTS_FILE).exists()
    folder = out or (resume if resume and unfinished else new_folder("train"))
    require_no_model(folder)
    return run_command("train", folder, lambda: seqaudit.train(**given, checkpoint=folder))
