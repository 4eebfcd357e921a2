"""Can the right warrant of an argument be picked without reading the argument?"""

from dataclasses import replace
from typing import Any

import numpy as np

from seqaudit.core.budget import report_progress
from seqaudit.data.downloads import PublicFile
from seqaudit.data.task_data import SPLITS, TaskData, read_task
from seqaudit.experiments.support.record import Record, Setting
from seqaudit.instruments.cues.audit import USUAL_MIN_COUNT, audit_cues
from seqaudit.instruments.cues.measuring import find_cues
from seqaudit.instruments.cues.ngrams import grams_of
from seqaudit.instruments.cues.search import ChoiceCounter

SOURCE = (
    "Niven and Kao, Probing Neural Network Comprehension of Natural Language Arguments, ACL 2019."
)

_ORIGINAL = (
    "https://raw.githubusercontent.com/UKPLab/argument-reasoning-comprehension-task/"
    "929f5847487e28036e60803f72e26a82c638db43/mturk/annotation-task/data/"
    "exported-SemEval2018-train-dev-test/",
    "ARCT, by Habernal, Wachsmuth, Gurevych and Stein (2018), Apache-2.0.",
)
_ADVERSARIAL = (
    "https://raw.githubusercontent.com/IKMLab/arct2/2eb4502f5a787665cae7195552cca74b05a0e900/"
    "adversarial_dataset/",
    "Adversarial ARCT, by Niven and Kao (2019), with no licence stated.",
)
_HASHES = {
    "train-full.txt": "dfdf96122d0fa08f4ff8aee9cde3f70a013f37da40d01955f1c7a7d23905d9ed",
    "dev-full.txt": "16f6d6ffdca3b8fe3c011ded04d251fed5f48d432a4e451e77632c9d213a5e02",
    "test-full.txt": "4116adaa409f6eef5ea6836b4a78aae203f9a8171b1fa60552f365a07d5052df",
    "train-adv-negated.csv": "ec3a589c5b6a4b13ceb77627d5d21888947a98f652da1cdb6c9577014da08869",
    "dev-adv-negated.csv": "7f8dff442ac8a5869ff4bb711071f77b565108a139955de48da9582b72498229",
    "test-adv-negated.csv": "46caf8359fca207e53f3e815e29ba89e4dbc58a384777d357167eeea88d18bef",
}
DATA = tuple(
    PublicFile(name, folder + name, digest, credit)
    for name, digest in _HASHES.items()
    for folder, credit in [_ORIGINAL if "full" in name else _ADVERSARIAL]
)

# Productivity and coverage, and BERT's best accuracy by what it sees.
_NOT = {"train": (0.65, 0.66), "dev": (0.62, 0.44), "test": (0.52, 0.77), "all": (0.61, 0.64)}
_BERT = {
    ("candidates",): ("the warrants", "71.2%"),
    ("reason", "candidates"): ("the reason and the warrants", "75.0%"),
    ("claim", "candidates"): ("the claim and the warrants", "73.2%"),
    ("reason", "claim", "candidates"): ("everything", "77.0%"),
}


def run(setting: Setting, record: Record) -> None:
    record.differences += [
        "Here “n't” and “cannot” count as “not”. The paper's own way of matching is not known.",
        "The paper gives BERT's best run. Ours are linear models of words and bigrams, which are "
        "far weaker and say nothing of BERT.",
        "Our adversarial training file has negated claims. The paper's has swapped warrants.",
    ]
    data, original = _study(setting, record, "original", "{}-full.txt")
    for cue in original["asked"]:
        for part, (productivity, coverage) in _NOT.items():
            ours = cue if part == "all" else cue["by_part"][part]
            record.compare(
                f"Productivity and coverage of “not”, {part}",
                f"{productivity:.2f} and {coverage:.2f}",
                f"{ours['productivity'] or 0:.2f} and {ours['coverage']:.2f}",
            )
        record.conclusion = (
            f"In ARCT, “not” is in just one warrant of {cue['coverage']:.0%} of the questions, and "
            f"that warrant is right in {cue['productivity'] or 0:.0%} of them. "
        )
    for sees, accuracy in _accuracies(original).items():
        if sees in _BERT:
            part, published = _BERT[sees]
            record.compare(
                f"Test accuracy from {part}", f"BERT: {published}", f"linear: {accuracy}"
            )

    adversarial = _study(setting, record, "adversarial", "{}-adv-negated.csv")[1]
    for accuracy in list(_accuracies(adversarial).values())[-1:]:
        record.compare("Adversarial test accuracy", "BERT: 53.3%", f"linear: {accuracy}")
    found = [study["search"]["found"] for study in (original, adversarial)]
    record.compare("Cues in the adversarial set", "removed by construction", str(found[1]))
    record.conclusion += (
        f"Cues that pass a corrected test on the training split: {found[0]} in the original set, "
        f"and {found[1]} in the adversarial one."
    )
    record.details["shuffles"] = _false_alarms(data, setting.sized(100, 2000), setting.seed)


def _study(
    setting: Setting, record: Record, name: str, files: str
) -> tuple[TaskData, dict[str, Any]]:
    data = read_task({split: setting.files[files.format(split)] for split in SPLITS})
    fields = audit_cues(data, asked=["not"], seed=setting.seed).model_dump(mode="json")
    about = {"texts": list(data.texts), "choices": list(data.choices), "is_split": True}
    record.details[name] = {**fields, "data": about}
    if fields["stop_reason"] == "interrupted":
        raise KeyboardInterrupt
    return data, fields


def _accuracies(study: dict[str, Any]) -> dict[tuple[str, ...], str]:
    return {
        tuple(model["sees"]): "{:.1%} ({:.1%} to {:.1%})".format(
            model["accuracy"]["value"], *model["accuracy"]["interval"]
        )
        for model in (study["baselines"] or {}).get("models", ())
    }


def _false_alarms(data: TaskData, shuffles: int, seed: int) -> dict[str, Any]:
    """How often the search reports anything when the labels are shuffled."""
    grams, rng, alarms = grams_of(data, "words"), np.random.default_rng(seed), 0
    for done in range(shuffles):
        report_progress(f"searching with shuffled labels: {done} of {shuffles}")
        shuffled = replace(data, labels=rng.permutation(data.gold))
        findings = find_cues(ChoiceCounter(shuffled, grams), USUAL_MIN_COUNT, 1)
        alarms += bool(findings.cues or findings.opposite)
    return {"runs": shuffles, "alarms": alarms}
