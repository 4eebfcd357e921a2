from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from planted import sentences

from seqaudit import InputError
from seqaudit.data.conllu import parse_conllu
from seqaudit.data.corpus import read_corpus
from seqaudit.data.splits import TEST, TRAIN
from seqaudit.instruments.probing import label_tasks
from seqaudit.instruments.probing.catalogue import Catalogue
from seqaudit.instruments.probing.controls import control_task
from seqaudit.instruments.probing.splits import split_text


def task_of(name, data=None, **options):
    text = split_text(read_corpus(data or {"text": sentences(200)}), 0)
    return Catalogue(text, **options).question(name).task


def clause(noun, number, verb, tense):
    rows = [
        ("The", "DET", "_", 2, "det"),
        (noun, "NOUN", f"Number={number}", 3, "nsubj"),
        (verb, "VERB", f"Tense={tense}|VerbForm=Fin", 0, "root"),
        ("hay", "NOUN", "Number=Sing", 3, "obj"),
    ]
    lines = [
        f"{n}\t{w}\t_\t{p}\t_\t{f}\t{h}\t{r}\t_\t_\n" for n, (w, p, f, h, r) in enumerate(rows, 1)
    ]
    return "".join(lines) + "\n"


@pytest.fixture
def treebank(tmp_path):
    file = tmp_path / "toy.conllu"
    pairs = [(n, v) for n in range(20) for v in range(20)]
    numbers, tenses = ("Sing", "Plur"), ("Pres", "Past")
    file.write_text(
        "".join(clause(f"n{n}", numbers[n % 2], f"v{v}", tenses[v % 2]) for n, v in pairs)
    )
    return file


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(
    st.lists(st.tuples(st.text("aAb ", max_size=4), st.sampled_from(["tr", "va", "te"]))),
    st.booleans(),
)
def test_no_sentence_is_in_two_splits(rows, has_splits):
    texts, splits = zip(("a b", "tr"), *rows, strict=True)
    text = split_text(read_corpus({"text": texts, **({"split": splits} if has_splits else {})}), 0)
    keys = [each.text.lower().replace(" ", "") for each in text.sentences]
    assert len(set(zip(keys, text.split, strict=True))) == len(set(keys))
    assert len(text.sentences) + text.skipped.total() == len(texts)


def test_content_asks_each_word_as_often_present_as_absent():
    task = task_of("content")
    for owner, (word,), target in zip(task.owner, task.asked, task.targets, strict=True):
        assert (word in task.sentences[owner].words) == target
    asked = list(zip(task.asked[:, 0], task.split, strict=True))
    assert Counter(asked[::2]) == Counter(asked[1::2]) and len(task) > 380


def test_order_asks_words_that_occur_once():
    task = task_of("order")
    for owner, (first, second), target in zip(task.owner, task.asked, task.targets, strict=True):
        words = task.sentences[owner].words
        assert words.count(first) == words.count(second) == 1
        assert (words.index(first) < words.index(second)) == target


def test_length_bins():
    task = task_of("length", bins=[5, 7, 10, 50])
    assert task.classes == ("5-6", "7-9", "10-11")
    lengths = np.array([len(task.sentences[owner]) for owner in task.owner])
    assert np.array_equal(task.targets, np.digitize(lengths, [7, 10])) and lengths.min() == 5


def test_bigram_shift_swaps_two_neighbours_but_not_the_first_word():
    task, texts = task_of("bigram-shift"), sentences(200)
    for owner, target in zip(task.owner, task.targets, strict=True):
        pairs = enumerate(zip(task.sentences[owner].words, texts[owner].split(), strict=True))
        moved = [at for at, (now, before) in pairs if now != before]
        assert (moved[0] > 0 and moved == [moved[0], moved[0] + 1]) if target else not moved


def test_answers_from_a_tree():
    (tree,) = parse_conllu(clause("cows", "Plur", "ate", "Past"), "toy")
    assert label_tasks.subject_number(tree) == ("Plur", "cows")
    assert label_tasks.object_number(tree) == ("Sing", "hay")
    assert label_tasks.tense(tree) == ("Past", "ate")
    assert tree.depths() == [2, 1, 0, 1]


@pytest.mark.parametrize(("name", "position"), [("subject-number", 1), ("tense", 2)])
def test_the_telling_word_stays_in_one_split(treebank, name, position):
    task = task_of(name, treebank)
    forms = [task.sentences[owner].words[position] for owner in task.owner]
    assert len(set(zip(forms, task.split, strict=True))) == 20


def test_a_feature_is_asked_of_the_words_that_have_it(treebank):
    task = task_of("Tense", treebank)
    assert task.classes == ("Past", "Pres") and set(task.position) == {2}
    assert task.skipped == {"words with no Tense": 1200}
    with pytest.raises(InputError, match=r"'upos'.*features 'Number', 'Tense', 'VerbForm'"):
        task_of("Case", treebank)


def test_a_control_task_gives_each_word_one_label_in_all_splits(treebank):
    task = task_of("upos", treebank)
    control = control_task(task, 0)
    assert len(set(zip(task.words, control.targets, strict=True))) == len(set(task.words))
    assert (control.targets != task.targets).any()
    assert (control.targets != control_task(task, 1).targets).any()


def test_a_cap_on_examples_keeps_whole_sentences(treebank):
    task = task_of("upos", treebank, max_examples=402)
    assert len(task) == 400 and set(Counter(task.owner).values()) == {4}


@pytest.mark.parametrize(
    ("values", "classes"),
    [
        (["b", "a", "", "a"], ("a", "b")),
        (["10", "2", "2.0", "NA"], ("2", "10")),
        (["01", "1", "001", "1"], ("001", "01", "1")),
        (["0.5", "1", "-2e1", ""], None),
    ],
)
def test_a_column_holds_classes_or_numbers(values, classes):
    assert task_of("Y", {"text": sentences(200), "y": values * 50}).classes == classes


@pytest.mark.parametrize("values", [["0,5", "1,25", "2", "3,5"], ["0.5", "1.5", "2.5", "l.5"]])
def test_spoilt_numbers_do_not_pass_for_classes(values):
    with pytest.raises(InputError, match=r"line \d+.*is not a number"):
        task_of("y", {"text": sentences(200), "y": values * 50})


def test_the_datas_own_splits_are_kept_without_their_leaks():
    texts = sentences(100)
    data = {"text": [*texts, texts[0].upper()], "split": ["train"] * 70 + ["test"] * 31}
    text = split_text(read_corpus(data), 0)
    assert (text.split == TEST).tolist() == [False] * 70 + [True] * 30
    assert 55 < (text.split == TRAIN).sum() < 70
    assert text.skipped == {"sentences that repeat one of an earlier split": 1}
