"""Lessons on a coefficient (its value, error, test and interval) or on a whole term."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from islr_py.assess.teaching import arithmetic as maths
from islr_py.assess.teaching.arithmetic import Lessons, Number, lesson, line
from islr_py.assess.teaching.coefficient_meaning import Ratio, Reading, meaning_of, reading_of
from islr_py.assess.teaching.estimation import error_working, estimate_working
from islr_py.assess.teaching.notation import residual_df
from islr_py.core.fit import Fit
from islr_py.data.vectors import Factor
from islr_py.formula.values import UnseenLevelError
from islr_py.inference.capabilities import has_coefficients, has_family, has_least_squares
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.predictor_grids import plottable_predictors, typical_frame, value_labels
from islr_py.numerics.distributions import t_multiplier, t_two_sided
from islr_py.results.document import Prose
from islr_py.results.wording import say

_LEVEL = 0.95


@dataclass(frozen=True)
class Coefficient:
    """One of a fit's ``estimates``. ``column`` is its place in the model matrix, or -1."""

    fit: CoefficientModel
    position: int
    column: int
    name: str
    value: float
    error: float
    statistic: float
    p_value: float

    @property
    def df(self) -> float:
        """The degrees of freedom of its test."""
        estimates = self.fit.estimates
        return float(np.mean(estimates.df_of(np.eye(1, len(estimates.names), self.position))))


def coefficients_of(fit: Fit) -> list[Coefficient]:
    """The coefficients that have standard errors; none, for most flexible models."""
    if not has_coefficients(fit):
        return []
    estimates = fit.estimates
    columns = range(len(estimates.names)) if estimates.columns is None else estimates.columns
    rows = zip(columns, estimates.names, estimates.tests().to_numpy(), strict=True)
    return [Coefficient(fit, k, int(j), str(name), *row) for k, (j, name, row) in enumerate(rows)]


def coefficient_lessons(b: Coefficient) -> Lessons:
    """All that there is to work out for it. It is given a meaning only if its model has one."""
    fit, meaning = b.fit, meaning_of(b.fit, b.position)
    if math.isnan(b.value):
        return _without_value(b, "NA", "aliasing")
    if not meaning.is_regular:
        return _without_value(b, "NA", "irregular")
    if has_family(fit) and fit.unbounded[b.column]:
        return _without_value(b, "±∞", "separation")
    if meaning.sentence or meaning.scale is None or b.column < 0:
        reading = Reading(meaning.sentence or say("lessons.reading.unknown", name=b.name))
    else:
        reading = reading_of(b.fit, b.column, meaning.scale)
    ratio = _ratio(b, reading, meaning.ratio) if meaning.ratio else {}
    # With no sum to show for the estimate, its ratio says all that it would.
    is_told = ratio and not meaning.sentence and not has_least_squares(fit)
    estimate = {} if is_told else _estimate(b, reading, meaning.scale)
    return estimate | ratio | _standard_error(b) | _degrees(b) | _tests(b) | _interval(b)


def _without_value(b: Coefficient, value: str, cause: str) -> Lessons:
    formula, lines = "β̂ = the one value that fits best", [f"β̂ = {value}"]
    return lesson("coefficient", "no_estimate", formula, lines, name=b.name, cause=cause)


def _estimate(b: Coefficient, reading: Reading, scale: Prose | str | None) -> Lessons:
    method, formula, lines = estimate_working(b.fit, b.column, b.value)
    symbols = say("lessons.coefficient.symbols", **_symbols(b, method))
    if (step := reading.step) != 1:
        lines.append(line(f"for {reading.step_name}", Number(b.value) * step, b.value * step))
    words = {"reading": reading.text, "is_comparison": reading.is_comparison, "scale": scale}
    words |= {"name": b.name, "symbols": symbols}
    return lesson("coefficient", "coefficient", formula, lines, b=b.value, **words)


def _ratio(b: Coefficient, reading: Reading, ratio: Ratio) -> Lessons:
    base, step = ratio.base, reading.step
    power = maths.exp if base == math.e else Number(base).__pow__
    with np.errstate(over="ignore"):
        per_unit, per_step = (float(np.power(base, b.value * size)) for size in (1.0, step))
    lines = [line("ratio", power(Number(b.value)), per_unit)]
    if step != 1:
        lines.append(line(f"for {reading.step_name}", power(Number(b.value) * step), per_step))
    formula = "ratio = exp(β̂)" if base == math.e else f"ratio = {base:g}^β̂"
    words = {"reading": reading.text, "is_comparison": reading.is_comparison, "ratio": per_unit}
    words |= {"name": b.name, "kind": ratio.kind, "subject": ratio.subject}
    return lesson("ratio", "ratio", formula, lines, **words)


def _standard_error(b: Coefficient) -> Lessons:
    method, formula, lines = error_working(b.fit, b.column, b.error)
    words = _symbols(b, method) | {"error": b.error, "has_curves": b.fit.has_curves}
    words["has_groups"] = b.fit.can("mixed")
    return lesson("SE", "standard_error", formula, lines, **words)


def _symbols(b: Coefficient, method: str) -> dict[str, object]:
    """What a sentence needs to say what the letters of a formula stand for."""
    fit = b.fit
    is_logistic = has_family(fit) and fit.family.link.name == "logit" and fit.frame.weights is None
    return {
        "method": method,
        "name": b.name,
        "response": fit.design.response,
        "is_weighted": fit.frame.weights is not None,
        "has_offset": fit.frame.offset is not None,
        "has_family": has_family(fit),
        "is_logistic": is_logistic and fit.response.kind == "binary",
    }


def _degrees(b: Coefficient) -> Lessons:
    if b.fit.estimates.satterthwaite is None or not b.df > 0:
        return {}
    lines = [line("df", Number(2) * maths.squared(b.error**2) / (2 * b.error**4 / b.df), b.df)]
    formula = "df = 2 (SE²)² / (the variance of SE² from sample to sample)"
    return lesson("df", "satterthwaite", formula, lines, name=b.name)


def _tests(b: Coefficient) -> Lessons:
    df, size = round(b.df, 3), abs(b.statistic)
    if not math.isfinite(size):
        return {}
    letter, variable, distribution = "z", "Z", "standard normal"
    if math.isfinite(df):
        letter, variable, fit = "t", f"T({df:.10g})", b.fit
        distribution = "Student's t"
        if has_least_squares(fit) and df == fit.df_residual:
            distribution += f" on {residual_df(fit)[0]} df"
    tail = maths.function(f"Pr(|{variable}| > {{}})", partial(t_two_sided, df=df), size)
    names, limit = {"name": b.name, "letter": letter}, t_multiplier(_LEVEL, df)
    lines = [line(letter, Number(b.value) / b.error, b.statistic)]
    formula = f"{letter} = β̂ / SE"
    test = lesson("t", "test_statistic", formula, lines, size=size, limit=limit, **names)
    formula = f"p-value = Pr(|{variable[0]}| > |{letter}|), where {variable[0]} is {distribution}"
    words = {"p": b.p_value, "was_chosen": b.fit.procedure is not None, **names}
    return test | lesson("p-value", "p_value", formula, [maths.p_line(tail, b.p_value)], **words)


def _interval(b: Coefficient) -> Lessons:
    if not math.isfinite(b.error):
        return {}
    is_profiled = b.fit.profiles_intervals
    df = np.inf if is_profiled else b.df
    multiplier, letter = t_multiplier(_LEVEL, df), "z" if math.isinf(df) else "t"
    margin, width = Number(multiplier) * b.error, multiplier * b.error
    formula = f"β̂ ± {letter}* × SE, where {letter}* leaves 2.5% in each tail"
    lines = [
        line("lower", Number(b.value) - margin, b.value - width),
        line("upper", Number(b.value) + margin, b.value + width),
    ]
    kind = {"is_exact": letter == "t" and has_least_squares(b.fit), "is_profiled": is_profiled}
    return lesson("interval", "interval", formula, lines, name=b.name, **kind)


def comparison_lesson(fit: Fit, name: str) -> Lessons:
    """The predictions at two values of a predictor, which any model and any term can give."""
    if name not in plottable_predictors(fit.frame):
        return {}
    source = fit.frame.sources[name]
    keys: np.ndarray
    chosen: np.ndarray
    if isinstance(source, Factor):
        which, keys, sizes = "levels", source.codes, source.counts()
        chosen = np.sort(np.argsort(-sizes, kind="stable")[:2])
    else:
        which, keys = "quartiles", source.values
        chosen = np.nanquantile(keys, [0.25, 0.75], method="nearest")
        if chosen[0] == chosen[1]:
            which, chosen = "extremes", np.array([np.nanmin(keys), np.nanmax(keys)])
    pair = source.take(np.array([(keys == key).argmax() for key in chosen]))
    try:
        rows = typical_frame(fit.frame, {name: pair})
    except UnseenLevelError:
        return {}  # Typical values can form a cell of interaction(a, b) that no row has.
    if len(rows) < 2:
        return {}
    response, expected = fit.response, fit.response.expected(fit, rows)
    (first, second), outcome = expected[:, -1], response.outcome
    if expected.shape[1] > 1:
        outcome = f"Pr({response.label} = {response.class_labels[-1]})"
    low, high = value_labels(pair)
    formula = f"difference = ŷ at {high} − ŷ at {low}"
    lines = [line("difference", Number(second) - first, second - first)]
    words = {"outcome": outcome, "pair": which, "has_others": len(fit.design.predictors) > 1}
    return lesson("comparison", "comparison", formula, lines, name=name, **words)
