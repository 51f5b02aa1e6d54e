"""A student with a calculator: reads a worked line as printed, and does the sum."""

import ast
import math
import operator
import re
from decimal import Decimal

from scipy import stats

TYPED = str.maketrans("−×⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-*-0123456789", ",")
OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}
FUNCTIONS = {
    "sqrt": math.sqrt,
    "exp": math.exp,
    "log": math.log,
    "z_tails": lambda z: 2 * stats.norm.sf(z),
    "t_tails": lambda df, t: 2 * stats.t.sf(t, df),
    "f_tail": lambda m, n, f: stats.f.sf(f, m, n),
    "chi_tail": lambda df, x: stats.chi2.sf(x, df),
}
KEYSTROKES = [
    (r"Pr?\(\|Z\| > ", "z_tails("),
    (r"Pr?\(\|T\(([\d.]+)\)\| > ", r"t_tails(\1; "),
    (r"Pr?\(F\((\d+), (\d+)\) > ", r"f_tail(\1; \2; "),
    (r"Pr?\(χ²\(([\d.]+)\) > ", r"chi_tail(\1; "),
    (r" × 10(⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+)", lambda found: "e" + found[1].translate(TYPED)),
    (r"²|\^", lambda found: "**2" if found[0] == "²" else "**"),
    (r"√([\d.,]+)", r"sqrt(\1)"),
    ("√", "sqrt"),
]


def typed(text):
    for pattern, replacement in KEYSTROKES:
        text = re.sub(pattern, replacement, text)
    return text.translate(TYPED).replace(";", ",")


def calculate(text):
    def value(node):
        match node:
            case ast.Constant(number):
                return number
            case ast.UnaryOp(ast.USub(), operand):
                return -value(operand)
            case ast.BinOp(left, sign, right):
                return OPERATORS[type(sign)](value(left), value(right))
            case ast.Call(ast.Name(name), arguments):
                return FUNCTIONS[name](*map(value, arguments))
        raise AssertionError(f"A calculator cannot do {text}")

    return value(ast.parse(typed(text), mode="eval").body)


def rounds_to(value, shown):
    """Whether the value is the one shown: to its last digit, and to at least three digits."""
    number = Decimal(typed(shown))
    step = min(10.0 ** number.as_tuple().exponent, 10.0 ** (number.adjusted() - 2))
    return abs(value - float(number)) <= 0.5 * step * (1 + 1e-9)


def checked_answers(lesson):
    """Each line's answer by its symbol, once its arithmetic has been found to give it."""
    answers = {}
    for line in lesson.worked.splitlines():
        if bound := re.fullmatch(r"p-value = (.*) < (1 × 10⁻³⁰⁰)", line):
            assert calculate(bound[1]) < calculate(bound[2]), line
            continue
        if line.endswith(("= ∞", "= NA")) or re.fullmatch("β̂ = [^=]*", line):
            continue
        symbol, arithmetic, shown = line.rsplit(" = ", 2)
        assert rounds_to(calculate(arithmetic), shown), line
        answers[symbol] = shown
    return answers
