"""The ten published models, and what a user types for each. Also used by the tests."""

import csv
import json
import shlex
from dataclasses import dataclass
from pathlib import Path

AUTHORS = Path(__file__).resolve().with_name("published_authors.py")
SETTLED_ON = 60  # rows


@dataclass(frozen=True)
class Published:
    """Attributes:
    needed: The options without which `--logits` cannot open it.
    flags: The options that take the place of `--logits`.
    prepare: The function in `published_authors.py` that does what its author does to a text.
    claim: For `check`: a SPEC, and the options that bound its domain.
    """

    name: str
    file: str
    needed: str
    flags: str
    prepare: str
    claim: str
    examples: str = "data.tsv"

    def options(self, way, folder, scratch):
        """`way` is `logits`, `flags` or `prepare`."""
        needed = shlex.split(self.needed.replace("AUTHORS", str(AUTHORS)))
        if way == "logits":
            lines = (folder / "expected.tsv").read_text().splitlines(keepends=True)
            (known := scratch / f"{self.name}.tsv").write_text("".join(lines[: SETTLED_ON + 1]))
            return [*needed, "--logits", str(known)]
        labels = json.loads((folder / "about.json").read_text())["labels"]
        flags = [*shlex.split(self.flags), "--classes", ",".join(labels)]
        if way == "flags":
            return [*needed, *flags]
        kept = flags[-2:]
        return [
            *(needed if "--module" in needed else ()),
            *kept,
            "--prepare",
            f"{AUTHORS}:{self.prepare}",
        ]


MODELS = [
    Published(
        "dga-rnn32", "model.h5", "", "--unknown pad --pad-side left --truncate left", "dga",
        r"--spec 'regex:.*' --within 'regex:[bcdfghjklmnpqrstvwxz]{12,20}\.com'",
    ),
    Published(
        "amp-conv-lstm", "model.h5", "--alphabet XACDEFGHIKLMNPQRSTVWY",
        "--case upper --pad X --unknown pad --pad-side left --truncate left", "amp",
        "--spec 'regex:' --within 'regex:[DE]{10,40}'",
    ),
    Published(
        "dna-g4-cnn", "model.h5", "--alphabet ATCG", "--case upper --unknown zeros", "dna",
        "--spec 'regex:' --within 'regex:[AT]{200}'", "expected.tsv",
    ),
    Published(
        "intent-lstm", "intent_model.keras", "",
        "--delete '[^a-z0-9 ]' --pad-to 25 --pad-side right --truncate right", "intent",
        "--spec AUTHORS:names_a_refund --max-length 6", "expected.tsv",
    ),
    Published(
        "reviews-tflite", "text_classification.tflite", "",
        r"--split 'at:[ ,.!?\n]' --bos '<START>' --pad-side right --truncate right", "reviews",
        "--spec AUTHORS:has_no_blame --max-length 6", "expected.tsv",
    ),
    Published(
        "surnames-char-rnn", "char-rnn-classification.pt", "",
        """--unknown "'" """, "surnames",
        "--spec AUTHORS:russian --within 'regex:[A-Z][a-z]{2,8}ov'",
    ),
    Published(
        "taysir-1.10-gru", "model.pth", "--alphabet 0123456",
        "--bos 5 --eos 6", "taysir",
        "--spec 'regex:.*' --max-length 12", "expected.tsv",
    ),
    Published(
        "hdfs-deeplog-lstm", "model.pt", "",
        f"--symbols {','.join(map(str, range(1, 29)))} --number-offset -1 --pad 0 --pad-to 10 "
        "--truncate left", "hdfs",
        "--spec AUTHORS:repeats_the_last --max-length 10",
    ),
    Published(
        "atis-pos-bilstm", "model1.pt", "", "--case lower", "atis",
        "--spec AUTHORS:nouns --max-length 4",
    ),
    Published(
        "sentiment-transformer", "transformer_model.pth",
        "--module 'AUTHORS:Sentiment(18, 64, 2, 2, 15)'",
        "--case lower --pad-to 15 --truncate right", "sentiment",
        "--spec AUTHORS:praises --max-length 15",
    ),
]  # fmt: skip


def largest_error(result, folder):
    """Of `predict` on `expected.tsv`. For the tagger, the number of rows with a wrong tag."""
    with (folder / "expected.tsv").open(newline="") as stream:
        header, *rows = csv.reader(stream, delimiter="\t", quoting=csv.QUOTE_NONE)
    pairs = list(zip(rows, result["predictions"], strict=True))
    assert all(row[0] == found["word"] for row, found in pairs)
    if header[1] == "tags":
        return sum(row[1].split() != found["label"] for row, found in pairs)
    assert [f"p:{label}" for label in result["labels"]] == header[1:]
    return max(
        abs(float(cell) - probability)
        for row, found in pairs
        for cell, probability in zip(row[1:], found["probabilities"], strict=True)
    )
