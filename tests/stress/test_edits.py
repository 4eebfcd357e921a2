import gzip
import runpy
from pathlib import Path

import numpy as np
import pytest

from seqaudit import InputError
from seqaudit.data.lexicon import BUNDLED, Entry, Lexicon, bundled_lexicon, open_lexicon
from seqaudit.instruments.stress.editor import Editor
from seqaudit.instruments.stress.edits import applied
from seqaudit.instruments.stress.english import article_for
from seqaudit.instruments.stress.substitutions import Substituter
from seqaudit.instruments.stress.surface import surface_edits

WORDNET = Path("/usr/share/wordnet")
SMALL = Lexicon(
    [
        Entry("synonyms", "noun", ("kid",), ("child",)),
        Entry("synonyms", "noun", ("car",), ("automobile",)),
        Entry("synonyms", "verb", ("start",), ("begin",)),
        Entry("synonyms", "adjective", ("big",), ("large", "enormous")),
        Entry("colors", "", ("red", "orange"), ("red", "orange"), ("orange",)),
        Entry("rooms", "noun", ("living room", "attic"), ("living room", "attic")),
        Entry("countries", "", ("China", "Peru"), ("China", "Peru")),
        Entry("materials", "modifier", ("glass", "steel"), ("glass", "steel")),
    ],
    frozenset({"red tape", "kid glove"}),
)


def rewritten(text, lexicon=SMALL):
    edits = Substituter(lexicon, {entry.relation for entry in lexicon.entries}).edits(text)
    return [applied(text, [edit]) for edit in edits]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Two kids play.", ["Two children play."]),
        ("A car stops.", ["An automobile stops."]),
        ("Cars stop. A CAR!", ["Automobiles stop. A CAR!", "Cars stop. AN AUTOMOBILE!"]),
        ("the kid's hat", ["the child's hat"]),
        ("It is starting, it starts", ["It is beginning, it starts", "It is starting, it begins"]),
        ("She started", ["She began"]),
        ("It has started", ["It has begun"]),
        ("The work started", []),
        ("at the start", []),
        ("the biggest hat", ["the largest hat"]),
        ("a red hat", ["an orange hat"]),
        ("an orange", []),
        ("red and orange", []),
        ("Ask Mr. Red", []),
        ("red tape, kid gloves", []),
        ("see www.car.com, @car, <car> or car-free", []),
        ("an attic", ["a living room"]),
        ("both living rooms", ["both attics"]),
        ("Fine china from China", ["Fine china from Peru"]),
        ("made in peru", ["made in china"]),
        ("a glass door, a glass of milk", ["a steel door, a glass of milk"]),
        ("", []),
    ],
)
def test_a_replacement_keeps_inflection_article_and_case(text, expected):
    assert rewritten(text) == expected


def test_articles_follow_the_sound():
    with_an = "hour honest ugly unusual uninformed unimportant apple Indian eighth 8 umbrella"
    with_a = "house unique usual European one-off useful uniform Ukrainian unanimous 180"
    assert {article_for(word) for word in with_an.split()} == {"an"}
    assert {article_for(word) for word in with_a.split()} == {"a"}


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("contractions", "Do not go, I'm here", ["Don't go, I'm here", "Do not go, I am here"]),
        ("contractions", "it does n't work", ["it does not work"]),
        ("contractions", "Don't you know what it is? It's been", []),
        ("numerals", "Two of twenty-two", ["2 of twenty-two"]),
        ("punctuation", "it is so .", ["it is so"]),
        ("punctuation", "it is so...", []),
        ("punctuation", "Smith", []),
        ("case", "The end came", ["the end came"]),
        ("case", "Bill came home", []),
        ("typos", "a lovely salt", ["a loevly salt"]),
    ],
)
def test_surface_edits(kind, text, expected):
    assert [applied(text, [edit]) for edit in surface_edits(text, kind)] == expected


def test_the_bundled_lexicon_replaces_plain_words_and_spares_fixed_phrases():
    found = rewritten("A happy woman buys two couches.", bundled_lexicon())
    assert {
        "An unhappy woman buys two couches.",
        "A happy man buys two couches.",
        "A happy woman purchases two couches.",
        "A happy woman buys three couches.",
        "A happy woman buys two sofas.",
    } <= set(found)
    assert not rewritten("Hot dogs", bundled_lexicon())


def test_no_contradiction_is_claimed_under_negation():
    editor, rng = Editor(SMALL, ()), np.random.default_rng(0)
    kinds = [
        {edit.kind for edit in editor.substitutions(text, 5, rng, as_claim=True)}
        for text in ("The car is red.", "The car isn't red.", "Is the car red?")
    ]
    assert kinds == [{"synonyms", "colors"}, {"synonyms"}, {"synonyms"}]


def test_a_users_lexicon_in_another_language_gets_no_english_articles(tmp_path):
    file = tmp_path / "own.csv"
    file.write_bytes("Mots\r\nRelation;Words\r\nSynonym;peur, été\r\n".encode("cp1252"))
    assert rewritten("Il a peur", open_lexicon(file)) == ["Il a été"]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("couch,sofa\n", "columns 'relation' and 'words'"),
        ("relation,words\nsynonyms,couch\n", "line 2 needs"),
        ("relation,words\nsynonyms,couch,sofa\n", "double quotes"),
        ("relation,pos,words\nsynonyms,thing,a|b\n", "pos is 'thing'"),
    ],
)
def test_a_bad_lexicon_is_explained(tmp_path, content, complaint):
    (tmp_path / "own.csv").write_text(content)
    with pytest.raises(InputError, match=complaint):
        open_lexicon(tmp_path / "own.csv")


@pytest.mark.skipif(not WORDNET.is_dir(), reason="needs WordNet 3.0")
def test_the_bundled_tables_are_what_the_script_derives(tmp_path):
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts/make_lexicon.py"))
    script["write_lexicon"](WORDNET, tmp_path)
    for name in ("wordnet.tsv.gz", "phrases.txt.gz"):
        ours, derived = (gzip.decompress((at / name).read_bytes()) for at in (BUNDLED, tmp_path))
        assert ours == derived
