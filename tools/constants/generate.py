"""Writes src/math/constants.rs and src/math/tables.rs. Run it through `make math-constants`."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from mpmath import mp

from fitting import DOUBLE, SINGLE, Curve, Number, fit, rounded, split

TYPES = (SINGLE, DOUBLE)
HEADER = "//! {}\n//!\n//! Written by tools/constants/generate.py: change that, and run `make math-constants`.\n"


def literal(value: Number, bits: int) -> str:
    """The shortest decimal that reads back as the float."""
    decimals = (float(f"{float(value):.{digits}e}") for digits in range(17))
    return repr(next(decimal for decimal in decimals if rounded(decimal, bits) == value))


def array(items: Sequence[str], indent: int, prefix: str = "") -> str:
    margin = " " * indent
    return textwrap.fill(f"{prefix}[{', '.join(items)}],", 120, initial_indent=margin, subsequent_indent=margin + " ")


def pair(values: Sequence[Number]) -> str:
    texts = (literal(rounded(value, bits), bits) for value, bits in zip(values, TYPES, strict=True))
    return f"Constant({', '.join(texts)})"


def constant(name: str, single: Number, double: Number | None = None) -> str:
    return f"pub const {name}: Constant = {pair([single, single if double is None else double])};"


def wide(name: str, value: Number, spare_bits: tuple[int, int] = (0, 0)) -> str:
    """With `spare_bits`, the high part's product with a whole number of that many bits is exact."""
    parts = [split(value, bits - spare, bits) for bits, spare in zip(TYPES, spare_bits, strict=True)]
    high, low = (pair(both) for both in zip(*parts, strict=True))
    return f"pub const {name}: WideConstant = WideConstant {{\n    high: {high},\n    low: {low},\n}};"


def describe(comment: str, errors: Sequence[Number]) -> str:
    single, double = (f"2^{float(mp.log(error, 2)):.1f}" for error in errors)
    return textwrap.fill(f"{comment} Error: {single}, {double}.", 120, initial_indent="/// ", subsequent_indent="/// ")


def coefficients(name: str, comment: str, both: Sequence[Sequence[Number]]) -> str:
    lists = (array([literal(c, bits) for c in one], 4, "&") for one, bits in zip(both, TYPES, strict=True))
    return "\n".join(["", comment, f"pub const {name}: Polynomial = Polynomial(", *lists, ");"])


def polynomial(
    name: str,
    formula: str,
    exact: Curve,
    lead: Curve,
    power: int,
    interval: tuple[Number, Number],
    terms: tuple[int, int],
    of_square: bool = False,
) -> str:
    """P such that `exact(x) = lead(x) + x^power P(x)`, or `P(x^2)`, with a small relative error."""
    root = mp.sqrt if of_square else mp.mpf

    def target(x: Number) -> Number:
        return (exact(root(x)) - lead(root(x))) / root(x) ** power

    def weight(x: Number) -> Number:
        return root(x) ** power / exact(root(x))

    low, high = (mp.mpf(end) ** (2 if of_square else 1) for end in interval)
    fits = [fit(target, weight, (low, high), count, bits) for count, bits in zip(terms, TYPES, strict=True)]
    comment = f"`{formula}` on [{float(interval[0]):.4g}, {float(interval[1]):.4g}]."
    return coefficients(name, describe(comment, [error for _, error in fits]), [found for found, _ in fits])


def odd(name: str, formula: str, exact: Curve, end: Number, terms: tuple[int, int]) -> str:
    return polynomial(name, f"{formula} = x + x^3 P(x^2)", exact, lambda x: x, 3, (0, end), terms, of_square=True)


def numbers() -> Iterator[str]:
    yield constant("LOG2_10", mp.log(10, 2))
    yield constant("SQRT_HALF", mp.sqrt(0.5))
    yield constant("TWO_OVER_PI", 2 / mp.pi)
    yield constant("HALF_PI_THIRD_PART", *(split(mp.pi / 2, bits, bits, bits)[2] for bits in TYPES))
    yield wide("LN_2", mp.log(2))
    yield wide("LN_10", mp.log(10))
    yield wide("LOG2_E", 1 / mp.log(2))
    yield wide("LOG10_E", 1 / mp.log(10))
    yield wide("LOG10_2", mp.log10(2))
    yield wide("SHORT_LOG10_2", mp.log10(2), (8, 11))
    yield wide("PI", +mp.pi)
    yield wide("HALF_PI", mp.pi / 2)
    yield wide("QUARTER_PI", mp.pi / 4)
    yield wide("ONE_OVER_PI", 1 / mp.pi)
    yield wide("MINUS_THIRD", -mp.one / 3)
    yield wide("TWELFTH", mp.one / 12)
    with mp.workprec(1400):
        words = [f"{int(mp.ldexp(2 / mp.pi, 64 * index)) % 2**64:#018x}" for index in range(20)]
    yield "\n/// The bits of 2/pi, from 64 before the point."
    yield f"pub static TWO_OVER_PI_BITS: [u64; {len(words)}] =\n{array(words, 4)[:-1]};"
    yield f"/// The first 64 bits of pi/4.\npub const QUARTER_PI_BITS: u64 = {int(mp.nint(mp.ldexp(mp.pi, 62))):#x};"


def polynomials() -> Iterator[str]:
    # The reductions round, so each interval is a little wider than in exact arithmetic.
    half_ln2, decade, eighth = mp.log(2) / 1.9998, mp.log10(2) / 1.9998, mp.pi / 3.98
    around = (-half_ln2, half_ln2)
    yield polynomial("EXP", "e^x = 1 + x + x^2 P(x)", mp.exp, lambda x: 1 + x, 2, around, (5, 10))
    yield polynomial("EXP2", "2^x = 1 + x P(x)", lambda x: 2**x, lambda _: 1, 1, (-0.5, 0.5), (6, 11))
    formula = "10^x = 1 + x ln 10 + x^2 P(x)"
    yield polynomial("EXP10", formula, lambda x: 10**x, lambda x: 1 + x * mp.log(10), 2, (-decade, decade), (5, 10))
    yield polynomial("EXPM1", "e^x - 1 = x + x^2/2 + x^3 P(x)", mp.expm1, lambda x: x + x**2 / 2, 3, around, (5, 10))
    yield odd("SINH", "sinh x", mp.sinh, half_ln2, (3, 5))
    yield polynomial("COSH", "cosh x = 1 + x^2 P(x^2)", mp.cosh, lambda _: 1, 2, (0, half_ln2), (3, 5), True)

    def log_series(x: Number) -> Number:
        return 2 * mp.atanh(x / 2)

    yield odd("LOG", "2 atanh(x/2)", log_series, 0.3432, (3, 7))
    yield odd("LOG1P", "2 atanh(x/2)", log_series, 0.4001, (3, 7))
    formula = "2 atanh(x/2) = x + x^3/12 + x^5 P(x^2)"
    yield polynomial("POW_LOG", formula, log_series, lambda x: x + x**3 / 12, 5, (0, 0.3432), (3, 7), True)

    yield odd("SIN", "sin x", mp.sin, eighth, (3, 6))
    formula = "cos x = 1 - x^2/2 + x^4 P(x^2)"
    yield polynomial("COS", formula, mp.cos, lambda x: 1 - x**2 / 2, 4, (0, eighth), (3, 6), True)
    formula = "x cot x = 1 - x^2/3 + x^4 P(x^2)"
    yield polynomial("COT", formula, lambda x: x * mp.cot(x), lambda x: 1 - x**2 / 3, 4, (0, eighth), (4, 9), True)
    yield odd("ASIN", "asin x", mp.asin, 0.5, (5, 12))
    yield odd("ATAN", "atan x", mp.atan, 0.5, (5, 12))

    exponent = -mp.mpf(2) / 3
    yield polynomial("CBRT_OF_MANTISSA", "x^(-2/3) = P(x)", lambda x: x**exponent, lambda _: 0, 0, (1, 2), (6, 7))
    through = [mp.one, mp.sinh(exponent * mp.log(2)), mp.cosh(exponent * mp.log(2)) - 1]
    both = [[rounded(c, bits) for c in through] for bits in TYPES]
    yield coefficients("CBRT_OF_SPARE_EXPONENT", "/// `2^(-2x/3) = P(x)` at -1, 0 and 1.", both)


# Just past where erf rounds to 1 and erfc to 0, and how the rows are spread up to there.
ERF_LIMIT = {SINGLE: 3.9375, DOUBLE: 5.9375}
ERF_ROWS_PER_UNIT = {SINGLE: 2.03125, DOUBLE: 2.6875}
ERFC_LIMIT = {SINGLE: 10.25, DOUBLE: 27.5}
ERFC_STRETCH = {SINGLE: 2.875, DOUBLE: 1.0}


def erf_row(interval: tuple[Number, Number], bits: int) -> tuple[list[Number], Number]:
    """The centre, erf there, and P such that `erf(centre + d) = value + d P(d)`. The first row is `x + x P(x)`."""
    low, high = interval
    terms = {SINGLE: 7, DOUBLE: 13}[bits]
    if low == 0:
        found, error = fit(lambda x: mp.erf(x) / x - 1, lambda x: x / mp.erf(x), interval, terms, bits, 4)
        return [mp.zero, mp.zero, *found], error
    candidates = (rounded((low + high) / 2 + (high - low) * step / 9973, bits) for step in range(-150, 150))
    centre = min(candidates, key=lambda x: abs((value := mp.erf(x)) - rounded(value, bits)))
    value = rounded(mp.erf(centre), bits)
    around = (low - centre, high - centre)
    found, error = fit(
        lambda d: (mp.erf(centre + d) - value) / d, lambda d: d / mp.erf(centre + d), around, terms, bits, 4
    )
    return [centre, value, *found], error


def erfc_row(interval: tuple[Number, Number], bits: int) -> tuple[list[Number], Number]:
    """The centre, a short value, and P such that `ln erfc x + x^2 = value + P(x - centre)`."""
    low, high = interval
    centre = rounded((low + high) / 2, 8)

    def slow_part(x: Number) -> Number:
        return mp.log(mp.erfc(x)) + x**2

    value = mp.nint(slow_part(centre) * 2**16) / 2**16
    terms = {SINGLE: 8, DOUBLE: 14}[bits]
    around = (low - centre, high - centre)
    found, error = fit(lambda d: slow_part(centre + d) - value, lambda _: mp.one, around, terms, bits, 1)
    return [centre, value, *found], error


def pieces(
    name: str,
    row: Callable[[tuple[Number, Number], int], tuple[list[Number], Number]],
    edges: dict[int, list[Number]],
    limit: dict[int, float],
) -> Iterator[str]:
    fits = [[row((low, min(high, limit[bits])), bits) for low, high in pairwise(edges[bits])] for bits in TYPES]
    yield constant(f"{name}_LIMIT", *limit.values())
    yield describe(row.__doc__ or "", [max(error for _, error in rows) for rows in fits])
    yield f"pub const {name}: Pieces = Pieces {{\n    columns: {tuple(len(rows[0][0]) for rows in fits)},"
    for field, rows, bits in zip(("singles", "doubles"), fits, TYPES, strict=True):
        columns = [[literal(c, bits) for c in column] for column in zip(*(found for found, _ in rows), strict=True)]
        columns += [["0.0"] * len(rows)] * (len(columns) % 2)
        yield f"    {field}: &["
        for left, right in zip(columns[::2], columns[1::2], strict=True):
            yield f"        ColumnPair::new(\n{array(left, 12)}\n{array(right, 12)}\n        ),"
        yield "    ],"
    yield "};"


def tables() -> Iterator[str]:
    rows = {SINGLE: 8, DOUBLE: 16}
    yield constant("ERF_ROWS_PER_UNIT", *ERF_ROWS_PER_UNIT.values())
    equal = {bits: [mp.mpf(row) / ERF_ROWS_PER_UNIT[bits] for row in range(rows[bits] + 1)] for bits in TYPES}
    yield from pieces("ERF", erf_row, equal, ERF_LIMIT)

    def edge(row: int, bits: int) -> Number:
        binade, part = divmod(row, rows[bits] // 4)
        return (mp.ldexp(2 + mp.mpf(8 * part) / rows[bits], binade) - 2) / ERFC_STRETCH[bits]

    yield "\n" + constant("ERFC_STRETCH", *ERFC_STRETCH.values())
    widening = {bits: [edge(row, bits) for row in range(rows[bits] + 1)] for bits in TYPES}
    yield from pieces("ERFC", erfc_row, widening, ERFC_LIMIT)


def main() -> None:
    folder = Path(__file__).resolve().parents[2] / "src/math"
    lines = [
        HEADER.format("The formulas' constants and polynomials. An error is relative: for float32, and for float64."),
        '#![allow(clippy::approx_constant, reason = "each is rounded as its formula needs")]\n',
        "use super::approximation::{Polynomial, WideConstant};\nuse super::real::Constant;\n",
        *numbers(),
        *polynomials(),
    ]
    (folder / "constants.rs").write_text("\n".join(lines) + "\n")
    lines = [
        HEADER.format("The piecewise polynomials of erf and erfc. An error is relative: for float32, and for float64."),
        "use super::approximation::Pieces;\nuse super::real::Constant;\nuse crate::simd::ColumnPair;\n",
        *tables(),
    ]
    (folder / "tables.rs").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
