"""Linear restrictions on the coefficients, such as ``"a = 2 * b"``, read from text and written."""

import re
from collections.abc import Sequence

import numpy as np

from islr_py.arrays import Floats
from islr_py.errors import DataError, FormulaError, did_you_mean, listing
from islr_py.formula.parser import parse_expression
from islr_py.formula.syntax import Constant, Group, Node, OperatorChain, Prefix, Symbol


def read_restriction(text: str, names: Sequence[str]) -> Floats:
    """Left minus right: a multiplier for each coefficient, then the constant."""
    # Labels such as poly(x, 2)1 are not expressions, so they are found first, longest first.
    spaced = (re.escape(n).replace(r"\ ", r"\s*") for n in sorted(names, key=len, reverse=True))
    pattern = rf"(?<![\w.])(?:{'|'.join(spaced)})(?![\w.])"
    positions = {"".join(name.split()): position for position, name in enumerate(names)}
    marked = re.sub(pattern, lambda m: f" `#{positions[''.join(m[0].split())]}`", text)
    sides = re.sub(r"(?<=[\d.])\s+(?=`#)", " * ", marked).replace("==", "=").split("=")
    try:
        forms = [_linear_form(parse_expression(side), names) for side in sides]
    except FormulaError:
        forms = []
    if not 1 <= len(forms) <= 2:
        raise DataError(
            f"Cannot read the hypothesis {text!r}. Write an equation that is linear in the "
            f"coefficients, which are {listing(names, 12)}."
        )
    return forms[0] - (forms[1] if len(forms) == 2 else 0)


def _linear_form(node: Node, names: Sequence[str]) -> Floats:
    form = np.zeros(len(names) + 1)
    match node:
        case Constant(float(value)) if np.isfinite(value):
            form[-1] = value
        case Symbol(name) if re.fullmatch(r"#\d+", name) and int(name[1:]) < len(names):
            form[int(name[1:])] = 1
        case Symbol(name):
            hint = did_you_mean(name, names) or f" The coefficients are {listing(names, 12)}."
            raise DataError(f"There is no coefficient {name!r}.{hint}")
        case Group(inner) | Prefix("+", inner):
            form = _linear_form(inner, names)
        case Prefix("-", inner):
            form = -_linear_form(inner, names)
        case OperatorChain(first, rest):
            form = _linear_form(first, names)
            for operator, operand in rest:
                form = _combined(form, operator, _linear_form(operand, names))
        case _:
            raise FormulaError("not linear")
    return form


def _combined(left: Floats, operator: str, right: Floats) -> Floats:
    if operator in ("+", "-"):
        return left + right if operator == "+" else left - right
    if operator == "*" and not left[:-1].any():
        return right * float(left[-1])
    if operator in ("*", "/") and not right[:-1].any() and right[-1]:
        return left * float(right[-1]) if operator == "*" else left / float(right[-1])
    raise FormulaError("not linear")


def restriction_text(row: Floats, target: float, names: Sequence[str]) -> str:
    """A restriction as ``car`` writes it, with the constant on the right."""

    def signed(value: float) -> str:
        return f"{'- ' if value < 0 else ''}{abs(value):.15g}"

    pieces = []
    for value, name in zip(row, names, strict=True):
        if value:
            size = "" if abs(value) == 1 else f"{abs(value):.15g} "
            pieces.append(f"{'-' if value < 0 else '+'} {size}{name}")
    return f"{' '.join(pieces).removeprefix('+ ')} = {signed(target)}"
