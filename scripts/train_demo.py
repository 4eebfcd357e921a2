"""Train the e-mail validator that `seqaudit demo` audits. Usage: train_demo.py NEW_FOLDER

The test set is drawn apart from the training words. Seeds are tried in turn until a network gets
all of it right, since the demo is about what a perfect score can hide.
"""

import itertools
import sys
import tempfile
from pathlib import Path

import numpy as np

import seqaudit
from seqaudit.automata.languages import builtin_language
from seqaudit.core.files import write_atomically
from seqaudit.core.words import Words, among
from seqaudit.models.folder import model_files
from seqaudit.training.samples import dataset_from_spec

TEST_WORDS = 1_000
LONGEST = 22


def write_table(path, language, words):
    spelt = ("".join(language.alphabet.decode(word)) for word in words)
    rows = zip(spelt, language.classify(words), strict=True)
    path.write_text("word\tlabel\n" + "".join(f"{word}\t{label}\n" for word, label in rows if word))


def main(folder):
    folder.mkdir(parents=True)  # never over another model
    language = builtin_language("email")
    drawn = dataset_from_spec(language, np.random.default_rng(0), count=40_000, max_length=LONGEST)
    test = drawn.test.words[drawn.test.words.lengths > 0][:TEST_WORDS]
    rest = Words.stack([drawn.train.words, drawn.dev.words])
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch) / "train.tsv"
        write_table(data, language, rest[~among(rest.hashes(), test.hashes())])
        for seed in itertools.count():
            model = seqaudit.train(
                data=data,
                alphabet=language.alphabet.symbols,
                cell="gru",
                hidden=48,
                embedding=12,
                dropout=0.0,
                epochs=14,
                seed=seed,
            ).model
            wrong = int((model.scores(test).argmax(1) != language.classify(test)).sum())
            print(f"seed {seed}: {wrong} of {len(test)} test words wrong", flush=True)
            if not wrong:
                break
    for name, content in model_files(model.tensors, model.card).items():
        write_atomically(folder / name, content)
    write_table(folder / "test.tsv", language, test)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
