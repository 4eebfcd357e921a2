"""Does an LSTM find the subject that an English verb agrees with, or just the nearest noun?"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from seqaudit.core.budget import report_progress
from seqaudit.core.errors import InputError
from seqaudit.data.pairs.linzen import SUBSET, read_aligned
from seqaudit.experiments.support import (
    agreement_analyses as analyses,
    agreement_objectives as objectives,
    treebanks,
)
from seqaudit.experiments.support.agreement_data import (
    Lexicon,
    Split,
    Tagged,
    from_table,
    from_treebank,
    splits,
)
from seqaudit.experiments.support.agreement_objectives import NUMBER, Judge, Learner
from seqaudit.experiments.support.record import Record, Setting
from seqaudit.experiments.support.shares import Bools, Share, share, spelt

SOURCE = (
    "Linzen, Dupoux and Goldberg, Assessing the Ability of LSTMs to Learn Syntax-Sensitive "
    "Dependencies, TACL 2016; figures as shown in Goldberg's BlackboxNLP talks."
)
DATA = (*treebanks.ENGLISH, *SUBSET)

_TABLE = "table"
_ENRICHED = "with more attractors"
_FEWEST_ITEMS, _QUICK_ITEMS = 50, 3_000
_PUBLISHED = (
    ("Singular subject, no noun between", NUMBER, "last_noun", "singular subject, none", "0.4%"),
    ("Singular subject, last noun agrees", NUMBER, "last_noun", "singular subject, agrees", "0.7%"),
    ("Singular subject, last attracts", NUMBER, "last_noun", "singular subject, attracts", "6.5%"),
    ("Plural subject, no noun between", NUMBER, "last_noun", "plural subject, none", "1%"),
    ("Plural subject, last noun agrees", NUMBER, "last_noun", "plural subject, agrees", "1.4%"),
    ("Plural subject, last attracts", NUMBER, "last_noun", "plural subject, attracts", "5.4%"),
    (
        "Last attracts, common nouns only",
        objectives.COMMON_ONLY,
        "last_attracts",
        "attracts",
        "46.4%",
    ),
    ("Last attracts, all nouns only", objectives.NOUNS_ONLY, "last_attracts", "attracts", "40%"),
    ("Four attractors and no other noun", NUMBER, "attractors", "4", "17.6%"),
    ("One attractor, no relative clause", NUMBER, "relative_clause", "none", "3.2%"),
    ("One attractor, overt relative clause", NUMBER, "relative_clause", "overt", "9.9%"),
    ("One attractor, reduced relative clause", NUMBER, "relative_clause", "reduced", "25%"),
    ("A noun between, trained on such", objectives.HARD, "intervening", "a noun between", "2.5%"),
    ("A compound whose modifier attracts", NUMBER, "compound", "modifier attracts", "misleads"),
    ("A noun-like verb between", NUMBER, "noun_like_verb", "can be a noun", "misleads"),
)


def find_data(given: Sequence[Path]) -> dict[str, Path]:
    """Linzen et al.'s table if it is there, else a treebank; and the subset if it is there."""
    files = treebanks.files_under(given)
    by_name = {path.name.removesuffix(".gz"): path for path in reversed(files)}
    subset = {file.name: by_name[file.name] for file in SUBSET if file.name in by_name}
    if len(subset) == 1:
        raise InputError(f"--data needs both {SUBSET[0].name} and {SUBSET[1].name}, or neither.")
    tables = [
        path
        for name, path in by_name.items()
        if name.endswith((".tsv", ".csv")) and (path in given or name.startswith("agr_50"))
    ]
    if len(tables) > 1:
        raise InputError(f"--data holds two tables, {tables[0]} and {tables[1]}. Give one.")
    if tables:
        return {_TABLE: tables[0], **subset}
    return treebanks.find_treebank(treebanks.ENGLISH, files) | subset


def run(setting: Setting, record: Record) -> None:
    items, lexicon = _read(setting)
    parts = splits(items, setting.sized(3, 10), setting.seed)
    tested = [item for split in parts for item in split.test]
    further = _further_test(setting, lexicon, parts[0].train)
    _state_differences(len(items), len(parts), len(parts[0].train), bool(further), record)
    plural = np.array([item.is_plural for item in tested])
    record.details |= {
        "items": len(items),
        "training_items": len(parts[0].train),
        "majority_error": share(plural if plural.mean() < 0.5 else ~plural),
        "objectives": (found := {}),
    }
    groups = {name: _rows_by(tested, key) for name, key in analyses.groupings(lexicon).items()}
    by_attractors = _rows_by(further, lambda item: str(item.attractors))
    learners = [Learner(split, setting) for split in parts]
    for objective in objectives.OBJECTIVES:
        judges = [learner.train(objective) for learner in learners]
        wrong = np.concatenate([errs(x.test) for errs, x in zip(judges, parts, strict=True)])
        row = {"all": share(wrong), **{name: _errors(wrong, rows) for name, rows in groups.items()}}
        if further:
            wrong = judges[0](further)
            row |= {"subset": share(wrong), "subset_attractors": _errors(wrong, by_attractors)}
        found[objective] = row
        if objective == NUMBER:
            first_judge = judges[0]
            _look_inside(NUMBER, learners[0], lexicon, record)
    if len(further) >= _FEWEST_ITEMS and _TABLE not in setting.files:
        learner = _enrich(parts[0], further, first_judge, setting, record)
        _look_inside(_ENRICHED, learner, lexicon, record)
    _compare(record)


def _enrich(
    split: Split, further: Sequence[Tagged], plain: Judge, setting: Setting, record: Record
) -> Learner:
    """A treebank has few attractors. Does the same network learn once it is shown many?"""
    mixed = Random(setting.seed).sample(further, len(further))
    taught, seen = len(mixed) * 7 // 10, len(mixed) * 3 // 4
    train, held_out = [*split.train, *mixed[:taught]], mixed[seen:]
    learner = Learner(Split(train, [*split.dev, *mixed[taught:seen]], held_out), setting)
    by_attractors = _rows_by(held_out, lambda item: str(item.attractors))
    record.details["enriched"] = {
        "training_items": len(train),
        "networks": {
            name: {"treebank": share(errs(split.test)), **_errors(errs(held_out), by_attractors)}
            for name, errs in ((NUMBER, plain), (_ENRICHED, learner.train(NUMBER)))
        },
    }
    record.differences.append(
        f"The network “{_ENRICHED}” has no published counterpart. It also learns from 70% of the "
        "subset, in which attractors are far commoner than in text, and is tested on another 25%."
    )
    return learner


def _look_inside(name: str, learner: Learner, lexicon: Lexicon, record: Record) -> None:
    record.details.setdefault("insides", {})[name] = {
        "embeddings": analyses.embedding_components(learner.networks[NUMBER], lexicon),
        "traces": analyses.unit_traces(learner.networks[NUMBER], lexicon),
    }


def _read(setting: Setting) -> tuple[list[Tagged], Lexicon]:
    if table := setting.files.get(_TABLE):
        report_progress(f"reading {table.name}")
        items = list(from_table(table))
        lexicon = Lexicon(pair for x in items for pair in zip(x.words, x.tags, strict=True))
    else:
        trees = [x for part in treebanks.read_parts(treebanks.ENGLISH, setting.files) for x in part]
        items = from_treebank(trees, setting.seed)
        lexicon = Lexicon((word.form.lower(), word.xpos) for tree in trees for word in tree.words)
    items = list({item.words: item for item in items}.values())
    if len(items) < _FEWEST_ITEMS:
        raise InputError(
            f"The data gives {len(items)} items, and at least {_FEWEST_ITEMS} are needed. It must "
            "be English, with Penn tags such as VBZ."
        )
    if setting.scale == "quick" and len(items) > _QUICK_ITEMS:
        drawn = Random(setting.seed).sample(range(len(items)), _QUICK_ITEMS)
        items = [items[at] for at in sorted(drawn)]
    return items, lexicon


def _further_test(setting: Setting, lexicon: Lexicon, train: Sequence[Tagged]) -> list[Tagged]:
    """The subset was drawn from the paper's table, so sentences seen in training are left out."""
    if SUBSET[0].name not in setting.files:
        return []
    seen = {item.words for item in train}
    items = map(lexicon.tagged, read_aligned(*(setting.files[file.name] for file in SUBSET)))
    return [item for item in items if item.words not in seen]


def _state_differences(items: int, folds: int, taught: int, further: bool, record: Record) -> None:
    tested = f"Each is tested once, in {folds} folds" if folds > 1 else "90% are tested"
    record.differences += [
        f"There are {items:,} items. {tested}, and a network learns from {taught:,}. The paper "
        "trains on 10% of over a million sentences from Wikipedia.",
        "Words seen under 5 times in training become their tags, as do those beyond the commonest "
        "10,000. The language model has a higher learning rate than the classifiers.",
    ]
    if further:
        record.differences.append(
            "The subset of the paper's test items has no tags, so a rare word there gets its "
            "commonest tag in the data, or that of its ending. The first fold's networks score it."
        )


def _rows_by(items: Sequence[Tagged], key: analyses.Grouping) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for at, item in enumerate(items):
        if group := key(item):
            rows[group].append(at)
    return dict(sorted(rows.items()))


def _errors(wrong: Bools, groups: dict[str, list[int]]) -> dict[str, Share]:
    return {name: share(wrong[rows]) for name, rows in groups.items()}


def _compare(record: Record) -> None:
    details, found = record.details, record.details["objectives"]

    def error(objective: str, breakdown: str, group: str) -> str:
        return spelt(found[objective].get(breakdown, {}).get(group, {"of": 0}))

    overall = spelt(found[NUMBER]["all"])
    record.compare("Error of number prediction", "about 1%", overall)
    record.compare("Error of the majority class", "32%", spelt(details["majority_error"]))
    for what, objective, breakdown, group, published in _PUBLISHED:
        record.compare(what, published, error(objective, breakdown, group))
    if "subset" in found[NUMBER]:
        ours = error(NUMBER, "subset_attractors", "4")
        record.compare("Four attractors, in the paper's own items", "17.6%", ours)
    attracted = {name: error(name, "last_attracts", "attracts") for name in found}
    ours = attracted[objectives.LANGUAGE_MODEL]
    record.compare("Last attracts, language model", "agreement is not learned", ours)
    for name, insides in details["insides"].items():
        _compare_insides(insides, "" if name == NUMBER else f", taught {name}", record)
    record.conclusion = (
        f"Taught {details['training_items']:,} items, an LSTM errs on the verb's number in "
        f"{overall}, against {details['majority_error']['share']:.1%} for the majority class. "
        f"Where the last noun attracts it errs in {attracted[NUMBER]}, a network that sees only "
        f"the common nouns in {attracted[objectives.COMMON_ONLY]}, and a language model in {ours}."
    )
    if enriched := details.get("enriched"):
        plain, rich = enriched["networks"].values()
        hardest = max(key for key in plain if key.isdecimal())
        record.conclusion += (
            f" Taught {enriched['training_items']:,} items that are rich in attractors, it goes "
            f"from {plain[hardest]['share']:.1%} to {rich[hardest]['share']:.1%} with {hardest} "
            f"attractors, and from {plain['treebank']['share']:.1%} to "
            f"{rich['treebank']['share']:.1%} on the treebank's items."
        )


def _compare_insides(details: dict[str, Any], network: str, record: Record) -> None:
    if embeddings := details["embeddings"]:
        ours = "area under the ROC curve {separation:.2f} on {nouns:,} nouns".format(**embeddings)
        record.compare(f"The embeddings' first component{network}", "encodes number", ours)
    if traces := details["traces"]:
        phrase, clause = (traces["templates"][link]["gap"] for link in ("of", "that"))
        record.compare(
            f"A unit's gap between singular and plural subjects{network}",
            'held through "of the M", reset at "that"',
            f'{abs(phrase[1]):.2f} at the subject, {abs(phrase[-1]):.2f} after "of the M", '
            f'{abs(clause[-1]):.2f} after "that the M"',
        )
