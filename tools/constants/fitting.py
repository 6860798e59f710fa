"""Near-minimax polynomials whose coefficients are floats of a given precision."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from mpmath import mp

mp.prec = 320

Number: TypeAlias = Any  # mpmath has no type annotations.
Curve = Callable[[Number], Number]

SINGLE, DOUBLE = 24, 53


def rounded(value: Number, bits: int) -> Number:
    """The nearest number with a mantissa of that many bits."""
    with mp.workprec(bits):
        return +mp.mpf(value)


def split(value: Number, *bits: int) -> list[Number]:
    """Numbers with mantissas of those lengths, each holding what the ones before it left out."""
    parts: list[Number] = []
    for length in bits:
        parts.append(rounded(value - sum(parts), length))
    return parts


def solve(gram: list[list[Number]], moments: list[Number], fixed: Sequence[Number]) -> list[Number]:
    """The least-squares coefficients that follow the `fixed` ones."""
    free = range(len(fixed), len(moments))
    right = [moments[row] - mp.fdot(gram[row][: len(fixed)], fixed) for row in free]
    return list(mp.lu_solve([gram[row][len(fixed) :] for row in free], right))


def fit(
    target: Curve, weight: Curve, interval: tuple[Number, Number], terms: int, bits: int, passes: int = 16
) -> tuple[list[Number], Number]:
    """Coefficients, the constant first, that keep `weight * (polynomial - target)` small; and its largest size.

    Lawson's iteration weights a least-squares fit on Chebyshev's nodes until the error levels out. Then the
    coefficients are rounded one by one, and each time the later ones are fitted again to make up for it.
    """
    low, high = interval
    count = 8 * terms
    nodes = [(low + high + (high - low) * mp.cospi((index + mp.mpf(0.5)) / count)) / 2 for index in range(count)]
    rows = [[scale * x**power for power in range(terms)] for x, scale in zip(nodes, map(weight, nodes), strict=True)]
    columns = list(zip(*rows, strict=True))
    wanted = [row[0] * target(x) for row, x in zip(rows, nodes, strict=True)]

    def errors(coefficients: Sequence[Number]) -> list[Number]:
        return [abs(mp.fdot(row, coefficients) - value) for row, value in zip(rows, wanted, strict=True)]

    emphasis = [mp.one] * count
    for _ in range(passes):
        weighted = [[a * b for a, b in zip(column, emphasis, strict=True)] for column in columns]
        gram = [[mp.fdot(left, right) for right in columns] for left in weighted]
        moments = [mp.fdot(column, wanted) for column in weighted]
        misses = errors(solve(gram, moments, []))
        worst = max(misses)
        emphasis = [old * (miss / worst + 0.25) for old, miss in zip(emphasis, misses, strict=True)]

    coefficients: list[Number] = []
    while len(coefficients) < terms:
        coefficients.append(rounded(solve(gram, moments, coefficients)[0], bits))
    return coefficients, max(errors(coefficients))
