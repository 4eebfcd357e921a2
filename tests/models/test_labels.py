"""Numbered classes that may be shifted against the model's are never scored in silence."""

import pytest

import seqaudit
from seqaudit import InputError
from seqaudit.models.capabilities.labels import match_names

NAMELESS = [f"LABEL_{number}" for number in range(4)]


@pytest.mark.parametrize(
    ("classes", "labels", "are_complete", "advice"),
    [
        ("1234", "0123", False, "1=0,2=1,3=2,4=3"),
        ("1234", "10", False, "1=0,2=1,3=2,4=3"),
        ("012", "321", False, "0=1,1=2,2=3"),
        ("12", "01", True, "1=0,2=1"),
        ("123", NAMELESS, True, "1=LABEL_0,2=LABEL_1,3=LABEL_2"),
        ("1234", NAMELESS, True, "1=LABEL_0,2=LABEL_1,3=LABEL_2,4=LABEL_3"),
    ],
)
def test_a_likely_shift_is_refused(classes, labels, are_complete, advice):
    with pytest.raises(InputError, match=f"--label-map {advice}. If not, .* --classes"):
        match_names(list(classes), list(labels), "it", are_complete)


@pytest.mark.parametrize(
    ("classes", "labels", "are_complete", "is_doubted"),
    [
        ("123", "0123", True, True),
        ("024", "012", False, True),
        ("1", NAMELESS, True, True),
        ("012", NAMELESS, True, False),
        ("0123", "12", False, False),
        ("23", "1234", True, False),
        ("1", "01", True, False),
        (NAMELESS[1:], NAMELESS, True, False),
        (["O", "B-PER"], ["O", "B-LOC", "B-PER"], True, False),
    ],
)
def test_a_possible_shift_is_doubted(classes, labels, are_complete, is_doubted):
    match = match_names(list(classes), list(labels), "it", are_complete)
    assert (match.doubt is not None) == is_doubted


def test_a_label_that_the_task_is_known_to_have_settles_it():
    assert match_names(["1", "2", "3"], NAMELESS, "it", others={"LABEL_0"}).doubt is None


def test_the_conclusion_repeats_the_doubt():
    data = {"text": ["a", "b b", "c c c"], "label": ["1", "2", "3"]}
    with pytest.raises(InputError, match="may be shifted by one"):
        seqaudit.stress(lambda text: text.count(" "), data=data)
    result = seqaudit.stress(lambda text: text.count(" "), data=data, classes="0,1,2,3")
    assert "may be shifted" in result.conclusion
