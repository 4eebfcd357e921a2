from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from seqaudit.commands.base.options import Flag, ModelSource, Question, Spec, Use
from seqaudit.commands.common.search_options import SEARCHABLE, SearchOptions


@dataclass(frozen=True)
class Options(SearchOptions):
    """Find words on which a model contradicts a specification. Exits with 1 if there are any.

    The examples are tried first, and then varied. Two finite automata are compared exactly, on all
    words and with no search.

    A tagger or a next-event model is judged at every position. Its specification gives the answer
    after each prefix or, as a function or another tagger, a list of answers for the whole word.
    """

    QUESTION = Question.RULE
    ORDER = 2
    USE = Use(
        "Where does it contradict what you meant?", ("classifier",), SEARCHABLE, "--spec SPEC"
    )

    model: ModelSource
    spec: Spec
    _: KW_ONLY
    max_faults: Annotated[int, Flag("Stop with this many faults in hand.")] = 20
