import numpy as np

from seqaudit.automata.from_regex import automaton_from_regex
from seqaudit.automata.languages import LISTS_OR_DICTS, builtin_language
from seqaudit.commands.reproduce.experiments.lists_or_dicts.details import Details
from seqaudit.commands.reproduce.support.acceptors import (
    OUR_RECIPE,
    WEISS_2018,
    Subject,
    verdict,
)
from seqaudit.commands.reproduce.support.notebook import Notebook, Setting
from seqaudit.commands.reproduce.support.wording import spelt_words
from seqaudit.training.network import Architecture
from seqaudit.training.run import Schedule
from seqaudit.training.samples import dataset_from_spec

SOURCE = WEISS_2018

_PATTERN = f"[FS0NT]|{LISTS_OR_DICTS}"


def run(setting: Setting, notebook: Notebook) -> None:
    notebook.differences += [
        OUR_RECIPE,
        f"The language is read off the authors' examples, and allows empty containers: {_PATTERN}",
        "The source gives no size for the network or its training set.",
    ]
    target = automaton_from_regex(_PATTERN, builtin_language("lists").alphabet)
    rng = np.random.default_rng(setting.seed)
    dataset = dataset_from_spec(target, rng, count=setting.sized(15_000, 50_000), max_length=25)
    architecture = setting.sized(Architecture(hidden=50), Architecture(hidden=100, layers=2))
    schedule = Schedule(setting.sized(25, 100), balance=True, curriculum=True)
    subject = Subject.train(dataset, architecture, schedule, setting)
    trial = subject.trial("lists or dicts", target, setting.sized(15, 50))
    notebook.details = Details(trials=[trial])

    weiss, rule, fault = verdict(trial.weiss), verdict(trial.rule), trial.fault
    notebook.compare("weiss gives", "the exact automaton", weiss)
    notebook.compare("The default method gives", "", rule)
    accuracy = trial.network.accuracy["test"].accuracy
    found = f"is wrong on {spelt_words([fault.word])}" if fault else "showed no fault in a search"
    notebook.conclusion = (
        f"The published method gave {weiss}, and the default method {rule}. The network scores "
        f"{accuracy:.2%} on its test words, and {found}."
    )
