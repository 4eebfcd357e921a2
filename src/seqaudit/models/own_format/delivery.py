"""A file in the format that came in, handed over only if it gives the model's logits."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from seqaudit.core.errors import InputError, first_line, listing
from seqaudit.core.words import Words
from seqaudit.models.capabilities.written import WrittenFile
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.provenance import Provenance
from seqaudit.models.conventions.tunable import TunableClassifier
from seqaudit.models.own_format.running import Comparison, tried
from seqaudit.models.own_format.writing import rewritten
from seqaudit.models.sources import WEIGHTS_FILE

_NEW_SIZES = "Give your own class these sizes before you load the weights."
_OLD_ENTRIES = "Other entries, such as saved sizes or optimiser state, are still the old ones."
_AFTER_GROWTH = {
    ".safetensors": _NEW_SIZES,
    ".onnx": "The graph has the new sizes.",
    **dict.fromkeys(
        (".h5", ".keras"),
        "The file states the new sizes, and has no optimiser state. Code that builds the layers "
        "itself must use them too.",
    ),
}


class OwnFile(NamedTuple):
    """Attributes:
    content, card: None unless the folder needs a further file, which `written` names.
    """

    written: WrittenFile
    content: bytes | None = None
    card: ModelCard | None = None


def own_file(model: TunableClassifier, words: Words, plain: bytes | None) -> OwnFile:
    """`plain` is the folder's state dict, if it has one. That serves where no file came in."""
    provenance = model.description.provenance or Provenance(None, model.card)
    try:
        name, content = WEIGHTS_FILE, plain or b""
        if isinstance(provenance.found, Path):
            name, content = rewritten(provenance.found, provenance.card, model.tensors)
        name = WEIGHTS_FILE if content == plain else name
        with TemporaryDirectory() as folder:
            Path(folder, name).write_bytes(content)
            try:
                trial = tried(Path(folder, name), model, words, provenance)
            except Exception as error:  # a framework or the user's class can fail in any way
                reason = first_line(error).replace(f"{folder}/", "").removesuffix(".")
                raise InputError(f"the new one could not be run ({reason:.300})") from error
    except InputError as error:
        return OwnFile(WrittenFile(sentence=_refusal(str(error), provenance)))

    compared = trial.comparison
    record = WrittenFile(
        file=name if compared.agrees else None,
        framework=trial.framework,
        words=compared.words,
        largest_difference=compared.difference if compared.difference < float("inf") else None,
        sentence=handed_over(name, trial.runner, compared) + _on_growth(provenance, name),
    )
    if not compared.agrees:
        reason = f"{trial.runner} gave outputs that are up to {compared.difference:.2g} away"
        return OwnFile(record.model_copy(update={"sentence": _refusal(reason, provenance)}))
    return OwnFile(record) if name == WEIGHTS_FILE else OwnFile(record, content, trial.card)


def handed_over(name: str, runner: str, compared: Comparison) -> str:
    gap = f", to within {compared.difference:.1g}" if compared.difference else " exactly"
    return (
        f"The new weights are in {name}. It was read back and run by {runner}. On "
        f"{compared.words:,} words it gives the outputs of the model that was judged here{gap}."
    )


def _refusal(reason: str, provenance: Provenance) -> str:
    found, reason = provenance.found, reason.removesuffix(".")
    opening = "The new weights are not confirmed in your module"
    if isinstance(found, Path):
        opening = f"No file like {found.name} was written"
    return f"{opening}: {reason}.{_on_growth(provenance, WEIGHTS_FILE)}"


def _on_growth(provenance: Provenance, name: str) -> str:
    if (growth := provenance.growth) is None:
        return ""
    parts = [f"{part} grew from {old} to {new}" for part, old, new in growth.changes]
    if growth.added:
        parts.append(f"there are new tensors, {listing(growth.added)}")
    changes = "; ".join(parts)
    advice = _AFTER_GROWTH.get(Path(name).suffix, f"{_NEW_SIZES} {_OLD_ENTRIES}")
    return f" {changes[0].upper()}{changes[1:]}. {advice}"
