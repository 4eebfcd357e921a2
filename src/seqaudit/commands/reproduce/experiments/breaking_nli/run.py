import numpy as np

from seqaudit.commands.reproduce.experiments.breaking_nli.details import (
    Agreement,
    Details,
    RuleLabels,
)
from seqaudit.commands.reproduce.support.notebook import Notebook, Setting
from seqaudit.commands.reproduce.support.wording import spelt_with_interval
from seqaudit.data.downloads import PublicFile
from seqaudit.data.lexicon import bundled_lexicon
from seqaudit.data.task_data import TaskData, read_task
from seqaudit.instruments.stress.cases import as_suite
from seqaudit.instruments.stress.editor import Editor
from seqaudit.instruments.stress.generated import inference_tests
from seqaudit.instruments.stress.labelled import score_labelled
from seqaudit.models.compute.torch_modes import full_precision
from seqaudit.models.open import open_model
from seqaudit.training.loop import pass_on_interrupt

SOURCE = (
    "Glockner, Shwartz and Goldberg, Breaking NLI Systems with Sentences that Require Simple "
    "Lexical Inferences, ACL 2018; figures from the data set's own description."
)
DATA = (
    PublicFile(
        "dataset.jsonl",
        "https://raw.githubusercontent.com/BIU-NLP/Breaking_NLI/"
        "8a7658c1ce6b732f4e8af3b06560f1a13b8b18b0/breaking_nli_dataset.zip",
        "72d182edc66b20e404295567d2dc5c50751071c7ab980e791273a51df4334cf1",
        "Glockner, Shwartz and Goldberg (2018), CC BY-SA 4.0, with premises from SNLI.",
        member="data/dataset.jsonl",
    ),
)
MODEL = "hf:facebook/bart-large-mnli"

_EVERY_VARIANT = 1000


@full_precision()
def run(setting: Setting, notebook: Notebook) -> None:
    data = read_task(setting.files[DATA[0].name])
    constant = float(np.bincount(data.gold).max() / len(data))
    notebook.compare("Pairs", "8,193", f"{len(data):,}")
    notebook.compare("The best constant answer", "87.4%", f"{constant:.1%}")
    notebook.differences.append(
        f"The paper tests models of 2018 that were trained on SNLI. {MODEL} is a later one, "
        "pretrained on far more text and fine-tuned on MultiNLI. `seqaudit stress` takes others."
    )
    notebook.details = Details(rule=_rule_against_people(data, setting.seed))

    model = open_model(MODEL).model.sentence_classifier(setting.device)
    sample = setting.sized(300, None)
    outcome = score_labelled(model, data, np.arange(len(data)), sample, setting.seed)
    scores = outcome.summary
    notebook.add(scores=scores)
    notebook.files["failures.jsonl"] = lambda: as_suite(outcome.failures)
    ours = spelt_with_interval(scores.accuracy)
    notebook.compare(
        "Accuracy", "“substantially worse” than on SNLI, for models trained on it", ours
    )
    sampled = ""
    if scores.accuracy.of < len(data):
        sampled = "a stratified sample of "
        notebook.differences.append(
            "The model answers a sample, stratified by category and label and weighted back."
        )
    notebook.conclusion = (
        f"{MODEL} scores {ours} on {sampled}{scores.accuracy.of:,} "
        f"pairs, against {constant:.1%} for always answering {scores.majority.label}."
    )
    pass_on_interrupt(outcome.stop_reason)


def _rule_against_people(data: TaskData, seed: int) -> RuleLabels:
    """Where `stress` makes a pair that the data set has too, whether its label is the same."""
    gold = {data.text(row): data.classes[label] for row, label in enumerate(data.gold)}
    premises = list(dict.fromkeys(next(iter(data.texts.values()))))
    made = inference_tests(premises, Editor(bundled_lexicon(), ()), _EVERY_VARIANT, seed)
    agreed: dict[str, list[bool]] = {}
    for case in made:
        if label := gold.get((case.texts[0], case.texts[1])):
            agreed.setdefault(str(case.category), []).append(label == case.expected)
    shared = {kind: Agreement(pairs=len(x), agreed=sum(x)) for kind, x in sorted(agreed.items())}
    return RuleLabels(made=len(made), shared=shared)
