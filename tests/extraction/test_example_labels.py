import warnings

import pytest

import seqaudit

WORDS = ["0", "1", "11", "00", "10", "111"]


def has_a_one(word):
    return int("1" in word)


def ones(word):
    return min(word.count("1"), 2)


def counts(tmp_path, model, labels, **options):
    table = tmp_path / "examples.tsv"
    rows = (f"{word}\t{labels[model(word)]}\n" for word in WORDS)
    table.write_text("word\tlabel\n" + "".join(rows))
    result = seqaudit.extract(model, alphabet="01", examples=table, max_length=4, **options)
    return result.examples


@pytest.mark.parametrize(
    ("model", "labels", "options"),
    [
        (has_a_one, ["0", "1"], {}),
        (has_a_one, ["-1", "1.0"], {}),
        (has_a_one, ["reject", "accept"], {}),
        (has_a_one, ["Ham", "Spam"], {"classes": "ham,spam"}),
        (has_a_one, ["1", "0"], {"classes": "ham,spam", "label_map": "1=ham,0=spam"}),
        (ones, ["0", "1", "2"], {}),
        (ones, ["1", "2", "3"], {"label_map": {1: 0, 2: 1, 3: 2}}),
    ],
)
def test_labels_are_matched_by_name_or_by_a_map(tmp_path, model, labels, options):
    with warnings.catch_warnings(action="error", category=UserWarning):
        found = counts(tmp_path, model, labels, **options)
    assert (found.labelled, found.model_correct, found.unread_labels) == (6, 6, 0)


@pytest.mark.parametrize(
    ("model", "labels", "options"),
    [
        (has_a_one, ["1", "0"], {"classes": "ham,spam"}),
        (has_a_one, ["1", "2"], {}),
        (ones, ["1", "2", "3"], {}),
    ],
)
def test_labels_are_never_matched_by_position(tmp_path, model, labels, options):
    with pytest.warns(UserWarning, match="--label-map"):
        found = counts(tmp_path, model, labels, **options)
    assert (found.labelled, found.unread_labels) == (0, 6) and "--label-map" in found.label_problem


def test_a_map_that_can_do_nothing_is_refused(tmp_path):
    with pytest.raises(seqaudit.InputError, match="names none"):
        counts(tmp_path, has_a_one, ["0", "1"], label_map="a=b")
    with pytest.raises(seqaudit.InputError, match="Give --examples"):
        seqaudit.extract(has_a_one, alphabet="01", label_map="a=b")
