"""Wald tests of linear restrictions on the coefficients, such as ``"a = 2 * b"``."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from islr_py.arguments import one_of
from islr_py.arrays import Floats
from islr_py.errors import DataError, FormulaError, did_you_mean, listing
from islr_py.formula.parser import parse_expression
from islr_py.formula.r_source import broken_as_r
from islr_py.formula.syntax import Chain, Constant, Group, Name, Node, Prefix
from islr_py.models.linear.core import LinearCore
from islr_py.models.linear.covariance import Covariance, chosen_covariance
from islr_py.models.linear.influence import ratio
from islr_py.numerics.distributions import chi_squared_upper, f_upper
from islr_py.results.tables import AnovaTable


class WaldTable(AnovaTable):
    """The table of a linear hypothesis, which also answers as a test."""

    @property
    def statistic(self) -> float:
        """F or chi-squared."""
        return float(self.to_numpy()[-1, -2])

    @property
    def p_value(self) -> float:
        """Its p-value."""
        return float(self.to_numpy()[-1, -1])


def wald_statistic(fit: LinearCore, matrix: Floats, target: Floats, vcov: Covariance) -> float:
    """(Lb - r)' (L V L')⁻¹ (Lb - r), where L's columns are the estimated coefficients."""
    kept = fit.solution.kept
    gap = matrix @ fit.solution.coefficients[kept] - target
    chosen = chosen_covariance(fit, vcov)
    if chosen.method is None:
        root = np.linalg.qr((matrix @ fit.solution.inverse_factor).T).R
        return float(ratio(np.sum(np.linalg.solve(root.T, gap) ** 2), fit.dispersion))
    used = matrix.any(axis=0)
    variance = matrix[:, used] @ chosen.values[np.ix_(kept[used], kept[used])] @ matrix[:, used].T
    scale = np.sqrt(np.abs(np.diag(variance)))
    correlation = ratio(variance, np.outer(scale, scale))
    if not np.isfinite(correlation).all() or np.linalg.matrix_rank(correlation, 1e-12) < len(gap):
        return np.nan
    return float(gap / scale @ np.linalg.solve(correlation, gap / scale))


def hypothesis_table(
    fit: LinearCore,
    hypotheses: str | Sequence[str],
    vcov: Covariance,
    test: str,
    *,
    shows_rss: bool,
) -> WaldTable:
    """The test laid out as ``car::linearHypothesis`` lays it out."""
    texts = list(hypotheses) if pd.api.types.is_list_like(hypotheses) else [hypotheses]
    if not texts or not all(isinstance(text, str) for text in texts):
        raise DataError('Give each hypothesis as text, such as ["a = 0", "b = c"].')
    names = fit.design.columns
    rows = np.array([_restriction(str(text), names) for text in texts])
    matrix, target = rows[:, :-1], -rows[:, -1]
    if aliased := [names[j] for j in fit.solution.aliased if matrix[:, j].any()]:
        raise DataError(f"{listing(aliased)} is aliased, so it has no estimate to test.")
    if np.linalg.matrix_rank(matrix) < len(matrix):
        raise DataError("One hypothesis follows from the others, or names no coefficient.")
    statistic = wald_statistic(fit, matrix[:, fit.solution.kept], target, vcov)

    q, df = len(matrix), fit.df_residual
    columns = {"Res.Df": [df + q, df], "Df": [np.nan, q]}
    if shows_rss and vcov is None:
        extra = statistic * fit.dispersion
        rss = [fit.deviance() + extra, fit.deviance()]
        columns = {
            "Res.Df": [df + q, df],
            "RSS": rss,
            "Df": [np.nan, q],
            "Sum of Sq": [np.nan, extra],
        }
    if one_of("test", test, ["F", "Chisq"]) == "F":
        tested = {"F": statistic / q, "Pr(>F)": f_upper(statistic / q, q, df)}
    else:
        tested = {"Chisq": statistic, "Pr(>Chisq)": chi_squared_upper(statistic, q)}
    columns |= {name: [np.nan, value] for name, value in tested.items()}
    heading = "\n".join(
        [
            "\nLinear hypothesis test:",
            *(_written(row, value, names) for row, value in zip(matrix, target, strict=True)),
            f"\nModel 1: restricted model\nModel 2: {broken_as_r(fit.formula)}\n",
            *([] if vcov is None else ["Note: Coefficient covariance matrix supplied.\n"]),
        ]
    )
    return WaldTable.of(pd.DataFrame(columns, index=["1", "2"], dtype=float), heading)


def _restriction(text: str, names: Sequence[str]) -> Floats:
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
        case Name(name) if re.fullmatch(r"#\d+", name) and int(name[1:]) < len(names):
            form[int(name[1:])] = 1
        case Name(name):
            hint = did_you_mean(name, names) or f" The coefficients are {listing(names, 12)}."
            raise DataError(f"There is no coefficient {name!r}.{hint}")
        case Group(inner) | Prefix("+", inner):
            form = _linear_form(inner, names)
        case Prefix("-", inner):
            form = -_linear_form(inner, names)
        case Chain(first, rest):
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


def _written(row: Floats, target: float, names: Sequence[str]) -> str:
    def signed(value: float) -> str:
        return f"{'- ' if value < 0 else ''}{abs(value):.15g}"

    pieces = []
    for value, name in zip(row, names, strict=True):
        if value:
            size = "" if abs(value) == 1 else f"{abs(value):.15g} "
            pieces.append(f"{'-' if value < 0 else '+'} {size}{name}")
    return f"{' '.join(pieces).removeprefix('+ ')} = {signed(target)}"
