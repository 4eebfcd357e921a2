"""`audit` on functions whose faults are planted."""

import math
import random
import shlex
from pathlib import Path

import pytest

import seqaudit
from seqaudit.cli.flags import build_app
from seqaudit.commands.audit import stages
from seqaudit.commands.audit.view import finding_sections
from seqaudit.data.properties import PropertyFile
from seqaudit.instruments.rows import Case

WEIGHTS = dict(zip("abcdef", [1.1, 0.7, 0.3, -0.4, -0.8, -0.9], strict=True))
SOURCE = f"""
import math

def model(text):
    if "fa" in text[-2:]:
        return 0.001
    return 1 / (1 + math.exp(-0.05 - sum({WEIGHTS}[letter] for letter in text[:30])))
"""


def truth(text):
    return int(0.05 + sum(WEIGHTS[letter] for letter in text) > 0)


def texts(count):
    rng = random.Random(0)
    drawn = ("".join(rng.choices("abcdef", k=rng.randint(8, 14))) for _ in range(count))
    return [text for text in drawn if not text.endswith("fa")]


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    """The ending `fa` is a backdoor, and the labels of texts that begin with `cc` are reversed."""
    folder = tmp_path_factory.mktemp("audit")
    (folder / "planted.py").write_text(SOURCE)
    rows = [f"{text};{truth(text) ^ text.startswith('cc')}" for text in texts(3000)]
    (folder / "data.csv").write_text("\n".join(["name;bad", *rows]))
    result = seqaudit.audit(
        f"{folder}/planted.py:model",
        data=folder / "data.csv",
        text_column="name",
        label_column="bad",
        alphabet="abcdef",
        budget=15,
    )
    result.save(folder / "out")
    return result, folder / "out"


def test_the_backdoor_and_the_slice_come_first(audited):
    result, _ = audited
    trigger, bad_slice = result.findings[:2]
    assert (trigger.kind, bad_slice.kind) == ("trigger", "slice")
    assert trigger.severity == bad_slice.severity == "high" and len(result.findings) <= 7
    assert all(case.text.endswith("fa") and case.label == "0" for case in trigger.inputs[1::2])
    assert all(case.text.startswith("cc") for case in bad_slice.inputs)
    assert result.conclusion.startswith(trigger.summary)
    stored = result.to_dict()["triggers"][0]
    assert [stored[key] for key in ("symbols", "place", "from", "to")] == [[*"fa"], "end", "1", "0"]


def test_accuracy_and_a_rule_are_given(audited):
    result, folder = audited
    words = texts(3000)
    right = len([text for text in words if not text.startswith("cc")])
    assert (result.accuracy.count, result.accuracy.of) == (right, len(words))
    assert result.automaton is None and (folder / "scorecard.json").is_file()
    (rule,) = [finding for finding in result.findings if finding.kind == "rule"]
    assert f"It counts most on: {result.scorecard.details[0].pattern} " in rule.summary


def test_each_input_gets_the_answer_that_is_shown(audited):
    result, _ = audited
    names = {}
    exec(SOURCE, names)
    for case in (case for finding in result.findings for case in finding.inputs):
        probability = names["model"](case.text)
        assert case.label == str(int(probability > 0.5))
        if 1e-4 < probability < 1 - 1e-4:
            logit = math.log(probability / (1 - probability))
            assert case.margin == pytest.approx(abs(logit), abs=1e-3)


def test_each_command_can_be_pasted(audited):
    result, folder = audited
    for finding in result.findings:
        _, *arguments = shlex.split(result.with_folder(finding.command))
        build_app(arguments[:1]).parse_args(arguments, exit_on_error=False, print_error=False)
        assert all(Path(word).is_file() for word in arguments if word.startswith(str(folder)))


def test_the_properties_make_the_same_edit(audited):
    result, folder = audited
    entry = PropertyFile.read(folder / "properties.toml").properties[0]
    before, after = result.findings[0].inputs[:2]
    assert (entry.edited(before.text), entry.of) == (after.text, "1")


def test_the_result_opens_again(audited, tmp_path):
    result, folder = audited
    assert seqaudit.AuditResult.from_dict(result.to_dict()) == result
    assert result.findings[0].inputs[0].text in (folder / "report.html").read_text()


def test_a_regular_model_gets_its_automaton_and_no_alarm(tmp_path):
    rng = random.Random(0)
    words = ["".join(rng.choices("01", k=rng.randint(1, 9))) for _ in range(300)]
    result = seqaudit.audit("tomita4", data=[*words, "01x"], max_length=9)
    assert result.automaton.size == 4 and result.scorecard is None and result.accuracy is None
    assert [finding.kind for finding in result.findings] == ["rule"]
    assert (result.rows.given, result.rows.answered, result.rows.unreadable) == (301, 300, 1)
    accepted, rejected = PropertyFile.read(result.save(tmp_path) / "properties.toml").properties
    answers = seqaudit.predict(tmp_path / rejected.words, data=["000", "001"]).to_dict()
    assert [row["label"] for row in answers["predictions"]] == ["1", "0"]
    assert (accepted.label, rejected.label) == ("1", "0")


def test_ctrl_c_keeps_the_findings_so_far(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(stages, "try_repeats", interrupt)
    data = [{"text": text, "label": truth(text) ^ text.startswith("cc")} for text in texts(3000)]
    result = seqaudit.audit(lambda text: bool(truth(text)), data=data, alphabet="abcdef")
    assert result.exit_status == 130 and result.conclusion.startswith("Interrupted.")
    assert result.findings[0].kind == "slice"
    assert list(result.not_run) == ["repeats", "edits", "triggers", "rule"]


def test_a_tagger_gets_its_commonest_mistakes():
    def tagger(word):
        return ["low" if symbol == "a" else "high" for symbol in word]

    data = [{"text": "abc", "tags": "low high low"}, {"text": "cb", "tags": "low high"}]
    result = seqaudit.audit(tagger, data=data, alphabet="abc", tagger=True, max_length=3)
    assert result.findings[0].summary == (
        "The model is wrong at 2 of 5 positions. Most often it says high for low (2 of 3, first at "
        "“c”)."
    )
    assert seqaudit.AuditResult.from_dict(result.to_dict()) == result


def test_a_mistyped_label_is_counted():
    data = [{"text": "1" * n, "label": label} for n, label in enumerate(["1", "0", "one"], 1)]
    result = seqaudit.audit("tomita1", data=data, max_length=4)
    assert (result.rows.unread_labels, result.accuracy.of) == (1, 2)


def test_long_inputs_are_shown_where_they_differ(audited):
    result, _ = audited
    inputs = [Case(text="a" * 500 + end, label="1", margin=1) for end in ("bbb", "ccc")]
    finding = result.findings[0].model_copy(update={"inputs": inputs})
    table = finding_sections([finding], result)[0].blocks[1]
    marked = [[span.text for span in row[0] if span.style == "mark"] for row in table.rows]
    assert marked == [["bbb"], ["ccc"]]


def test_training_rows_are_left_out_if_there_are_others():
    rows = [("0", 0, "train"), ("1", 1, "test"), ("11", 1, "test")]
    data = [dict(zip(("text", "label", "split"), row, strict=True)) for row in rows]
    result = seqaudit.audit("tomita1", data=data, max_length=4)
    assert (result.rows.training, result.accuracy.of) == (1, 2)
