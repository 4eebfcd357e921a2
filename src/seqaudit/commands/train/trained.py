"""What `train` returns: a result that also holds a model, and saves it as a model folder."""

import csv
import io
from dataclasses import asdict
from pathlib import Path

import numpy as np

from seqaudit.automata.formats import probabilistic
from seqaudit.commands.base.writer import check_folder
from seqaudit.commands.common.dict_result import Fields, Result, provenance
from seqaudit.commands.repair.run import Certified
from seqaudit.core.budget import report_progress
from seqaudit.core.files import PathLike
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.folder import write_model_folder
from seqaudit.models.recurrent.language_acceptor import LanguageAcceptor
from seqaudit.training.dataset import Dataset, Part
from seqaudit.training.evaluation import judge_classifier, judge_language_model
from seqaudit.training.run import STOP_REASONS, Run
from seqaudit.training.state import write_state

_EXAMPLES = 2000


class Trained(Result):
    """Attributes:
    model: The trained network, which every function takes as its `model`.
    examples: Some of its training words, as `examples` takes them.
    """

    def __init__(
        self, run: Run, origin: Fields, seconds: float, options: Fields, proof: Certified | None
    ) -> None:
        report_progress("measuring the trained network")
        dataset, self._run, self._origin = run.dataset, run, origin
        self._tensors = proof.model.tensors if proof else run.best
        self.model: Classifier
        if dataset.task == "language-model":
            predictor = run.language_model()
            self.model = LanguageAcceptor(predictor)
            source = probabilistic.from_dict(origin["source"]) if "source" in origin else None
            measured = judge_language_model(predictor, dataset, source)
        else:
            load = run.convolution if run.architecture.cell == "cnn" else run.classifier
            self.model = proof.model if proof else load()
            reader = self.model.with_unknown() if dataset.vocabulary.admits_unknown else self.model
            measured = judge_classifier(reader, dataset)
        described = provenance(self.model, seconds, options)
        described["run"]["sha256"] |= origin["sha256"]
        described["model"]["assumptions"] = []  # nothing is assumed of a network made here

        chosen = np.random.default_rng(run.seed).permutation(len(dataset.train))[:_EXAMPLES]
        shown = Part(dataset.train.words[chosen], dataset.train.labels[chosen])
        self.examples = [dataset.alphabet.decode(code) for code in shown.words]
        assert run.ending is not None
        fields: Fields = {
            "task": dataset.task,
            "stop_reason": STOP_REASONS[run.ending],
            "ending": run.ending,
            "data": {
                "spec": origin.get("spec"),
                "files": origin.get("files"),
                "words": {name: len(part) for name, part in dataset.parts.items()},
                "longest": dataset.train.words.longest,
                "notes": origin["notes"],
            },
            **measured,
            "weights": sum(tensor.numel() for tensor in run.best.values()),
            "best_epoch": run.best_epoch.number if run.best_epoch else None,
            "history": [asdict(epoch) for epoch in run.history],
            **described,
        }
        if proof:
            kept = ("outcome", "proof", "faults", "steps")
            fields["certified"] = {
                "conclusion": proof.conclusion,
                **{k: proof.fields[k] for k in kept},
            }
            if proof.fields["stop_reason"] == "interrupted":
                fields["stop_reason"] = "interrupted"
        tables = {"examples.tsv": shown, "test.tsv": dataset.test}
        super().__init__(
            "train",
            fields,
            failed=proof is not None and proof.fields["outcome"] != "proved",
            files=lambda: {
                **{name: _table(dataset, part) for name, part in tables.items()},
                **(proof.files if proof else {}),
            },
        )

    def save(self, directory: PathLike) -> Path:
        """Write a model folder, with the result beside the weights. Never over another model."""
        write_model_folder(check_folder(directory, "train"), self._tensors, self._run.card())
        write_state(self._run, directory, self._origin)
        return super().save(directory)


def _table(dataset: Dataset, part: Part) -> str:
    alphabet, names = dataset.alphabet, dataset.classes or ("0", "1")
    rows = [["word", "label"]] + [
        [alphabet.separator.join(alphabet.decode(code)), names[label]]
        for code, label in zip(part.words, part.labels, strict=True)
    ]
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows(row[:1] if dataset.task == "language-model" else row for row in rows)
    return text.getvalue()
