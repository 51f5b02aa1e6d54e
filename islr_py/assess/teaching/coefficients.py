"""Lessons on one coefficient: its estimate, standard error, test, interval and ratio."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from islr_py.assess.teaching.arithmetic import (
    Lessons,
    Number,
    exp,
    function,
    lesson,
    line,
    p_line,
    root,
)
from islr_py.assess.teaching.coefficient_meaning import (
    Ratio,
    Reading,
    predictor_scale,
    ratio_of,
    reading_of,
)
from islr_py.core.fit import Fit
from islr_py.inference.capabilities import has_coefficients, has_family, has_least_squares
from islr_py.inference.linear_model import LinearModel
from islr_py.numerics.distributions import t_multiplier, t_two_sided
from islr_py.results.document import Name, Prose, joined
from islr_py.results.readable import readable

_LEVEL = 0.95


@dataclass(frozen=True)
class Estimate:
    """A row of a coefficient table. ``column`` is its place in the model matrix."""

    name: str
    column: int
    value: float
    error: float
    statistic: float
    p_value: float


def estimates_of(fit: Fit) -> list[Estimate]:
    """The coefficients that have standard errors; none, for most flexible models."""
    if not has_coefficients(fit):
        return []
    table = fit.coefficient_table()
    return [
        Estimate(str(name), position % fit.design.width, *row)
        for position, (name, row) in enumerate(zip(table.index, table.to_numpy(), strict=True))
    ]


def coefficient_lessons(fit: Fit, estimate: Estimate) -> Lessons:
    """All that there is to work out for one of ``estimates_of(fit)``."""
    if math.isnan(estimate.value):
        return _without_value(estimate, "NA", "Earlier columns determine its column exactly")
    if not has_least_squares(fit):
        return _multinomial_lessons(fit, estimate)
    if has_family(fit) and fit.unbounded[estimate.column]:
        return _without_value(
            estimate, "±∞", "The data are separated, so larger always fits better"
        )
    reading = reading_of(fit, estimate.column, predictor_scale(fit))
    solution = fit.solution
    row = solution.inverse_factor[np.searchsorted(solution.kept, estimate.column)]
    own_squares = 1 / float(row @ row)
    is_profiled = fit.profiles_intervals
    return {
        **_estimate(fit, estimate, own_squares, reading),
        **_ratio(estimate, reading, ratio_of(fit)),
        **_standard_error(fit, estimate, own_squares),
        **_tests(fit, estimate, fit.test_df),
        **_interval(estimate, np.inf if is_profiled else fit.test_df, is_profiled),
    }


def _without_value(estimate: Estimate, value: str, reason: str) -> Lessons:
    return lesson(
        "coefficient",
        f"Coefficient of {estimate.name}",
        "b = the one value that fits best",
        [f"b = {value}"],
        f"{reason}: no single value of this coefficient fits best, and nothing can be tested.",
    )


def _multinomial_lessons(fit: Any, estimate: Estimate) -> Lessons:
    assert fit.classes is not None
    if not fit.is_regular:
        return _without_value(estimate, "NA", "The fit is separated or has not converged")
    baseline, *others = fit.response.class_labels
    column = fit.design.columns[estimate.column]
    modelled = estimate.name.removesuffix(f":{column}") if others[1:] else others[0]
    odds = Prose("odds of ", Name(modelled), " against ", Name(baseline))
    scale = Prose("the log ", odds)
    reading = reading_of(fit, estimate.column, scale)
    return {
        **_ratio(estimate, reading, Ratio("Odds ratio", Prose("the ", odds))),
        **lesson(
            "SE",
            f"Standard error of {estimate.name}",
            "SE = √(the coefficient's entry on the diagonal of vcov(fit))",
            [line("SE", root(estimate.error**2), estimate.error)],
            _spread(estimate),
        ),
        **_tests(fit, estimate, np.inf),
        **_interval(estimate, np.inf, is_profiled=False),
    }


def _interpretation(reading: Reading, scale: Prose, value: float) -> Prose:
    if not reading.is_comparison:
        return reading.text
    size = f" {'lower' if value < 0 else 'higher'} by {readable(abs(value), 4)}"
    caveat = ". That is an association: it does not say what changing it would do."
    return Prose(reading.text, ", the model puts ", scale, size, caveat)


def _estimate(
    fit: LinearModel, estimate: Estimate, own_squares: float, reading: Reading
) -> Lessons:
    w, name, b = _weight(fit), Name(estimate.name), estimate.value
    meaning = _interpretation(reading, predictor_scale(fit), b)
    lines = [line("b", Number(b * own_squares) / own_squares, b)]
    if reading.step != 1:
        lines.append(line(f"for {reading.step_name}", Number(b) * reading.step, b * reading.step))
    if fit.rank == 1:
        own = Prose("Here r is the column ", name)
    elif fit.rank == 2 and fit.design.terms.intercept and estimate.column:
        own = Prose("Here r is ", name, f" less its {'weighted ' * bool(w)}mean")
    else:
        own = Prose("Here r is what is left of ", name, " after regressing it on the other columns")
    response = Prose(", and y is ", Name(fit.design.response))
    if has_family(fit):
        response = Prose(", and w and y are the last step's working weights and working response")
    parts = {"the offset": fit.frame.offset is not None, "the curves": fit.has_curves}
    removed = [part for part, is_there in parts.items() if is_there]
    return lesson(
        "coefficient",
        f"Coefficient of {estimate.name}",
        f"b = Σ {w}r y / Σ {w}r²",
        lines,
        meaning, " ", own, response, f" less {joined(removed)}." if removed else ".",
    )  # fmt: skip


def _ratio(estimate: Estimate, reading: Reading, ratio: Ratio | None) -> Lessons:
    if ratio is None:
        return {}
    base = ratio.base or math.e
    power = exp if base == math.e else Number(base).__pow__
    b, step = estimate.value, reading.step
    with np.errstate(over="ignore"):
        per_unit, per_step = (float(np.power(base, b * size)) for size in (1.0, step))
    lines = [line("ratio", power(Number(b)), per_unit)]
    if step != 1:
        lines.append(line(f"for {reading.step_name}", power(Number(b) * step), per_step))
    meaning = Prose("This does not compare two rows. It is one of the factors that make up ")
    ending = "."
    if reading.is_comparison:
        meaning = Prose(reading.text, ", the model multiplies ")
        ending = f" by {readable(per_unit, 4)}. A ratio of 1 is no difference."
    odds = " Odds are p/(1−p), so this is not a ratio of probabilities."
    return lesson(
        "ratio",
        f"{ratio.name} of {estimate.name}",
        "ratio = exp(b)" if base == math.e else f"ratio = {base:g}^b",
        lines,
        meaning, ratio.subject, ending, odds if ratio.name == "Odds ratio" else "",
    )  # fmt: skip


def _standard_error(fit: LinearModel, estimate: Estimate, own_squares: float) -> Lessons:
    if has_family(fit):
        formula = "SE = √(dispersion / Σ w r²)"
        arithmetic = root(Number(fit.dispersion) / own_squares)
    else:
        formula = f"SE = RSE / √Σ {_weight(fit)}r²"
        arithmetic = Number(math.sqrt(fit.dispersion)) / root(own_squares)
    return lesson(
        "SE",
        f"Standard error of {estimate.name}",
        formula,
        [line("SE", arithmetic, estimate.error)],
        _spread(estimate),
        " It shrinks with less noise, more rows, and more spread in r, the part of the column "
        "that the other columns do not explain.",
        "" if not fit.has_curves else " It takes the smooth curves as known, so it is approximate.",
    )


def _spread(estimate: Estimate) -> Prose:
    return Prose(
        "If the model is right and the responses were drawn afresh, the estimate for ",
        Name(estimate.name),
        f" would vary with a standard deviation of about {readable(estimate.error)}.",
    )


def _tests(fit: Fit, estimate: Estimate, df: float) -> Lessons:
    letter, name = "z" if math.isinf(df) else "t", Name(estimate.name)
    size = abs(estimate.statistic)
    if not math.isfinite(size):
        return {}
    variable = "Z" if math.isinf(df) else f"T({df:.10g})"
    tail = function(f"P(|{variable}| > {{}})", partial(t_two_sided, df=df), size)
    distribution = "standard normal" if math.isinf(df) else "Student's t on the residual df"
    return lesson(
        "t",
        f"{letter} statistic of {estimate.name}",
        f"{letter} = b / SE",
        [line(letter, Number(estimate.value) / estimate.error, estimate.statistic)],
        "The estimate for ", name, f" is {readable(size)} standard errors from zero. Were the "
        "true coefficient zero, it would seldom be more than about "
        f"{readable(t_multiplier(_LEVEL, df), 2)} away.",
    ) | lesson(
        "p-value",
        f"p-value of {estimate.name}",
        f"p = P(|{variable[0]}| > |{letter}|), where {variable[0]} is {distribution}",
        [p_line(tail, estimate.p_value)],
        "If the coefficient of ", name, " were zero and the rest of the model right, this is how "
        f"often {letter} would be so far from zero. It is not the chance that the coefficient is "
        "zero, nor a measure of its importance.",
        " A large value does not show that it is zero." if estimate.p_value >= 0.05 else "",
        " The model was chosen on these rows, which makes p too small." if fit.procedure else "",
    )  # fmt: skip


def _interval(estimate: Estimate, df: float, is_profiled: bool) -> Lessons:
    if not math.isfinite(estimate.error):
        return {}
    multiplier, b = t_multiplier(_LEVEL, df), estimate.value
    margin, width = Number(multiplier) * estimate.error, multiplier * estimate.error
    letter = "z" if math.isinf(df) else "t"
    profile = " This is Wald's interval; confint() profiles the likelihood, and so differs from it."
    return lesson(
        "interval",
        f"95% confidence interval of {estimate.name}",
        f"b ± {letter}* × SE, where {letter}* leaves 2.5% in each tail",
        [
            line("lower", Number(b) - margin, b - width),
            line("upper", Number(b) + margin, b + width),
        ],
        "These are the values of the coefficient of ", Name(estimate.name), " that the data do "
        f"not reject. If the model is right, {'about ' * math.isinf(df)}95% of intervals made this "
        "way hold the true value; any one interval either does or does not.",
        profile if is_profiled else "",
    )  # fmt: skip


def _weight(fit: LinearModel) -> str:
    return "" if fit.working_weights is None else "w "
