"""Bracketed sums and differences, and two ways to work them out from left to right."""

from collections.abc import Sequence

from numpy.random import Generator

TOKENS = ("(", ")", "+", "-", *map(str, range(-10, 11)))


def expression(numbers: int, rng: Generator) -> list[str]:
    if numbers == 1:
        return [str(rng.integers(-10, 11))]
    left = int(rng.integers(1, numbers))
    sign = "+-"[rng.integers(2)]
    return ["(", *expression(left, rng), sign, *expression(numbers - left, rng), ")"]


def cumulative(tokens: Sequence[str]) -> list[tuple[int, str]]:
    """After each token: the running total, and the sign that the next number would get."""
    result, sign, stack, steps = 0, 1, [], []
    for token in tokens:
        if token == "(":
            stack.append(sign)
        elif token == ")":
            sign = stack.pop()
        elif token == "-":
            sign = -sign
        elif token != "+":
            result += sign * int(token)
        steps.append((result, "+" if sign > 0 else "-"))
    return steps


def recursive(tokens: Sequence[str]) -> list[tuple[int, str]]:
    """After each token: the value of the innermost open bracket so far, and its operator."""
    result, sign, stack, steps = 0, 1, [], []
    for token in tokens:
        if token == "(":
            stack.append((result, sign))
            result, sign = 0, 1
        elif token == ")":
            outer, sign = stack.pop()
            result = outer + sign * result
        elif token in ("+", "-"):
            sign = 1 if token == "+" else -1
        else:
            result += sign * int(token)
        steps.append((result, "+" if sign > 0 else "-"))
    return steps
