"""Where a coefficient and its standard error come from.

Least squares starts from the formula of simple regression. With more columns, x̂ (the prediction
of x from the others) takes the place of x̄. Other models start from the likelihood.
"""

import math
from typing import NamedTuple

import numpy as np

from islr_py.assess.teaching.arithmetic import ONE, Arithmetic, Number, line, root, squared
from islr_py.inference.capabilities import has_family, has_least_squares
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.generalised_model import GeneralisedModel
from islr_py.inference.linear_model import LinearModel
from islr_py.numerics.model_span import ModelSpan
from islr_py.results.readable import readable


class Working(NamedTuple):
    """A formula and its lines. ``method`` names the sentence that explains the symbols."""

    method: str
    formula: str
    lines: list[str | None]


def estimate_working(fit: CoefficientModel, column: int, value: float) -> Working:
    """β̂, for the coefficient of this column of the model matrix."""
    stated: list[str | None] = [f"β̂ = {readable(value, 4)}"]
    if fit.can("mixed"):
        return Working(
            "unknown", "β̂ = the most likely value, given how alike the rows of a group are", stated
        )
    if not has_least_squares(fit):
        return Working("unknown", "β̂ = its entry in the table of coefficients", stated)
    if fit.has_curves:
        return Working("backfitting", "β̂ = the estimate once the curves are taken off", stated)
    if not has_family(fit):
        return _least_squares(fit, column, value)
    if fit.family.estimates_dispersion:
        return Working("deviance", "β̂ = the value that makes the deviance smallest", stated)
    formula = "β̂ = the value that makes the likelihood L largest"
    return Working("likelihood", formula, [*stated, *_falls(fit, column)])


def _least_squares(fit: LinearModel, column: int, value: float) -> Working:
    w, squares, frame = _weight(fit), _own_squares(fit, column), fit.frame
    has_intercept = fit.design.terms.intercept
    if has_intercept and column == 0:
        y = fit.observed(frame) - frame.offset_or_zeros
        mean = float(np.average(y, weights=frame.weights))
        if fit.rank == 1:
            total = frame.weights_or_ones.sum()
            lines = [line("β̂", Number(mean * total) / total, value)]
            return Working("mean", f"β̂ = ȳ = Σ {w}y / {'Σ w' if w else 'n'}", lines)
        if fit.rank == 2:
            slope = Number(fit.solution.coefficients[fit.solution.kept[1]]) * _mean_of_x(fit)
            return Working(
                "intercept", "β̂ = ȳ − slope × x̄", [line("β̂", Number(mean) - slope, value)]
            )
        lines = [line("β̂", Number(mean) - (mean - value), value)]
        return Working("intercept", "β̂ = ȳ − Σ (slope × x̄)", lines)
    method, x = _own_part(fit, column)
    formula = f"β̂ = Σ {w}{x} {'(y − ȳ)' if has_intercept else 'y'} / Σ {w}{x}²"
    return Working(method, formula, [line("β̂", Number(value * squares) / squares, value)])


def _falls(fit: GeneralisedModel, column: int) -> list[str | None]:
    """log L a standard error to each side, with the other coefficients moved to suit."""
    estimates, best = fit.estimates, float(fit.log_lik())
    every_row = ModelSpan(fit.solution, fit.frame.regressors, np.ones(len(fit.frame)))
    step = every_row.pulls_on(np.array([column]))[:, 0] / estimates.standard_errors[column]
    lines = []
    for sign, side in [(-1, "lower"), (1, "higher")]:
        deviance = fit.problem.evaluate(fit.iterated.predictor + sign * step)[1]
        fall = (deviance - fit.deviance()) / 2
        if math.isfinite(best):
            lines.append(
                line(f"fall in log L, one SE {side}", Number(best) - (best - fall), fall, 3)
            )
    return lines


def error_working(fit: CoefficientModel, column: int, error: float) -> Working:
    """SE(β̂)."""
    if not has_least_squares(fit):
        formula = "SE = √(the coefficient's entry on the diagonal of vcov(fit))"
        return Working("unknown", formula, [line("SE", root(error**2), error)])
    (method, x), w, squares = _own_part(fit, column), _weight(fit), _own_squares(fit, column)
    spread: Arithmetic
    spread, rse = Number(math.sqrt(fit.dispersion)), "RSE"
    if has_family(fit):
        spread, rse = (
            (root(fit.dispersion), "√dispersion") if fit.family.estimates_dispersion else (ONE, "1")
        )
    elif not w and fit.design.terms.intercept and column == 0 and fit.rank <= 2:
        if fit.rank == 1:
            return Working("mean", "SE = RSE / √n", [line("SE", spread / root(fit.nobs()), error)])
        far = squared(_mean_of_x(fit)) / _own_squares(fit, int(fit.solution.kept[1]))
        lines = [line("SE", spread * root(ONE / fit.nobs() + far), error)]
        return Working("intercept", "SE = RSE × √(1 / n + x̄² / Σ (x − x̄)²)", lines)
    return Working(method, f"SE = {rse} / √Σ {w}{x}²", [line("SE", spread / root(squares), error)])


def _own_part(fit: LinearModel, column: int) -> tuple[str, str]:
    """What the other columns leave of this one: the case, and how it is written."""
    if fit.rank == 1:
        return "alone", "x"
    is_simple = fit.rank == 2 and fit.design.terms.intercept and column > 0
    return ("simple", "(x − x̄)") if is_simple else ("multiple", "(x − x̂)")


def _own_squares(fit: LinearModel, column: int) -> float:
    """Σ w (x − x̂)²."""
    return float(fit.solution.unscaled_errors[np.searchsorted(fit.solution.kept, column)] ** -2)


def _mean_of_x(fit: LinearModel) -> float:
    return float(np.average(fit.frame.matrix[:, fit.solution.kept[1]], weights=fit.frame.weights))


def _weight(fit: LinearModel) -> str:
    return "" if fit.working_weights is None else "w "
