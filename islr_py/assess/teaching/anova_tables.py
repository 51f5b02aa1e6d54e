"""Lessons on a table of tests, worked from the figures that it prints."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from islr_py.assess.teaching import arithmetic as maths
from islr_py.assess.teaching.arithmetic import Lessons, Number, lesson, line
from islr_py.numerics.distributions import chi_squared_upper, f_upper
from islr_py.results.coefficient_text import is_p_value
from islr_py.results.readable import readable
from islr_py.results.tables import AnovaTable

_Row = Mapping[str, float]
# A step of the working: its formula, and its line.
_Step = tuple[str, str | None]
_CHI_SQUARED = ("Rao", "LR Chisq", "Chisq", "LRT", "scaled dev.", "Deviance")


def anova_lessons(table: AnovaTable) -> Lessons:
    """A lesson for each row that tests something, under the row's label."""
    numbers = table.select_dtypes("number")
    rows = [dict(zip(numbers.columns, row, strict=True)) for row in numbers.to_numpy(np.float64)]
    labels, is_nested = [str(label).strip() for label in table.index], "Res.Df" in table
    is_nested |= "Resid. Df" in table and "NULL" not in table.index
    is_sequential = "Mean Sq" in table or "NULL" in table.index
    order = "nested" if is_nested else "sequential" if is_sequential else "other"
    error = rows[labels.index("Residuals")] if "Residuals" in labels else {}
    lessons = {}
    if {"Sum Sq", "Mean Sq"} <= error.keys():
        lessons = _total(float(np.nansum(numbers["Sum Sq"])), error["Sum Sq"])
    if "RSS" in table and "Res.Df" in table:
        largest = min(rows, key=lambda row: row["Res.Df"])
        error = {"Sum Sq": largest["RSS"], "Df": largest["Res.Df"]}
    elif "Resid. Df" in table:
        error = {"Df": numbers["Resid. Df"].min()}
    for k, (label, row) in enumerate(zip(labels, rows, strict=True)):
        if label != "Residuals" and abs(row.get("Df", 0)) > 0:
            before = rows[0] if "<none>" in labels else rows[k - 1]
            if "Error Df" in row:
                error = {"Sum Sq": row["Error SS"], "Df": row["Error Df"]}
            steps = [step for step in _fall(row, before) + _test(row, error) if step[1]]
            formula, lines = "\n".join(step[0] for step in steps), [step[1] for step in steps]
            p = _p_value(row)
            test = "" if np.isnan(p) else "F" if {"F", "F value"} & row.keys() else "χ²"
            words = {"term": label, "before": labels[k - 1], "order": order, "test": test}
            facts = {"p": p, "has_strata": "Error Df" in row}
            lessons |= lesson(label, "anova_row", formula, lines, **facts, **words)
    return lessons


def _total(total: float, rss: float) -> Lessons:
    formula = "TSS = the terms' sums of squares + RSS"
    lines = [line("TSS", Number(total - rss) + rss, total)]
    return lesson("sums of squares", "sums_of_squares", formula, lines)


def _fall(row: _Row, before: _Row) -> list[_Step]:
    """What the larger of two models gains."""
    for column, name in [("RSS", "RSS"), ("Resid. Dev", "deviance"), ("Deviance", "deviance")]:
        if column in row:
            small, large = sorted([row[column], before[column]])
            formula = f"fall = {name} of the smaller model − {name} of the larger"
            return [(formula, line("fall", Number(large) - small, large - small))]
    return []


def _test(row: _Row, error: _Row) -> list[_Step]:
    df, f, steps = abs(row["Df"]), row.get("F value", row.get("F")), []
    if f is not None and "Sum Sq" in error:
        gain, name = (
            (row["Sum Sq"], "Sum Sq") if "Sum Sq" in row else (abs(row["Sum of Sq"]), "fall")
        )
        arithmetic = (Number(gain) / df) / (Number(error["Sum Sq"]) / error["Df"])
        steps.append((f"F = ({name} / Df) / (RSS / residual Df)", line("F", arithmetic, f)))
    if np.isnan(p := _p_value(row)):
        return steps
    # A table does not show a glm's dispersion, so a tail is shown only if it gives the p-value.
    is_p_value_of = partial(np.isclose, p, rtol=1e-9, atol=0)
    if f is not None and is_p_value_of(f_upper(f, df, error.get("Df", np.nan))):
        upper = partial(f_upper, numerator_df=df, denominator_df=error["Df"])
        tail = maths.function(f"Pr(F({df:.10g}, {error['Df']:.10g}) > {{}})", upper, f)
        return [*steps, ("p-value = Pr(F(Df, residual Df) > F)", maths.p_line(tail, p))]
    statistic = next((abs(row[name]) for name in _CHI_SQUARED if name in row), 0)
    if f is None and is_p_value_of(chi_squared_upper(statistic, df)):
        upper = partial(chi_squared_upper, df=df)
        tail = maths.function(f"Pr(χ²({df:.10g}) > {{}})", upper, statistic)
        return [("p-value = Pr(χ²(Df) > the statistic)", maths.p_line(tail, p))]
    return [*steps, ("p-value = the chance of so large a statistic", f"p-value = {readable(p)}")]


def _p_value(row: _Row) -> float:
    return next((value for name, value in row.items() if is_p_value(name)), np.nan)
