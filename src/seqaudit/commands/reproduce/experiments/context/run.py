from collections.abc import Sequence
from pathlib import Path

from seqaudit.commands.reproduce.experiments.context.details import Details
from seqaudit.commands.reproduce.experiments.context.language_model import Recipe, train_on_text
from seqaudit.commands.reproduce.support.notebook import Notebook, Setting
from seqaudit.commands.reproduce.support.own_copies import files_among
from seqaudit.commands.reproduce.support.wikitext import TEST, VALID
from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError
from seqaudit.data.corpus import read_corpus
from seqaudit.instruments.context.ablations import ABLATIONS
from seqaudit.instruments.context.result_types import Curve
from seqaudit.instruments.context.rises import context_use
from seqaudit.instruments.context.stream import stream_of
from seqaudit.instruments.context.target_losses import Design, TargetLosses
from seqaudit.models.capabilities.journal import Journal
from seqaudit.training.loop import pass_on_interrupt

SOURCE = (
    "Khandelwal, He, Qi and Jurafsky, Sharp Nearby, Fuzzy Far Away: How Neural Language Models Use "
    "Context, ACL 2018"
)
DATA = (VALID, TEST)

_TRAIN = "train.txt"
_QUICK = Recipe(5000, hidden=128, layers=1, dropout=0.2, learning_rate=0.008, epochs=5)
_FULL = Recipe(35_000, hidden=650, layers=2, dropout=0.5, learning_rate=0.002, epochs=40)


def find_data(given: Sequence[Path]) -> dict[str, Path]:
    """The network learns from `train.txt` if that is given too."""
    files = files_among(DATA, given, also=[_TRAIN])
    if TEST.name not in files or len(files) < 2:
        raise InputError("--data must hold test.txt, and train.txt or valid.txt to learn from.")
    return files


def run(setting: Setting, notebook: Notebook) -> None:
    source = _TRAIN if _TRAIN in setting.files else VALID.name
    words = [word for line in read_corpus(setting.files[source]).sentences for word in line.words]
    test, recipe = read_corpus(setting.files[TEST.name]), setting.sized(_QUICK, _FULL)
    notebook.differences += [
        f"The network is a plain LSTM of {recipe.layers} x {recipe.hidden} units, with at most "
        f"{recipe.vocabulary:,} words, trained for at most {recipe.epochs} epochs on the "
        f"{len(words):,} words of {setting.files[source]}. The paper's is an AWD-LSTM, trained on "
        "the whole training sets of WikiText-2 and the Penn Treebank.",
        "The text has no tags, so rare and frequent words stand for content and function words.",
    ]
    scorer = train_on_text(words, recipe, setting.seed, setting.device)
    design = Design(ABLATIONS, targets=setting.sized(1000, 20_000), seed=setting.seed)
    losses = TargetLosses(scorer, stream_of(test.entries, scorer, joined=True), design)
    stop_reason = losses.run(Budget(), Journal())
    notebook.details = found = context_use(losses)
    notebook.differences.append(
        f"{found.targets:,} targets were drawn from the known words of test.txt, each with a "
        f"window of {found.window} words. Perplexity on them is {found.perplexity:.0f}."
    )
    _compare(found, notebook)
    pass_on_interrupt(stop_reason)


def _compare(found: Details, notebook: Notebook) -> None:
    curves = {curve.name: curve for curve in found.curves}
    kinds = {curve.name: curve for curve in found.by_target}
    context, order = _reach(curves["truncate"]), _reach(curves["shuffle"])
    notebook.compare("Context within 1% of the whole", "about 200 words", context)
    notebook.compare("Shuffling costs under 1% beyond", "50 words", order)
    notebook.compare(
        "Shuffling 20 words costs under 1% beyond", "20 words", _reach(curves["local-shuffle"])
    )
    if len(kinds) == 2:
        ours = " and ".join(_reach(kinds[f"{kind} words"]) for kind in ("rare", "frequent"))
        notebook.compare("Context for rare and for frequent targets", "rare need more", ours)
    notebook.conclusion = (
        f"The LSTM comes within 1% of its perplexity with a context of {context}, and shuffling "
        f"costs under 1% beyond the nearest {order}. These are estimates from "
        f"{found.targets:,} targets."
    )


def _reach(curve: Curve) -> str:
    distance = curve.negligible_from
    return f"{distance} words" if distance else f"over {curve.points[-1].distance} words"
