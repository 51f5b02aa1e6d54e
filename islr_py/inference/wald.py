"""Wald tests of linear restrictions on the coefficients, such as ``"a = 2 * b"``."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from islr_py.arguments import as_list, flag, one_of, proportion
from islr_py.arrays import Floats, ratio
from islr_py.errors import DataError, FormulaError, did_you_mean, listing
from islr_py.formula.parser import parse_expression
from islr_py.formula.r_source import broken_as_r
from islr_py.formula.syntax import Constant, Group, Node, OperatorChain, Prefix, Symbol
from islr_py.inference.estimates import Estimates, chosen_level, interval_table, noted, tidied
from islr_py.numerics.distributions import chi_squared_upper, f_or_chi_squared_upper
from islr_py.results.printing import matrix_text
from islr_py.results.tables import AnovaTable


class WaldTable(AnovaTable):
    """The table of a linear hypothesis, which also answers as a test.

    Each restriction L b = r has an ``estimate`` L b, with its ``std_error`` and ``conf_int``.
    """

    _metadata = [*AnovaTable._metadata, "_sides", "_targets", "_level"]  # noqa: RUF012
    _sides: Estimates
    _targets: tuple[float, ...]
    _level: float

    @property
    def estimate(self) -> pd.Series:
        """L b: the left side of each restriction, once its constant is on the right."""
        return pd.Series(self._sides.values, list(self._sides.names), copy=True)

    @property
    def std_error(self) -> pd.Series:
        """√(L V L')."""
        return pd.Series(self._sides.standard_errors, list(self._sides.names))

    @property
    def conf_int(self) -> pd.DataFrame:
        """Each estimate ± t × SE; ± z × SE if the test is a χ² test."""
        return noted(self._intervals(self._level), self._sides)

    def tidy(
        self,
        *,
        conf_int: bool = True,
        conf_level: float | None = None,
        level: float | None = None,
        exponentiate: bool = False,
    ) -> pd.DataFrame:
        """A row for each restriction. As in broom, each row repeats the test of them all."""
        sides, level = self._sides, chosen_level(level, conf_level)
        columns = {"term": list(sides.names), "null.value": list(self._targets)}
        table = pd.DataFrame(columns | {"estimate": sides.values})
        table["std.error"] = sides.standard_errors
        table[["statistic", "p.value"]] = self.statistic, self.p_value
        if flag("conf_int", conf_int):
            table[["conf.low", "conf.high"]] = self._intervals(level or self._level).to_numpy()
        table[["df.residual", "df"]] = self["Res.Df"].iloc[-1], len(table)
        joint = "statistic and p.value test all the rows together" * (len(table) > 1)
        return tidied(table, "", exponentiate).with_footer(joint, sides.note)

    def _intervals(self, level: float) -> pd.DataFrame:
        limits = self._sides.intervals(level)
        return interval_table(limits, pd.Index(self._sides.names), level)

    @property
    def statistic(self) -> float:
        """F or chi-squared."""
        return float(self.to_numpy()[-1, -2])

    @property
    def p_value(self) -> float:
        """Its p-value."""
        return float(self.to_numpy()[-1, -1])


def hypothesis_table(
    estimates: Estimates,
    hypotheses: str | Sequence[str],
    test: str,
    df: float,
    formula: str,
    *,
    rss: float | None,
    is_supplied: bool,
    level: float,
    headed: Callable[[str], str],
) -> WaldTable:
    """The test laid out as ``car::linearHypothesis`` lays it out, over the estimates."""
    texts = as_list(hypotheses)
    if not texts or not all(isinstance(text, str) for text in texts):
        raise DataError('Give each hypothesis as text, such as ["a = 0", "b = c"].')
    names = estimates.names
    rows = np.array([read_restriction(str(text), names) for text in texts])
    matrix, target = rows[:, :-1], -rows[:, -1]
    is_aliased = np.isnan(estimates.values)
    if aliased := [names[j] for j in np.flatnonzero(is_aliased & matrix.any(axis=0)).tolist()]:
        raise DataError(f"{listing(aliased)} is aliased, so it has no estimate to test.")
    if np.linalg.matrix_rank(matrix) < len(matrix):
        raise DataError("One hypothesis follows from the others, or names no coefficient.")
    statistic = estimates.wald_statistic(matrix[:, estimates.kept], target)

    q, spread = len(matrix), estimates.satterthwaite if test == "F" else None
    if spread is not None:
        df = estimates.joint_df(kept := matrix[:, estimates.kept])
        spread = replace(spread, slopes=kept @ spread.slopes @ kept.T)
    columns = {"Res.Df": [df + q, df], "Df": [np.nan, q]}
    if rss is not None:
        extra = statistic * float(ratio(rss, df))
        columns |= {"RSS": [rss + extra, rss], "Sum of Sq": [np.nan, extra]}
        columns = {name: columns[name] for name in ("Res.Df", "RSS", "Df", "Sum of Sq")}
    if one_of("test", test, ["F", "Chisq"]) == "F":
        tested = {"F": statistic / q, "Pr(>F)": f_or_chi_squared_upper(statistic / q, q, df)}
    else:
        tested = {"Chisq": statistic, "Pr(>Chisq)": chi_squared_upper(statistic, q)}
    columns |= {name: [np.nan, value] for name, value in tested.items()}
    equations = [restriction_text(*pair, names) for pair in zip(matrix, target, strict=True)]
    heading = "\n".join(
        [
            "\nLinear hypothesis test:",
            *equations,
            f"\nModel 1: restricted model\nModel 2: {broken_as_r(formula)}\n",
            *["Note: Coefficient covariance matrix supplied.\n"] * is_supplied,
        ]
    )
    table = WaldTable.of(pd.DataFrame(columns, index=["1", "2"], dtype=float), headed(heading))
    table._targets, table._level = tuple(target + 0.0), proportion("level", level)
    table._sides = Estimates(
        [equation.rpartition(" = ")[0] for equation in equations],
        matrix @ np.nan_to_num(estimates.values),
        np.diag(estimates.errors_of(matrix) ** 2),
        df if test == "F" else np.inf,
        method=estimates.method,
        satterthwaite=spread,
    )
    shown = pd.concat([table._sides.tests().iloc[:, :2], table.conf_int], axis=1)
    return table.with_footer(f"\n{matrix_text(shown, 5)}", estimates.note)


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

    pieces = []
    for value, name in zip(row, names, strict=True):
        if value:
            size = "" if abs(value) == 1 else f"{abs(value):.15g} "
            pieces.append(f"{'-' if value < 0 else '+'} {size}{name}")
    return f"{' '.join(pieces).removeprefix('+ ')} = {'- ' if target < 0 else ''}{abs(target):.15g}"
