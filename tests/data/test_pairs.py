import gzip
import json
from collections import Counter

import pytest

from seqaudit import InputError
from seqaudit.data.pairs import linzen, read_pairs
from seqaudit.data.pairs.pair import Pair

TWO = [("The dog, I think, barks.", "The dog, I think, bark."), ("We said no.", "We says no.")]
LINZEN_COLUMNS = (
    "sentence orig_sentence pos_sentence subj verb subj_pos verb_pos has_rel has_nsubj subj_index "
    "verb_index n_intervening last_intervening n_diff_intervening distance max_depth all_nouns "
    "nouns_up_to_verb"
).replace(" ", "\t")


def read(tmp_path, text, name="pairs.tsv", **options):
    (tmp_path / name).write_text(text)
    return read_pairs(tmp_path / name, **options).pairs


def linzen_row(sentence, verb, tags, index, last="na", attractors=0, clause="False\tFalse"):
    return (
        f"NN\t{sentence}\tDT\tx\t{verb}\t{tags}\t{clause}\t2\t{index}\t{attractors}\t{last}\t"
        f"{attractors}\t{index - 2}\t0\tx\tx"
    )


@pytest.mark.parametrize(
    "layout",
    [
        "good\tbad\n{0}\t{1}\n{2}\t{3}\n",
        "My pairs\n\nBad sentence;Good sentence\n{1};{0}\n;\n{3};{2}\n",
        "{0}\t{1}\n\n{2}\t{3}\t\n",
        '"{0}"\t"{1}"\n"{2}"\t"{3}"\n',
        '"{0}","{1}"\n{2},{3}\n',
        "{0};{1}\n{2};{3}",
        "Title\nrichtig\tfalsch\n{0}\t{1}\n{2}\t{3}\n",
        "Sentence 1\tSentence 2\n{0}\t{1}\n{2}\t{3}\n",
        "True\t{0}\nFalse\t{1}\nTRUE\t{2}\nFALSE\t{3}",
        '{{"good": "{0}", "bad": "{1}"}}\n{{"good": "{2}", "bad": "{3}"}}\n',
    ],
)
def test_every_layout_gives_the_same_pairs(tmp_path, layout):
    pairs = read(tmp_path, layout.format(*TWO[0], *TWO[1]))
    assert [(pair.good, pair.bad) for pair in pairs] == TWO


def test_pairs_from_python_and_from_named_columns(tmp_path):
    columns = {"Good": [good for good, _ in TWO], "Bad": [bad for _, bad in TWO]}
    for data in (TWO, columns):
        assert [(pair.good, pair.bad) for pair in read_pairs(data).pairs] == TWO
    (pair,) = read(tmp_path, "id,b,a,attractors\n7,it go,it goes,2.0\n", columns=["a", "b"])
    assert (pair.good, pair.facts) == ("it goes", {"id": "7", "attractors": "2"})


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("good\tbad\na b\ta c\na b\n", "line 3 has no bad sentence"),
        ("a b\ta c\n\na b\na b\ta c\n", "line 3 has 1 cell"),
        ("a b,a c\na, b,a c\na b,a c\n", "line 2 has 3 cells"),
        ("good\tbad\tattractors\na b\ta c\tmany\n", "line 2: attractors is 'many'"),
        ("good,bad,prefix,good_form,bad_form\na b,a c,a,b,d\n", "line 2: 'a c' does not begin"),
        ("True\ta b\nTrue\ta c\nFalse\ta d\n", "line 1: no False sentence"),
        ("False\ta b\nTrue\ta c\nFalse\ta d\n", "line 1 has no good sentence"),
        ('{"good": "a", "bad": "b"}\n{"good": "a"}\n', "line 2 has no bad sentence"),
        ('{"good": "a", "bad": "b"}\n{"good": \n', "line 2 is not valid JSON"),
        ("sent\tform\tclass\tlen_prefix\na b\tb\tcorrect\t1\n", "line 2 and the next row"),
        (f"{LINZEN_COLUMNS}\n" + linzen_row("a dog is", "is", "NN\tVBZ", 2), "line 2: word 2"),
    ],
)
def test_a_malformed_row_is_named_by_file_and_line(tmp_path, text, complaint):
    with pytest.raises(InputError, match=f"pairs.tsv, {complaint}"):
        read(tmp_path, text)
    with pytest.raises(InputError, match=complaint):  # a folder does not hide it
        read_pairs(tmp_path)


@pytest.mark.parametrize(
    ("good", "bad", "forms"),
    [
        ('He said "it works."', 'He said "it work."', ("works", "work")),
        ("It doesn't go", "It don't go", ("doesn't", "don't")),
        ("लड़का जाता है।", "लड़का जाती है।", ("जाता", "जाती")),
        ("他有三本书。", "他有三条书。", ("本", "条")),
        ("no dog has ever", "the dog has never", None),
        ("she left", "she left left", None),
        ("the same", "the same", None),
    ],
)
def test_the_one_word_that_differs(good, bad, forms):
    pair = Pair(good, bad)
    assert (pair.one_word and pair.forms(pair.one_word)) == forms


@pytest.mark.parametrize("streamed", [False, True])
def test_linzens_table(tmp_path, monkeypatch, streamed):
    if streamed:
        monkeypatch.setattr(linzen, "_STREAMED_FROM", 0)
    rows = [
        linzen_row("the dog near cats dies .", "dies", "NN\tVBZ", 5, "NNS", 1),
        linzen_row('the dogs " cats see " try', "try", "NNS\tVBP", 7, "NNS", 0, "False\tTrue"),
        linzen_row("the dog that ran is here", "is", "NN\tVBZ", 5, clause="True\tTrue"),
        linzen_row("the dog 's here", "'s", "NN\tVBZ", 3),
    ]
    file = tmp_path / "agr.tsv.gz"
    file.write_bytes(gzip.compress("\n".join([LINZEN_COLUMNS, *rows]).encode()))
    pairs = read_pairs(file).pairs
    assert [pair.bad_form for pair in pairs[:3]] == ["die", "tries", "are"]
    assert [pair.flaw is None for pair in pairs] == [True, True, True, False]
    assert (pairs[0].prefix, pairs[0].bad) == ("the dog near cats", "the dog near cats die .")
    assert [(p.facts["last_intervening"], p.facts["relative_clause"]) for p in pairs[:3]] == [
        ("attracts", "none"),
        ("agrees", "reduced"),
        ("none", "overt"),
    ]


def test_blimps_two_prefixes(tmp_path):
    row = {"sentence_good": "Tina ran off.", "sentence_bad": "The sky ran off.", "UID": "u"}
    row |= {"two_prefix_prefix_good": "Tina", "two_prefix_prefix_bad": "The sky"}
    row |= {"two_prefix_word": " ran", "linguistics_term": "s-selection"}
    (pair,) = read(tmp_path, json.dumps(row), "u.jsonl")
    assert pair.target == ((5, 8), (8, 11))
    assert pair.facts == {"condition": "u", "phenomenon": "argument_structure"}


def test_the_published_sets_are_read_as_they_are(shared):
    data = shared / "data" / "agreement"
    gulordava = read_pairs(data / "gulordava").pairs
    assert Counter(pair.facts["type"] for pair in gulordava) == {"original": 41, "nonce": 369}
    assert len({pair.facts["cluster"] for pair in gulordava}) == 41
    assert gulordava[0].good.startswith("An agreeable insight executed in fifty represents there")
    assert gulordava[0].good.endswith("than this .") and '" weapons "' in gulordava[0].good
    assert len(read_pairs(data / "gulordava" / "gulordava_results_base.txt").pairs) == 383

    subset = read_pairs(sorted((data / "linzen").iterdir())).pairs
    counts = Counter(pair.facts["attractors"] for pair in subset)
    assert [counts[str(n)] for n in range(5)] == [1972, 1957, 1943, 1287, 330]
    assert subset[0].prefix.endswith(", the town") and subset[0].bad_form == "are"

    templates = data / "marvin_linzen"
    simple = read_pairs(templates / "en_evalset" / "simple_agrmt.txt.gz").pairs
    assert (len(simple), simple[0].facts) == (140, {"condition": "simple_agrmt"})
    sample = read_pairs(templates / "sample_sents.txt").pairs
    assert (len(sample), sample[0].facts["condition"]) == (80, "obj_rel_across_anim")


def test_a_count_that_does_not_apply_is_left_out(tmp_path):
    (tmp_path / "own.csv").write_text("good,bad,attractors\na b,a c,NA\na d,a e,2\n")
    facts = [pair.facts for pair in read_pairs(tmp_path / "own.csv").pairs]
    assert facts == [{}, {"attractors": "2"}]


CONDITIONS = {
    "mismatch_one": ["a bell", "", "ring", "twice"],
    "match_one": ["a bell", "", "rings", "twice"],
    "many_match": ["bells", "of brass", "ring", ""],
    "many_mismatch": ["bells", "of brass", "rings", ""],
}
BELLS = [
    ("a bell rings twice", "a bell ring twice"),
    ("bells of brass ring", "bells of brass rings"),
]
REGIONS = "item_number,condition_name,region_number,region_name,content\n" + "".join(
    f"7,{name},{number},x,{regions[number - 1]}\n"
    for name, regions in CONDITIONS.items()
    for number in (2, 1, 3, 4)
)


def suite(*formulas):
    conditions = [
        {
            "condition_name": name,
            "regions": [{"region_number": n, "content": x} for n, x in enumerate(regions, 1)],
        }
        for name, regions in CONDITIONS.items()
    ]
    predictions = [{"type": "formula", "formula": formula} for formula in formulas]
    items = [{"item_number": 7, "conditions": conditions}]
    return json.dumps({"meta": {}, "region_meta": {}, "predictions": predictions, "items": items})


@pytest.mark.parametrize(
    "text",
    [
        REGIONS,
        REGIONS.replace("_n", " N", 4),
        suite(),
        suite("(3;%match_one%)-(3;%many_match%) > 0"),
    ],
)
def test_syntaxgyms_conditions_are_paired_by_name(tmp_path, text):
    pairs = read(tmp_path, text, "bells.txt")
    assert [(pair.good, pair.bad) for pair in pairs] == BELLS
    assert pairs[0].facts == {
        "condition": "bells",
        "subcondition": "match_one / mismatch_one",
        "cluster": "7",
    }


def test_syntaxgyms_predictions_give_the_pairs_and_their_regions(tmp_path):
    either = "(3;%match_one%) < (3;%many_match%) | (3;%match_one%) > (3;%many_match%)"
    (tmp_path / "bells.json").write_text(
        suite(
            "[(3;%match_one%) + (4;%match_one%)] < [(3;%mismatch_one%) + (4;%mismatch_one%)]"
            " & ((3;%many_match%) > (3;%many_mismatch%))",
            either,
        )
    )
    found = read_pairs(tmp_path)
    assert [(pair.prefix, pair.good_form, pair.bad_form) for pair in found.pairs] == [
        ("a bell", "rings twice", "ring twice"),
        ("bells of brass", "rings", "ring"),
    ]
    assert either in found.notes[0] and "own score differs" in found.notes[1]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (REGIONS.replace("mismatch", "other"), "does not say which of the conditions"),
        (REGIONS + "8,match_one,1,x,it rings\n", "item 8 lacks the condition 'mismatch_one'"),
        (REGIONS + "7,match_one,1,x,a gong\n", "line 18: match_one of item 7 has two regions 1"),
        (REGIONS.replace("7,match_one,1", "7,macth_one,1"), "lacks region 1 in 'match_one'"),
        (suite().replace("content", "text"), "not a whole SyntaxGym suite"),
        (",0,1,2,3\n0,x,y,一本书,1\n1,x,y,一条书,1\n", "line 2: no False sentence"),
    ],
)
def test_a_faulty_suite_is_refused(tmp_path, text, complaint):
    with pytest.raises(InputError, match=complaint):
        read(tmp_path, text)


def test_a_folder_of_climps_files(tmp_path):
    rows = ",0,1,2,3\n0,classifier,plain,我买了一本书,1\n1,classifier,plain,我买了一条书,0\n"
    (tmp_path / "classifier_1000.csv").write_text(rows)
    (tmp_path / "ba_construction_1000.csv").write_text("ba,ba,他把门关了\nba,ba,他被门关了\n")
    assert [(pair.good, pair.bad, pair.facts) for pair in read_pairs(tmp_path).pairs] == [
        ("他把门关了", "他被门关了", {"condition": "ba_construction"}),
        ("我买了一本书", "我买了一条书", {"condition": "classifier", "phenomenon": "classifier"}),
    ]


def test_a_folder_of_gulordavas_files_is_read_from_its_tables(tmp_path):
    for language, sentence, wrong in (("English", "it is", "are"), ("Italian", "lui è", "sono")):
        folder, form = tmp_path / language, sentence.split()[1]
        folder.mkdir()
        (folder / "generated.eval").write_text("1\n")
        (folder / "generated.text").write_text(f"{sentence} <eos>\n")
        (folder / "generated.gold").write_text(
            f"L\t0\t0\t1\tVERB\t_\t{form}\t{wrong}\tx\t1\tN\tx\n"
        )
        (folder / "generated.tab").write_text(
            "form\tclass\tlen_prefix\tsent\n"
            f"{form}\tcorrect\t1\t{sentence} <eos>\n{wrong}\twrong\t1\t{sentence} <eos>\n"
        )
    (tmp_path / "figure.png").write_bytes(b"\x89PNG\0\0\0")
    found = read_pairs(tmp_path)
    assert [(pair.bad, pair.facts["language"]) for pair in found.pairs] == [
        ("it are", "English"),
        ("lui sono", "Italian"),
    ]
    assert found.notes == ["Passed over for holding no pairs: 'figure.png'."]
