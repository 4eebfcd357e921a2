"""Which engine runs a network."""

from collections.abc import Sequence

from seqaudit.models.capabilities.stepper import Stepper
from seqaudit.models.recurrent.weights import RecurrentWeights


def recurrent_stepper(weights: RecurrentWeights, rows: Sequence[int], device: str) -> Stepper:
    """For a network that is stepwise. Each engine is imported only if it is used."""
    if str(device) == "cpu":
        from seqaudit.models.recurrent.engine.compiled import CompiledStepper

        return CompiledStepper(weights, rows)
    from seqaudit.models.recurrent.engine.device_framing import device_stepper

    return device_stepper(weights.as_tensors(), list(rows), device)
