from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np

from seqaudit.commands.reproduce.experiments.agreement import analyses, objectives
from seqaudit.commands.reproduce.experiments.agreement.details import (
    Details,
    Enriched,
    Errors,
    Insides,
)
from seqaudit.commands.reproduce.experiments.agreement.items import (
    Lexicon,
    Split,
    Tagged,
    from_table,
    from_treebank,
    splits,
)
from seqaudit.commands.reproduce.experiments.agreement.objectives import NUMBER, Judge, Learner
from seqaudit.commands.reproduce.support import treebanks
from seqaudit.commands.reproduce.support.notebook import Notebook, Setting
from seqaudit.commands.reproduce.support.wording import spelt_share
from seqaudit.core.budget import report_progress
from seqaudit.core.errors import InputError
from seqaudit.core.shares import Share
from seqaudit.core.words import Bools
from seqaudit.data.downloads import files_under
from seqaudit.data.pairs.linzen import SUBSET, read_aligned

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
    files = files_under(given)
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
    return treebanks.find_treebank(treebanks.ENGLISH, given) | subset


def run(setting: Setting, notebook: Notebook) -> None:
    items, lexicon = _read(setting)
    parts = splits(items, setting.sized(3, 10), setting.seed)
    tested = [item for split in parts for item in split.test]
    further = _further_test(setting, lexicon, parts[0].train)
    _state_differences(len(items), len(parts), len(parts[0].train), bool(further), notebook)
    plural = np.array([item.is_plural for item in tested])
    notebook.details = details = Details(
        items=len(items),
        training_items=len(parts[0].train),
        majority_error=Share.among(plural if plural.mean() < 0.5 else ~plural),
    )
    groups = {name: _rows_by(tested, key) for name, key in analyses.groupings(lexicon).items()}
    by_attractors = _rows_by(further, lambda item: str(item.attractors))
    learners = [Learner(split, setting) for split in parts]
    found, insides = {}, {}
    for objective in objectives.OBJECTIVES:
        judges = [learner.train(objective) for learner in learners]
        wrong = np.concatenate([errs(x.test) for errs, x in zip(judges, parts, strict=True)])
        in_subset = judges[0](further) if further else np.zeros(0, bool)
        found[objective] = Errors(
            all=Share.among(wrong),
            subset=Share.among(in_subset) if further else None,
            subset_attractors=_errors(in_subset, by_attractors),
            **{name: _errors(wrong, rows) for name, rows in groups.items()},
        )
        if objective == NUMBER:
            first_judge = judges[0]
            insides[NUMBER] = analyses.look_inside(learners[0].networks[NUMBER], lexicon)
        notebook.add(objectives=found, insides=insides)
    enriched = None
    if len(further) >= _FEWEST_ITEMS and _TABLE not in setting.files:
        learner, enriched = _enrich(parts[0], further, first_judge, setting, notebook)
        insides[_ENRICHED] = analyses.look_inside(learner.networks[NUMBER], lexicon)
    notebook.details = details = details.model_copy(
        update={"objectives": found, "insides": insides, "enriched": enriched}
    )
    _compare(details, notebook)


def _enrich(
    split: Split, further: Sequence[Tagged], plain: Judge, setting: Setting, notebook: Notebook
) -> tuple[Learner, Enriched]:
    """A treebank has few attractors. Does the same network learn once it is shown many?"""
    mixed = Random(setting.seed).sample(further, len(further))
    taught, seen = len(mixed) * 7 // 10, len(mixed) * 3 // 4
    train, held_out = [*split.train, *mixed[:taught]], mixed[seen:]
    learner = Learner(Split(train, [*split.dev, *mixed[taught:seen]], held_out), setting)
    by_attractors = _rows_by(held_out, lambda item: str(item.attractors))
    networks = {
        name: {"treebank": Share.among(errs(split.test)), **_errors(errs(held_out), by_attractors)}
        for name, errs in ((NUMBER, plain), (_ENRICHED, learner.train(NUMBER)))
    }
    notebook.differences.append(
        f"The network “{_ENRICHED}” has no published counterpart. It also learns from 70% of the "
        "subset, in which attractors are far commoner than in text, and is tested on another 25%."
    )
    return learner, Enriched(training_items=len(train), networks=networks)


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


def _state_differences(
    items: int, folds: int, taught: int, further: bool, notebook: Notebook
) -> None:
    tested = f"Each is tested once, in {folds} folds" if folds > 1 else "90% are tested"
    notebook.differences += [
        f"There are {items:,} items. {tested}, and a network learns from {taught:,}. The paper "
        "trains on 10% of over a million sentences from Wikipedia.",
        "Words seen under 5 times in training become their tags, as do those beyond the commonest "
        "10,000. The language model has a higher learning rate than the classifiers.",
    ]
    if further:
        notebook.differences.append(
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
    return {name: Share.among(wrong[rows]) for name, rows in groups.items()}


def _compare(details: Details, notebook: Notebook) -> None:
    found = details.objectives

    def error(objective: str, breakdown: str, group: str) -> str:
        return spelt_share(found[objective].by(breakdown).get(group))

    overall = spelt_share(found[NUMBER].all)
    notebook.compare("Error of number prediction", "about 1%", overall)
    notebook.compare("Error of the majority class", "32%", spelt_share(details.majority_error))
    for what, objective, breakdown, group, published in _PUBLISHED:
        notebook.compare(what, published, error(objective, breakdown, group))
    if found[NUMBER].subset:
        ours = error(NUMBER, "subset_attractors", "4")
        notebook.compare("Four attractors, in the paper's own items", "17.6%", ours)
    attracted = {name: error(name, "last_attracts", "attracts") for name in found}
    ours = attracted[objectives.LANGUAGE_MODEL]
    notebook.compare("Last attracts, language model", "agreement is not learned", ours)
    for name, insides in details.insides.items():
        _compare_insides(insides, "" if name == NUMBER else f", taught {name}", notebook)
    notebook.conclusion = (
        f"Taught {details.training_items:,} items, an LSTM errs on the verb's number in "
        f"{overall}, against {details.majority_error.share:.1%} for the majority class. "
        f"Where the last noun attracts it errs in {attracted[NUMBER]}, a network that sees only "
        f"the common nouns in {attracted[objectives.COMMON_ONLY]}, and a language model in {ours}."
    )
    if enriched := details.enriched:
        plain, rich = enriched.networks.values()
        hardest = max(key for key in plain if key.isdecimal())
        notebook.conclusion += (
            f" Taught {enriched.training_items:,} items that are rich in attractors, it goes "
            f"from {plain[hardest].share:.1%} to {rich[hardest].share:.1%} with {hardest} "
            f"attractors, and from {plain['treebank'].share:.1%} to "
            f"{rich['treebank'].share:.1%} on the treebank's items."
        )


def _compare_insides(details: Insides, network: str, notebook: Notebook) -> None:
    if embeddings := details.embeddings:
        ours = f"area under the ROC curve {embeddings.separation:.2f} on {embeddings.nouns:,} nouns"
        notebook.compare(f"The embeddings' first component{network}", "encodes number", ours)
    if traces := details.traces:
        phrase, clause = (traces.templates[link].gap for link in ("of", "that"))
        notebook.compare(
            f"A unit's gap between singular and plural subjects{network}",
            'held through "of the M", reset at "that"',
            f'{abs(phrase[1]):.2f} at the subject, {abs(phrase[-1]):.2f} after "of the M", '
            f'{abs(clause[-1]):.2f} after "that the M"',
        )
