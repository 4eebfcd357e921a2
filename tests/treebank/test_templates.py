from itertools import permutations, product
from random import Random

import pytest

from seqaudit import InputError
from seqaudit.data.pairs import read_pairs
from seqaudit.instruments.syntax.treebank.templates import parse_templates

LISTS = "noun = dog/dogs, child/children,\n  ox/oxen\nverb = sings/sing, is tall/are tall\n"
NOUNS = [("dog", "dogs"), ("child", "children"), ("ox", "oxen")]
VERBS = [("sings", "sing"), ("is tall", "are tall")]


def rows(template, sample=None):
    (parsed,) = parse_templates(LISTS + template, "own.txt")
    return list(parsed.rows(sample, Random(0)))


def test_a_template_gives_the_full_product_with_its_attractors():
    found = rows("across (kind=pp): the {noun 1} near the {noun 2} {verb 1*}")
    expected = [
        (f"{start} {verb[n]}", f"{start} {verb[1 - n]}", int(n != m), 4, "pp")
        for (a, b), verb, n, m in product(permutations(NOUNS, 2), VERBS, (0, 1), (0, 1))
        for start in [f"the {a[n]} near the {b[m]}"]
    ]
    columns = ("good", "bad", "attractors", "distance", "kind")
    assert sorted(tuple(map(row.get, columns)) for row in found) == sorted(expected)


def test_contrasts_swap_plain_words():
    assert {
        (row["good"], row["bad"]) for row in rows("npi: [no|the] {noun pl} ever [|not] won")
    } == {(f"no {plural} ever won", f"the {plural} ever not won") for _, plural in NOUNS}


def test_a_sample_is_drawn_without_repeats():
    template = "across: the {noun 1} near the {noun 2} {verb 1*}"
    drawn = [row["good"] for row in rows(template, 40)]
    assert len(set(drawn)) == 40 and set(drawn) < {row["good"] for row in rows(template)}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a: the {nuon 1} {verb 1*}", "no list 'nuon'"),
        ("a: the {noun} {verb 1*}", "has two numbers"),
        ("a: the {noun 1} {verb 1}", "needs one starred slot"),
        ("a: the {noun 1 {verb 1*}", "neither a slot"),
        ("a: {verb 1} {verb 1} {verb 1*}", "more often than"),
        ("noun = cat/cats", "given twice"),
        ("other = cat/cats, fish", "does not fit"),
        ("format 2", "reads format 1"),
        ("some words", "neither a list"),
    ],
)
def test_a_faulty_line_is_named(line, message):
    with pytest.raises(InputError, match=rf"own\.txt, line 4.*{message}"):
        rows(line)


def test_a_suite_too_large_is_refused_unless_sampled(cli, tmp_path):
    nouns = ", ".join(f"n{n}/n{n}s" for n in range(500))
    (file := tmp_path / "own.txt").write_text(f"n = {nouns}\na: {{n 1}} {{n 2}} {{n 3}} {{n 1*}}")
    assert "--sample" in cli("treebank", "suite", "--data", file).err
    assert cli("treebank", "suite", "--data", file, "--sample", 7).result["pairs"] == 7


def test_the_bundled_suite_is_read_by_pairs(cli):
    run = cli("treebank", "suite", "--sample", 10)
    pairs = read_pairs(run.folder / "pairs.tsv").pairs
    assert len(pairs) == 210 and all(pair.good != pair.bad for pair in pairs)
    assert len({pair.facts["condition"] for pair in pairs}) == 16
