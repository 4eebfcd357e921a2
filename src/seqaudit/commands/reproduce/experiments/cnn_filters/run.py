import numpy as np

from seqaudit.commands.reproduce.experiments.cnn_filters.details import Details
from seqaudit.commands.reproduce.support.notebook import Notebook, Setting
from seqaudit.data.downloads import PublicFile
from seqaudit.data.labelled import Columns, read_labelled
from seqaudit.instruments.filters.analysis import USUAL_PURITY, FilterAnalysis
from seqaudit.instruments.filters.network import Network
from seqaudit.instruments.filters.result_types import Filter
from seqaudit.training.convolution import ConvolutionArchitecture
from seqaudit.training.fitting import fit
from seqaudit.training.loop import pass_on_interrupt
from seqaudit.training.run import CONVOLUTION_ON_DATA, Schedule
from seqaudit.training.texts import dataset_from_rows

SOURCE = (
    "Jacovi, Sar Shalom and Goldberg, Understanding Convolutional Neural Networks for Text "
    "Classification, BlackboxNLP 2018; the accuracy is that of the authors' code with its defaults"
)
DATA = tuple(
    PublicFile(
        name,
        "https://raw.githubusercontent.com/yoonkim/CNN_sentence/"
        f"23e0e1f7355705bb083043fda05c031b15acb38c/{name}",
        digest,
        "The sentence polarity data set of movie reviews (MR), by Pang and Lee (2005).",
    )
    for name, digest in (
        ("rt-polarity.neg", "4ace77d558c3714723843f1d65b60c01e3417b208180f0728808d76ad0eeeaca"),
        ("rt-polarity.pos", "2da124ec187a9d5a29c9f04e91c540e02baed5af8868f550a26bd6fd4dbf8bf0"),
    )
)

_NEGATIONS = ("not", "no", "never", "neither", "nor", "nothing", "without", "hardly", "barely")


def run(setting: Setting, notebook: Notebook) -> None:
    rows = read_labelled([setting.files[file.name] for file in DATA], Columns(), needs_labels=True)
    dataset, _ = dataset_from_rows(rows, np.random.default_rng(setting.seed), tokens="words")
    widths, count = setting.sized(((2, 3), 20), ((2, 3, 4), 100))
    architecture = ConvolutionArchitecture(widths=widths, filters=count)
    schedule = Schedule(**CONVOLUTION_ON_DATA)
    notebook.differences += [
        f"The network has {count} filters of each of the widths {widths}; the authors' code has 20 "
        f"of (2, 3). It learns from {len(dataset.train):,} sentences with dropout "
        f"{schedule.dropout}, stops by {len(dataset.dev):,} more, and is tested on "
        f"{len(dataset.test):,}. That code trains on 8,528 and tests on 2,134.",
        "Thresholds are fitted on all training sentences and include the bias; that code fits them "
        "on 2,000, without it. A family needs 5% of a filter's passing n-grams.",
        "The authors' code does not look for negative n-grams. Here one fails the threshold, and "
        "would pass if a word that scores below zero scored zero.",
    ]
    trained = fit(dataset, architecture, schedule, seed=setting.seed, device=setting.device)
    pass_on_interrupt(trained.ending)
    network = trained.convolution().on(setting.device)
    subject = Network(network.with_unknown() if dataset.vocabulary.admits_unknown else network)
    fitted, test = (subject.read(part.words, part.labels) for part in (dataset.train, dataset.test))
    analysis = FilterAnalysis(subject, fitted, test, USUAL_PURITY, setting.seed)
    notebook.details = found = analysis.findings(analysis.explain_telling(), changes=1)
    pass_on_interrupt(found.stop_reason)
    _compare(found, notebook)


def _compare(found: Details, notebook: Notebook) -> None:
    summary, accuracy, free = found.summary, found.accuracy, found.no_cost
    assert accuracy is not None  # The test sentences have labels.
    filters, (low, high) = summary.filters, accuracy.interval
    notebook.compare("Test accuracy", "75.5%", f"{accuracy.accuracy:.1%} ({low:.1%} to {high:.1%})")
    row = next(row for row in found.dropping if row.purity == USUAL_PURITY)
    notebook.compare(
        "Dropping n-grams under the thresholds",
        "they are the unimportant ones",
        f"{row.accuracy:.1%} without {row.dropped:.0%} of them; "
        f"{row.random_accuracy:.1%} without as many at random",
    )
    notebook.compare(
        "Top n-grams whose every word maximises its slot",
        "only some words do",
        f"in {summary.best_possible_seen} of {filters} filters",
    )
    several = f"{summary.with_several_families} of {summary.clustered}"
    notebook.compare(
        "Filters with several families", "they exist", f"{several} that were clustered"
    )
    negating = sum(map(_detects_no_negation, found.filters))
    notebook.compare(
        "Filters with negative n-grams",
        "a slot can detect that “not” is absent",
        f"{summary.with_negatives} of {filters}; {negating} list a negation among them",
    )
    dropped = f"{free.dropped:.0%}" if free else "none"
    notebook.conclusion = (
        f"The CNN is right on {accuracy.accuracy:.1%} of {found.texts.held_out:,} test "
        f"sentences. At the best of {len(found.dropping)} purities, {dropped} of the n-grams "
        f"can be dropped at no cost there. Of {filters} filters, "
        f"{summary.with_several_families} detect several families, and "
        f"{summary.with_negatives} have negative n-grams."
    )


def _detects_no_negation(each: Filter) -> bool:
    words = (case.ngram.words[at] for case in each.negatives for at in case.changed)
    return any(word in _NEGATIONS or word.endswith("n't") for word in words if word)
