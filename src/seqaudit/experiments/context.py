"""How much context does an LSTM language model use, and how far back does order matter?"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError
from seqaudit.data.corpus import read_corpus
from seqaudit.data.downloads import PublicFile
from seqaudit.experiments.sentence_embeddings import DATA as WIKITEXT
from seqaudit.experiments.support.own_copies import files_among
from seqaudit.experiments.support.record import Record, Setting
from seqaudit.experiments.support.running_text import Recipe, train_on_text
from seqaudit.instruments.context.ablations import ABLATIONS
from seqaudit.instruments.context.rises import context_use
from seqaudit.instruments.context.stream import stream_of
from seqaudit.instruments.context.target_losses import Design, TargetLosses
from seqaudit.models.capabilities.journal import Journal

SOURCE = (
    "Khandelwal, He, Qi and Jurafsky, Sharp Nearby, Fuzzy Far Away: How Neural Language Models Use "
    "Context, ACL 2018"
)
(_TEST,) = WIKITEXT
_VALID = PublicFile(
    "valid.txt",
    _TEST.url.replace("test.txt", "valid.txt"),
    "f0737ed31fc1329026e95cb8b98e19c2a182c39c240ab909dc31abf2f8af58e8",
    _TEST.credit,
)
DATA = (_VALID, _TEST)

_TRAIN = "train.txt"
_QUICK = Recipe(5000, hidden=128, layers=1, dropout=0.2, learning_rate=0.008, epochs=5)
_FULL = Recipe(35_000, hidden=650, layers=2, dropout=0.5, learning_rate=0.002, epochs=40)


def find_data(given: Sequence[Path]) -> dict[str, Path]:
    """The network learns from `train.txt` if that is given too."""
    files = files_among(DATA, given, also=[_TRAIN])
    if _TEST.name not in files or len(files) < 2:
        raise InputError("--data must hold test.txt, and train.txt or valid.txt to learn from.")
    return files


def run(setting: Setting, record: Record) -> None:
    source = _TRAIN if _TRAIN in setting.files else _VALID.name
    words = [word for line in read_corpus(setting.files[source]).sentences for word in line.words]
    test, recipe = read_corpus(setting.files[_TEST.name]), setting.sized(_QUICK, _FULL)
    record.differences += [
        f"The network is a plain LSTM of {recipe.layers} x {recipe.hidden} units, with at most "
        f"{recipe.vocabulary:,} words, trained for at most {recipe.epochs} epochs on the "
        f"{len(words):,} words of {setting.files[source]}. The paper's is an AWD-LSTM, trained on "
        "the whole training sets of WikiText-2 and the Penn Treebank.",
        "The text has no tags, so rare and frequent words stand for content and function words.",
    ]
    scorer = train_on_text(words, recipe, setting.seed, setting.device)
    design = Design(ABLATIONS, targets=setting.sized(1000, 20_000), seed=setting.seed)
    study = TargetLosses(scorer, stream_of(test.entries, scorer, joined=True), design)
    stop_reason = study.run(Budget(), Journal())
    record.details = found = context_use(study).model_dump(mode="json")
    record.differences.append(
        f"{found['targets']:,} targets were drawn from the known words of test.txt, each with a "
        f"window of {found['window']} words. Perplexity on them is {found['perplexity']:.0f}."
    )
    _compare(found, record)
    if stop_reason == "interrupted":
        raise KeyboardInterrupt


def _compare(found: dict[str, Any], record: Record) -> None:
    curves = {curve["name"]: curve for curve in found["curves"]}
    kinds = {curve["name"]: curve for curve in found["by_target"]}
    context, order = _reach(curves["truncate"]), _reach(curves["shuffle"])
    record.compare("Context within 1% of the whole", "about 200 words", context)
    record.compare("Shuffling costs under 1% beyond", "50 words", order)
    record.compare(
        "Shuffling 20 words costs under 1% beyond", "20 words", _reach(curves["local-shuffle"])
    )
    if len(kinds) == 2:
        ours = " and ".join(_reach(kinds[f"{kind} words"]) for kind in ("rare", "frequent"))
        record.compare("Context for rare and for frequent targets", "rare need more", ours)
    record.conclusion = (
        f"The LSTM comes within 1% of its perplexity with a context of {context}, and shuffling "
        f"costs under 1% beyond the nearest {order}. These are estimates from "
        f"{found['targets']:,} targets."
    )


def _reach(curve: dict[str, Any]) -> str:
    distance = curve["negligible_from"]
    return f"{distance} words" if distance else f"over {curve['points'][-1]['distance']} words"
