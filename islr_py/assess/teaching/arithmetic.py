"""Arithmetic that is written out for a reader, and comes out right on their calculator.

Rounded operands do not always give the rounded answer: 1 − 0.9999 has lost three digits. So a
calculation can both write itself and redo itself from the numbers as written, and ``line`` adds
digits to the operands until the two agree.
"""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import reduce

import numpy as np

from islr_py.results.document import Lesson
from islr_py.results.readable import as_typed, readable
from islr_py.results.wording import say

_DIGITS = 4
_ALL_DIGITS = 17
_P_DIGITS = 3
_SMALLEST_P = 1e-300

Lessons = dict[str, Lesson]


class _Binding(IntEnum):
    """How tightly a piece holds together, which decides where brackets go."""

    SUM = 1
    QUOTIENT = 2
    PRODUCT = 3
    POWER = 4
    ATOM = 5


class Arithmetic:
    """A calculation, built from ``Number``s with Python's operators."""

    def text(self, digits: int) -> str:
        """As written, with each operand to this many significant digits."""
        raise NotImplementedError

    def redone(self, digits: int) -> float:
        """What a calculator makes of that text."""
        raise NotImplementedError

    def needs_brackets(self, digits: int, least: _Binding) -> bool:
        """Whether it must be bracketed in a place that needs this much binding."""
        raise NotImplementedError

    def __add__(self, other: "Operand") -> "Arithmetic":
        return _infix("+", operator.add, _Binding.SUM, self, other)

    def __sub__(self, other: "Operand") -> "Arithmetic":
        return _infix("−", operator.sub, _Binding.SUM, self, other)

    def __mul__(self, other: "Operand") -> "Arithmetic":
        return _infix("×", operator.mul, _Binding.PRODUCT, self, other)

    def __truediv__(self, other: "Operand") -> "Arithmetic":
        return _infix("/", operator.truediv, _Binding.QUOTIENT, self, other)

    def __pow__(self, other: "Operand") -> "Arithmetic":
        operands = ((self, _Binding.ATOM), (_lifted(other), _Binding.ATOM))
        return _Step("{}^{}", operator.pow, operands, _Binding.POWER)


Operand = Arithmetic | float


@dataclass(frozen=True)
class Number(Arithmetic):
    """An operand."""

    value: float

    def text(self, digits: int) -> str:
        return readable(float(self.value), digits)

    def redone(self, digits: int) -> float:
        return np.float64(_as_read(self.value, digits))

    def needs_brackets(self, digits: int, least: _Binding) -> bool:
        return "×" in self.text(digits) or (self.value < 0 and least == _Binding.ATOM)


ONE = Number(1)


@dataclass(frozen=True)
class _Step(Arithmetic):
    """An operation. Each operand has the binding that its place needs; None if already enclosed."""

    template: str
    compute: Callable[..., float]
    operands: tuple[tuple[Arithmetic, _Binding | None], ...]
    binding: _Binding

    def text(self, digits: int) -> str:
        texts = []
        for position, (operand, least) in enumerate(self.operands):
            text = operand.text(digits)
            is_loose = least is not None and (
                operand.needs_brackets(digits, least) or (position > 0 and text.startswith("−"))
            )
            texts.append(f"({text})" if is_loose else text)
        return self.template.format(*texts)

    def redone(self, digits: int) -> float:
        return self.compute(*(operand.redone(digits) for operand, _ in self.operands))

    def needs_brackets(self, digits: int, least: _Binding) -> bool:
        return self.binding < least


def squared(operand: Operand) -> Arithmetic:
    """x²."""
    return _Step("{}²", np.square, ((_lifted(operand), _Binding.ATOM),), _Binding.POWER)


def root(operand: Operand) -> Arithmetic:
    """√x."""
    return _Step("√{}", np.sqrt, ((_lifted(operand), _Binding.ATOM),), _Binding.POWER)


def function(template: str, compute: Callable[[float], float], operand: Operand) -> Arithmetic:
    """A function that encloses its operand, such as ``"exp({})"``."""
    return _Step(template, compute, ((_lifted(operand), None),), _Binding.ATOM)


def exp(operand: Operand) -> Arithmetic:
    """exp(x)."""
    return function("exp({})", np.exp, operand)


def total(operands: Sequence[Operand]) -> Arithmetic:
    """The operands added up."""
    return reduce(operator.add, map(_lifted, operands))


def line(symbol: str, arithmetic: Arithmetic, value: float, digits: int = _DIGITS) -> str | None:
    """``symbol = arithmetic = value``, or None where there is no finite value.

    A value that is only rounding error cannot be reached from any digits, and stands alone.

    >>> line("VIF", ONE / (ONE - 0.99377), 1 / (1 - 0.99377))
    'VIF = 1 / (1 − 0.99377) = 160.5'
    """
    if not math.isfinite(value):
        return None
    answer = readable(float(value), digits)
    with np.errstate(all="ignore"):
        for shown in range(_DIGITS, _ALL_DIGITS + 1):
            # Halfway between two answers, the last bit decides which way each is rounded.
            redone = arithmetic.redone(shown)
            is_same = math.isclose(redone, value, rel_tol=1e-13)
            if is_same or _as_read(redone, digits) == _as_read(value, digits):
                return f"{symbol} = {arithmetic.text(shown)} = {answer}"
    return f"{symbol} = {answer}"


def p_line(arithmetic: Arithmetic, p: float) -> str | None:
    """A p-value's line. One too small for a float is not called zero."""
    if p < _SMALLEST_P:
        return f"p-value = {arithmetic.text(_DIGITS)} < {readable(_SMALLEST_P)}"
    return line("p-value", arithmetic, p, _P_DIGITS)


def lesson(
    statistic: str, topic: str, formula: str, lines: Sequence[str | None], /, **values: object
) -> Lessons:
    """The lesson under its statistic's key; nothing, if none of its lines has a value.

    Its name and meaning are those of ``topic`` in wording/lessons.toml, with these values.
    """
    if not (worked := "\n".join(text for text in lines if text)):
        return {}
    name, meaning = (say(f"lessons.{topic}.{part}", **values) for part in ("name", "meaning"))
    return {statistic: Lesson(str(name), formula, worked, meaning, names_rows="row" in values)}


def _lifted(operand: Operand) -> Arithmetic:
    return operand if isinstance(operand, Arithmetic) else Number(operand)


def _infix(
    sign: str, compute: Callable[..., float], binding: _Binding, left: Arithmetic, right: Operand
) -> Arithmetic:
    places = (_Binding.PRODUCT, _Binding.POWER)
    if binding == _Binding.SUM:
        places = (_Binding.SUM, _Binding.QUOTIENT)
    operands = ((left, places[0]), (_lifted(right), places[1]))
    return _Step(f"{{}} {sign} {{}}", compute, operands, binding)


def _as_read(value: float, digits: int) -> float:
    """The number that a reader would type after seeing this value."""
    if not math.isfinite(value):
        return value
    return float(as_typed(readable(float(value), digits)))
