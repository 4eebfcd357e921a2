from seqaudit.automata.fields import MachineField
from seqaudit.commands.common.model_result import HoldsClassifier


class CompileResult(HoldsClassifier):
    """Saved, it is a model folder."""

    command: str = "compile"
    automaton: MachineField
    """The machine that the network runs."""
