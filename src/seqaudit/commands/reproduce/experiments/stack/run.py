import numpy as np
import torch
from torch import Tensor

from seqaudit.commands.reproduce.experiments.stack.details import Details, FloatType
from seqaudit.commands.reproduce.support.notebook import Notebook, Setting

SOURCE = (
    "Siegelmann and Sontag's construction, as shown in Goldberg's BlackboxNLP talks on Weiss, "
    "Goldberg and Yahav (ACL 2018)"
)
USES_DEVICE = False

TYPES = {
    "bfloat16": torch.bfloat16,
    "float16": torch.float16,
    "float32": torch.float32,
    "float64": torch.float64,
}
_DEEPEST = 40
_SHOWN_PUSHES = 15


def push(stacks: Tensor, bits: Tensor) -> Tensor:
    """A stack is the base-4 digits of one number: 1 for a zero and 3 for a one. Empty is 0."""
    return stacks / 4 + (2 * bits + 1) / 4


def pop(stacks: Tensor) -> tuple[Tensor, Tensor]:
    """The top bits, and the stacks without them."""
    bits = (stacks > 0.5).to(stacks.dtype)
    return bits, 4 * stacks - (2 * bits + 1)


def survives(bits: Tensor) -> Tensor:
    """Which rows, pushed in their own float type, pop back bit for bit and leave an empty stack."""
    stacks = bits.new_zeros(len(bits))
    for column in bits.T:
        stacks = push(stacks, column)
    intact = torch.ones(len(bits), dtype=torch.bool)
    for column in bits.T.flip(0):
        intact &= stacks > 0
        top, stacks = pop(stacks)
        intact &= top == column
    return intact & (stacks == 0)


def run(setting: Setting, notebook: Notebook) -> None:
    notebook.differences.append(
        "The talks give pushing a zero, g/4 + 1/4. Pushing a one (g/4 + 3/4) and popping "
        "(4g - 2t - 1, where t is whether g > 1/2) are our reading. Arithmetic is IEEE, from g = 0."
    )
    count, rng = setting.sized(5_000, 200_000), np.random.default_rng(setting.seed)
    rows = [_depths(name, count, rng) for name in TYPES]
    stack, values = torch.zeros(1), []
    for _ in range(_SHOWN_PUSHES):
        values.append(float(stack := push(stack, torch.zeros(1))))
    notebook.details = Details(types=rows, random_stacks=count, float32_zeros=values)

    single = next(row for row in rows if row.type == "float32")
    notebook.compare("Zeros that a float32 stack holds", "15", str(single.zeros))
    depths = ", ".join(f"{row.random} in {row.type}" for row in rows)
    notebook.conclusion = (
        f"Each push takes two bits of the mantissa, so one number holds a stack of depth {depths}. "
        "Deeper, the bottom of the stack is rounded away."
    )


def _depths(name: str, count: int, rng: np.random.Generator) -> FloatType:
    shares, zeros, ones = [], [], []
    for depth in range(1, _DEEPEST + 1):
        bits = np.vstack([np.zeros(depth), np.ones(depth), rng.integers(2, size=(count, depth))])
        intact = survives(torch.tensor(bits, dtype=TYPES[name])).numpy()
        zeros.append(intact[0])
        ones.append(intact[1])
        shares.append(float(intact[2:].mean()))
    return FloatType(
        type=name,
        significant_bits=1 - round(np.log2(torch.finfo(TYPES[name]).eps)),
        zeros=int(np.argmin(zeros)),
        ones=int(np.argmin(ones)),
        random=int(np.argmin(np.array(shares) == 1)),
        intact_by_depth=shares,
    )
