"""`treebank`: agreement tests and synthetic languages, made from CoNLL-U or from templates."""

import csv
import io
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Literal, get_args

from seqaudit.commands.common.dict_result import Fields, Result, provenance
from seqaudit.core.budget import Budget
from seqaudit.core.errors import InputError, listing
from seqaudit.core.files import PathLike, read_text
from seqaudit.data.conllu import Tree, format_conllu, looks_like_conllu
from seqaudit.data.vocabulary_files import read_vocabulary
from seqaudit.instruments.syntax.treebank.items import Items, Row, agreement_items
from seqaudit.instruments.syntax.treebank.nonce import nonce_items
from seqaudit.instruments.syntax.treebank.reading import read_trees, treebank_files
from seqaudit.instruments.syntax.treebank.templates import MAX_PAIRS, parse_templates
from seqaudit.instruments.syntax.treebank.variants import Case, Marking, Order, Variant

Product = Literal["items", "nonce", "variant", "suite"]
Files = Mapping[str, str]

_ENGLISH_SUITE = Path(__file__).parents[2] / "bundled" / "suites" / "english.txt"
_OPTIONS = {
    "items": ("protocol",),
    "nonce": ("copies", "vocab"),
    "variant": ("order", "agreement", "case"),
    "suite": ("sample",),
}
_CHOICES = {
    "protocol": ("linzen",),
    "order": get_args(Order),
    "agreement": get_args(Marking),
    "case": get_args(Case),
}
_RANGES = {"copies": (0, 1000), "sample": (1, MAX_PAIRS)}
_BREAKDOWNS = ("condition", "attractors", "last_intervening", "relative_clause", "subject_number")
_EXAMPLES = 40


def treebank(
    make: Product = "items",
    *,
    data: PathLike | Sequence[PathLike] | None = None,
    protocol: Literal["linzen"] | None = None,
    copies: int | None = None,
    vocab: PathLike | None = None,
    order: Order | None = None,
    agreement: Marking | None = None,
    case: Case | None = None,
    sample: int | None = None,
    seed: int = 0,
) -> Result:
    """Make minimal pairs for `pairs`, or rewrite a treebank as a synthetic language.

    Args:
        make: `items`, `nonce` or `variant` from CoNLL-U; `suite` from templates.
        data: Files or folders. `suite` has English templates of its own.

    `seqaudit treebank --help` explains the other options.
    """
    options = {name: value for name, value in locals().items() if name != "data"}
    _check(make, options)
    clock = Budget()
    sources = [Path(x) for x in ([data] if isinstance(data, str | os.PathLike) else data or ())]
    if not sources and make != "suite":
        raise InputError(f"`treebank {make}` needs CoNLL-U files, given as --data.")
    paths = treebank_files(sources or [_ENGLISH_SUITE])
    if make == "suite":
        fields, files = _suite(paths, sample, seed)
    elif make == "variant":
        marking = agreement or ("original" if case in (None, "none") else "polypersonal")
        fields, files = _variant(paths, Variant(order or "original", marking, case or "none"), seed)
    elif make == "items":
        trees = read_trees(paths)
        fields, files = _items(
            trees, agreement_items(trees, linzen=bool(protocol), seed=seed), seed
        )
    else:
        known = {token for token in read_vocabulary(vocab).tokens if token} if vocab else None
        trees = read_trees(paths)
        made = nonce_items(trees, copies=9 if copies is None else copies, known=known, seed=seed)
        fields, files = _items(trees, made, seed)
        files = {**files, "nonce.conllu": format_conllu(x.tree for x in made.items)}
    inputs = {"data" if len(paths) == 1 else f"data {n}": path for n, path in enumerate(paths, 1)}
    del options["vocab"]
    fields = {"made": make, "files": list(files), **fields}
    return Result(
        "treebank",
        fields | provenance(None, clock.elapsed, options, {**inputs, "vocab": vocab}),
        files=lambda: files,
    )


def _check(make: str, options: Fields) -> None:
    if make not in _OPTIONS:
        raise InputError(f"`treebank` makes {listing(_OPTIONS)}, not {make!r}. Files go in --data.")
    for owner, names in _OPTIONS.items():
        for name in (name for name in names if options[name] is not None):
            if owner != make:
                raise InputError(f"--{name} belongs to `treebank {owner}`, not `treebank {make}`.")
            if name in _CHOICES and options[name] not in _CHOICES[name]:
                raise InputError(f"--{name} must be one of {listing(_CHOICES[name], 10)}.")
            if name in _RANGES and not _RANGES[name][0] <= options[name] <= _RANGES[name][1]:
                raise InputError("--{} must be from {} to {:,}.".format(name, *_RANGES[name]))
    if options["seed"] < 0:
        raise InputError(f"The seed must be 0 or more, not {options['seed']}.")


def _items(trees: Sequence[Tree], made: Items, seed: int) -> tuple[Fields, Files]:
    rows = [item.row() for item in made.items]
    if not rows:
        reasons = "; ".join(f"{why} ({n:,})" for why, n in made.skipped.most_common(4))
        raise InputError(
            f"No item could be made from the {len(trees):,} sentences. "
            + (f"Candidates were left out because {reasons}. " if reasons else "")
            + "Nouns and verbs need lemmas and a Number feature, and a larger treebank shows more "
            "forms and constructions: give all its files at once."
        )
    forms = Counter((row["good_form"].lower(), row["bad_form"].lower()) for row in rows)
    fields, files = _pairs(rows, seed)
    return fields | {
        "sentences": len(trees),
        "originals": sum(row.get("type") != "nonce" for row in rows),
        "skipped": dict(made.skipped.most_common()),
        "forms": [[good, bad, n] for (good, bad), n in forms.most_common()],
        "notes": list(made.notes),
    }, files


def _suite(paths: Sequence[Path], sample: int | None, seed: int) -> tuple[Fields, Files]:
    templates = []
    for path in paths:
        if looks_like_conllu(text := read_text(path)):
            raise InputError(f"{path} is a treebank, not templates. Try `treebank items`.")
        templates += parse_templates(text, path)
    if (size := sum(min(each.size, sample or each.size) for each in templates)) > MAX_PAIRS:
        raise InputError(
            f"The templates make {size:,} pairs; the limit is {MAX_PAIRS:,}. Draw fewer from each "
            "with --sample."
        )
    rng = Random(seed)
    fields, files = _pairs([row for each in templates for row in each.rows(sample, rng)], seed)
    return fields | {"templates": len(templates)}, files


def _pairs(rows: Sequence[Row], seed: int) -> tuple[Fields, Files]:
    table, columns = io.StringIO(), list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.DictWriter(table, columns, delimiter="\t", lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    counts = {}
    for column in _BREAKDOWNS:
        values = Counter(row[column] for row in rows if row.get(column, "") != "")
        ordered = sorted(values, key=lambda value: str(value).rjust(9))
        counts[column] = {
            str(v): values[v] for v in (ordered if column == "attractors" else values)
        }
    shown = sorted(Random(seed).sample(range(len(rows)), min(len(rows), _EXAMPLES)))
    fields = {"pairs": len(rows), "counts": counts, "examples": [rows[at] for at in shown]}
    return fields, {"pairs.tsv": table.getvalue()}


def _variant(paths: Sequence[Path], variant: Variant, seed: int) -> tuple[Fields, Files]:
    """A file for each of the treebank's, so that its splits stay apart."""
    files: dict[str, str] = {}
    texts: list[tuple[str, str]] = []
    for number, path in enumerate(paths):
        trees = read_trees([path])
        made = variant.of(trees, seed * len(paths) + number)
        texts += [(a.written()[0], b.written()[0]) for a, b in zip(trees, made, strict=True)]
        stem = Path(path.name.removesuffix(".gz")).stem
        name = f"{stem}.variant.conllu"
        files[f"{number + 1}-{name}" if name in files else name] = format_conllu(made)
    changed = [pair for pair in texts if pair[0] != pair[1]]
    examples = Random(seed).sample(changed, min(len(changed), _EXAMPLES))
    return {
        "variant": vars(variant),
        "sentences": len(texts),
        "changed": len(changed),
        "examples": [{"original": before, "variant": after} for before, after in examples],
    }, files
