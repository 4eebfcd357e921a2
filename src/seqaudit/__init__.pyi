from .api.assertion import assert_conforms
from .api.card import card
from .api.check import check
from .api.compile import compile
from .api.context import context
from .api.counters import counters
from .api.cues import cues
from .api.demo import demo
from .api.extract import extract
from .api.filters import filters
from .api.inspect import inspect
from .api.load import load
from .api.omit import omit
from .api.pairs import pairs
from .api.predict import predict
from .api.probe import probe
from .api.prove import prove
from .api.repair import repair
from .api.report import report
from .api.reproduce import reproduce
from .api.stress import stress
from .api.sweep import sweep
from .api.train import train
from .api.treebank import treebank
from .api.verify import verify
from .core.errors import InputError
from .models.blackbox.calls import batched

__version__: str

__all__ = [
    "InputError",
    "assert_conforms",
    "batched",
    "card",
    "check",
    "compile",
    "context",
    "counters",
    "cues",
    "demo",
    "extract",
    "filters",
    "inspect",
    "load",
    "omit",
    "pairs",
    "predict",
    "probe",
    "prove",
    "repair",
    "report",
    "reproduce",
    "stress",
    "sweep",
    "train",
    "treebank",
    "verify",
]
