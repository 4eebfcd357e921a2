from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from seqaudit.commands.base.options import Flag, ModelSource, Question, Spec, TextColumn, Use
from seqaudit.commands.common.properties_options import Properties, PropertyData
from seqaudit.commands.common.search_options import SEARCHABLE, SearchOptions

JUNIT_FILE = "junit.xml"


@dataclass(frozen=True)
class Options(SearchOptions):
    """Find words on which a model contradicts a specification. Exits with 1 if there are any.

    The examples are tried first, and then varied. Two finite automata are compared exactly, on all
    words and with no search.

    A tagger or a next-event model is judged at every position. Its specification gives the answer
    after each prefix or, as a function or another tagger, a list of answers for the whole word.

    With --properties in place of --spec, each property of a file gets a failure rate and its
    faults, also as `junit.xml`. The status is 1 if one fails, or has no case to be judged on.
    """

    QUESTION = Question.RULE
    ORDER = 2
    WRITES = (JUNIT_FILE,)
    USE = Use(
        "Where does it contradict what you meant?", ("classifier",), SEARCHABLE, "--spec SPEC"
    )

    model: ModelSource
    spec: Spec = None
    _: KW_ONLY
    properties: Properties = None
    data: PropertyData = None
    text_column: TextColumn = None
    max_faults: Annotated[int, Flag("Stop with this many faults in hand, of each property.")] = 20
