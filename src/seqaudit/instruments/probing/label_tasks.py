"""Tasks whose answers are given: by a treebank, by a column, or by a Python function."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from numpy.random import Generator

from seqaudit.core.errors import InputError
from seqaudit.data.conllu import Tree, TreeWord
from seqaudit.instruments.probing.splits import Text, random_split, unleaked
from seqaudit.instruments.probing.task import Task, as_classes, numbered
from seqaudit.instruments.probing.text_tasks import task_on
from seqaudit.models.blackbox.calls import call_on_each

Target = Literal["class", "number"]

WORD_FIELDS = {"upos": "upos", "xpos": "xpos", "deprel": "relation"}

_MOST_WHOLE_CLASSES = 20
_MISSING = ("", "na", "n/a", "nan", "null", "#n/a")
_RAREST_DEPTH = 0.02


def features_of(text: Text) -> list[str]:
    trees = (entry.tree for entry in text.entries if entry.tree)
    return sorted({name for tree in trees for word in tree.words for name in word.features})


def word_task(text: Text, name: str) -> Task:
    """A field such as `upos`, or a morphological feature on the words that have it."""

    def label(word: TreeWord) -> str | None:
        found = getattr(word, WORD_FIELDS[name]) if name in WORD_FIELDS else word.features.get(name)
        return None if found == "_" else found

    trees = (entry.tree for entry in text.entries)
    values = [list(map(label, tree.words)) if tree else [] for tree in trees]
    return _step_task(text, name, values, "class")


def subject_number(tree: Tree) -> tuple[str, str] | None:
    """The number of the main clause's subject, if that is a common noun, and its form."""
    return _number_of(tree, ("nsubj", "nsubjpass"))


def object_number(tree: Tree) -> tuple[str, str] | None:
    return _number_of(tree, ("obj", "dobj"))


def tense(tree: Tree) -> tuple[str, str] | None:
    """The tense of the root, if that is a finite verb, and its form."""
    for root in tree.children(0):
        is_finite = root.upos == "VERB" and root.features.get("VerbForm", "Fin") == "Fin"
        if is_finite and "Tense" in root.features:
            return root.features["Tense"], root.form
    return None


CLAUSE_TASKS = {"subject-number": subject_number, "object-number": object_number, "tense": tense}


def clause_task(text: Text, name: str, rng: Generator) -> Task:
    """Each form that carries the answer stays in one split, so that learning it by heart fails."""
    found = {
        at: x for at, e in enumerate(text.entries) if e.tree and (x := CLAUSE_TASKS[name](e.tree))
    }
    targets, classes = as_classes([label for label, _ in found.values()], name)
    task = task_on(text, name, list(found), targets, classes, f"sentences with no {name} to ask")
    split = random_split([form.casefold() for _, form in found.values()], rng)
    task = replace(task, split=split, splitting="at random, with each telling word in one split")
    identities = numbered([text.sentences[at].identity for at in found])
    return task.keeping(unleaked(identities, split), "sentences that repeat one of another split")


def depth_task(text: Text) -> Task:
    """Arcs on the longest path from the root. Rare great depths share a class."""
    trees = enumerate(entry.tree for entry in text.entries)
    depths = {at: max(found) for at, tree in trees if tree and (found := tree.depths())}
    cap = int(np.quantile(list(depths.values()) or [0], 1 - _RAREST_DEPTH, method="lower"))
    labels = [f"{cap}+" if depth >= cap else depth for depth in depths.values()]
    targets, classes = as_classes(labels, "tree-depth")
    return task_on(text, "tree-depth", list(depths), targets, classes, "sentences with no tree")


def column_task(text: Text, column: str, target: Target | None) -> Task:
    cells = {at: entry.cells.get(column, "") for at, entry in enumerate(text.entries)}
    numbers = {at: _number(cell) for at, cell in cells.items() if cell.lower() not in _MISSING}
    wrong = [at for at, number in numbers.items() if number is None]
    distinct = set(numbers.values()) - {None}
    # Many whole numbers are classes only if they are about equally filled.
    is_measured = any(x is not None and x % 1 for x in distinct) or (
        len(distinct) > _MOST_WHOLE_CLASSES and not _is_even(Counter(numbers.values()))
    )
    if wrong and (
        target == "number" or (target is None and _mostly_numbers(cells, wrong, is_measured))
    ):
        raise InputError(
            f"{text.entries[wrong[0]].place}: {cells[wrong[0]]!r} in the column {column!r} is "
            "not a number such as 1234.5. Mend it, or give --target class."
        )
    reason = f"sentences with no {column}"
    if target == "number" or (target is None and is_measured and not wrong):
        return task_on(text, column, list(numbers), list(numbers.values()), None, reason)
    labels: dict[int, object] = {at: cell for at, cell in cells.items() if cell}
    if numbers and not wrong and all(len(x) < 2 or not re.match(r"0\d", x) for x in cells.values()):
        labels = {at: f"{number:.15g}" for at, number in numbers.items()}  # 1 and 1.0 are one
    targets, classes = as_classes(list(labels.values()), column)
    return task_on(text, column, list(labels), targets, classes, reason)


def function_task(
    text: Text, name: str, function: Callable[..., Any], target: Target | None
) -> Task:
    """The function gives a value for each word, or one for the sentence. None is skipped."""
    answers = call_on_each(function, [each.for_functions for each in text.sentences], name)
    answers = [x.tolist() if hasattr(x, "tolist") else x for x in answers]
    answers = [list(x) if hasattr(x, "__next__") or isinstance(x, range) else x for x in answers]
    if not any(isinstance(answer, list | tuple) for answer in answers):
        known = {at: answer for at, answer in enumerate(answers) if answer is not None}
        targets, classes = _targets(list(known.values()), name, target)
        return task_on(text, name, list(known), targets, classes, "sentences with no value")
    for entry, answer in zip(text.entries, answers, strict=True):
        if answer is not None and (
            not isinstance(answer, list | tuple) or len(answer) != len(entry.sentence)
        ):
            raise InputError(
                f"{entry.place}: {name} must give one value for each of the {len(entry.sentence)} "
                f"words, but gives {repr(answer)[:80]}."
            )
    return _step_task(text, name, [answer or () for answer in answers], target)


def _step_task(
    text: Text, name: str, values: Sequence[Sequence[Any]], target: Target | None
) -> Task:
    lengths = np.array(list(map(len, values)))
    flat = [value for each in values for value in each]
    has_value = np.array([value is not None for value in flat], bool)
    owners = np.repeat(np.arange(len(values)), lengths)
    positions = np.arange(len(flat)) - (lengths.cumsum() - lengths)[owners]
    targets, classes = _targets([value for value in flat if value is not None], name, target)
    task = task_on(text, name, owners[has_value], targets, classes, "")
    unlabelled = sum(map(len, text.sentences)) - len(task)
    skipped = +Counter({f"words with no {name}": unlabelled})
    return replace(task, position=positions[has_value], skipped=skipped)


def _targets(values: list[Any], name: str, target: Target | None) -> tuple[Any, Any]:
    kinds = set(map(type, values))
    are_numbers = all(issubclass(kind, Real) for kind in kinds)
    if target is None and are_numbers:
        are_whole = all(issubclass(kind, Integral) for kind in kinds)
        target = "class" if are_whole and len(set(values)) <= _MOST_WHOLE_CLASSES else "number"
    if target != "number":
        return as_classes(values, name)
    if not are_numbers or not all(map(math.isfinite, values)):
        raise InputError(f"{name} must give finite numbers, or None where there is no value.")
    return values, None


def _number_of(tree: Tree, relations: Sequence[str]) -> tuple[str, str] | None:
    roots = [at for at, word in enumerate(tree.words, 1) if word.head == 0]
    for word in tree.children(roots[0]) if roots else ():
        is_wanted = word.relation.partition(":")[0] in relations and word.upos == "NOUN"
        if is_wanted and word.features.get("Number") in ("Sing", "Plur"):
            return word.features["Number"], word.form
    return None


def _number(cell: str) -> float | None:
    cell = cell.replace("\N{MINUS SIGN}", "-")
    is_number = re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?", cell) and len(cell) < 40
    return float(cell) if is_number else None


def _is_even(counts: Counter[Any]) -> bool:
    return min(counts.values()) >= 5 and max(counts.values()) <= 3 * min(counts.values())


def _mostly_numbers(cells: dict[int, str], wrong: Sequence[int], is_measured: bool) -> bool:
    """A typing slip or decimal commas would otherwise turn each measurement into a class."""
    has_commas = all(re.fullmatch(r"[-+]?[\d.]+,[\d.,]+", cells[at]) for at in wrong)
    return has_commas or (is_measured and len(wrong) < len(cells) / 2)
