"""The outlier and influence checks. A discordant row is reported by one of them, not both."""

from functools import partial

import numpy as np

from islr_py.arrays import Ints
from islr_py.assess.checks import charts, remedies
from islr_py.assess.checks.finding import (
    PROBLEM_P,
    Finding,
    adjusted,
    at_most_caution,
    named,
    not_assessed,
    reassurance,
)
from islr_py.assess.checks.masked_outliers import GROSS_T, OUTLYING_P, Discordant, studentised
from islr_py.assess.checks.working_regression import Regression
from islr_py.core.fit import Fit
from islr_py.errors import count
from islr_py.numerics.distributions import t_two_sided
from islr_py.results.document import Grade, Prose
from islr_py.results.printing import label_text
from islr_py.results.readable import p_phrase, percent, readable

_WILD_T = 8.0
_LARGE_CUT, _ISOLATED_CUT, _NOTABLE_CUT = 0.15, 0.05, 0.02
_ISOLATED = 2.0
# p × D is the squared shift, in standard errors, of the combination that moves most.
_LARGE_DISTANCE, _LARGE_SHIFT = 0.5, 2.0
_EXTREME_LEVERAGE = 0.8


def influence(fit: Fit, model: Regression, discordant: Discordant) -> Finding:
    """Whether rows of high leverage, which the rest contradict, move the fit."""
    if model.rank == 0:
        return not_assessed("There is no coefficient for a row to move.")
    chart, marks = partial(charts.leverage, fit, model), _leverage_marks(model)
    rows = discordant.rows[discordant.has_leverage]
    distance = _joint_distance(model, rows) if len(rows) else 0.0
    shift = float(np.sqrt(distance * model.rank))
    size = max(distance / _LARGE_DISTANCE, (shift / _LARGE_SHIFT) ** 2)
    if size >= 0.5:
        verdict: Grade = "problem" if size >= 1 else "caution"
        t = discordant.t[discordant.has_leverage][0]
        s, them = ("s", "it") if len(rows) == 1 else ("", "them")
        text = Prose(
            _rows(fit, rows),
            f" lie{s} far out among the predictors and disagree{s} with the rest "
            f"(t = {readable(t)}). Refitting without {them} moves estimates by up to "
            f"{readable(shift, 2)} standard errors, a Cook's distance of {readable(distance)}.",
        )
        return Finding(verdict, text, remedies.without_rows(fit, rows), chart, marks)
    rest = model.without(discordant.rows)
    verdict, text, rows = _dependence_on_rows(fit, rest)
    aside = " This leaves out the outliers." if len(discordant.rows) else ""
    return Finding(verdict, Prose(text, aside), remedies.without_rows(fit, rows), chart, marks)


def _dependence_on_rows(fit: Fit, model: Regression) -> tuple[Grade, Prose, Ints]:
    """Rows that agree with the rest may still decide a coefficient almost alone."""
    distances, leverage = model.cooks_distance, model.leverage
    is_decisive = (distances >= 1) | (
        leverage > max(_EXTREME_LEVERAGE, 2 * model.rank / len(model))
    )
    if is_decisive.any() and is_decisive.sum() < len(model) / 2:
        rows = model.rows[is_decisive]
        largest = distances[is_decisive].max()
        alone = " A leverage of 1 means that the row has a coefficient to itself."
        text = Prose(
            _rows(fit, rows),
            f" {'weighs' if len(rows) == 1 else 'weigh'} heavily on the fit, with leverage up to ",
            readable(round(leverage[is_decisive].max(), 6), 2),
            f" and Cook's distance up to {readable(largest, 2)}." if largest > 0 else ".",
            alone if np.isinf(model.remainder).any() else "",
        )
        return "caution", text, rows
    rows = model.rows[[distances.argmax()]]
    text = Prose(
        reassurance("ok", len(model), "No row decides the fit."),
        f"The largest Cook's distance is {readable(distances.max(), 2)} (",
        _rows(fit, rows, "row"),
        f"), and the largest leverage {readable(leverage.max(), 2)}.",
    )
    return "ok", text, rows


def outliers(
    fit: Fit, model: Regression, discordant: Discordant, influential: Ints, is_doubtful: bool
) -> Finding:
    """Whether responses lie too far from the fit, apart from the ``influential`` rows.

    The case ``is_doubtful`` if they do so only by the measure of an estimated variance.
    """
    if model.is_binary:
        return not_assessed("A single yes or no cannot be an outlier.")
    chart, marks = partial(charts.quantiles, fit, model), _residual_marks(model)
    is_outlying = (discordant.p * len(model) < OUTLYING_P) & ~np.isin(discordant.rows, influential)
    found, before = discordant.among(is_outlying), model.without(influential)
    aside = " This leaves out the rows reported under influence." if len(influential) else ""
    if len(found.rows):
        after = before.without(found.rows)
        size, p = abs(found.t[0]), found.p[0] * len(model)
        cut = max(1 - _scale(after) / _scale(before), 0.0)
        runner_up = 0.0 if after.is_exact else np.abs(after.standardised).max()
        verdict = _outlier_grade(p, size, cut, np.abs(found.t).min() >= _ISOLATED * runner_up)
        verdict = at_most_caution(verdict) if is_doubtful else verdict
        lies, them = ("lies", "it") if len(found.rows) == 1 else ("lie", "them")
        text = Prose(
            _rows(fit, found.rows),
            f" {lies} far from the fit (studentised residual{' up to' * (them == 'them')} "
            f"{readable(found.t[0])}, Bonferroni {p_phrase(p)}). Removing {them} cuts the residual "
            f"SD by {'only ' * (verdict == 'ok')}{percent(cut)}.{aside}",
        )
        return Finding(verdict, text, remedies.without_rows(fit, found.rows), chart, marks)
    t = np.zeros(len(before)) if before.is_exact else studentised(before)
    worst = int(np.abs(t).argmax())
    p = min(float(t_two_sided(t[worst], before.df - 1)) * len(before), 1.0)
    text = Prose(
        reassurance("ok", len(model), "No outlier."),
        f"The largest studentised residual is {readable(t[worst])} (",
        _rows(fit, before.rows[[worst]], "row"),
        f", {adjusted(p, 'Bonferroni')}).{aside}",
    )
    return Finding("ok", text, remedies.without_rows(fit, before.rows[[worst]]), chart, marks)


def _outlier_grade(p: float, size: float, cut: float, is_isolated: bool) -> Grade:
    """Rows that stand clear of the rest are errors; a long tail must cost more to be a problem."""
    if p < PROBLEM_P and size >= GROSS_T and cut >= (_ISOLATED_CUT if is_isolated else _LARGE_CUT):
        return "problem"
    return "caution" if cut >= _NOTABLE_CUT or size >= _WILD_T else "ok"


def _scale(model: Regression) -> float:
    return float(np.sqrt(model.pearson @ model.pearson / model.df))


def _joint_distance(model: Regression, rows: Ints) -> float:
    """Cook's distance for these rows together, by refitting; at least that of any one."""
    clean = model.without(rows)
    single = float(model.cooks_distance[np.searchsorted(model.rows, rows)].max())
    if clean.solution.rank < model.solution.rank:
        return single
    moved = clean.solution.predict(model.x) + model.offset - model.eta
    return max(float(model.working_weights @ moved**2) / (model.dispersion * model.rank), single)


def _rows(fit: Fit, rows: Ints, noun: str = "Row") -> Prose:
    labels = [label_text(label) for label in fit.frame.index[rows]]
    return Prose(f"{noun}{'s' * (len(rows) > 1)} ", named(labels))


def _residual_marks(model: Regression) -> str:
    beyond = int((np.abs(studentised(model)) > 3).sum())
    expected = len(model) * float(t_two_sided(3.0, model.df - 1))
    return (
        f"Textbook mark: {count(beyond, 'row has', 'rows have')} a studentised residual beyond "
        f"±3, where chance alone would give {readable(expected, 2)}."
    )


def _leverage_marks(model: Regression) -> str:
    from scipy.special import betaincc

    n, p = len(model), model.rank
    mark = 3 * p / n
    text = (
        f"Textbook mark: {count(int((model.leverage > mark).sum()), 'row has', 'rows have')} over "
        f"three times the average leverage of {readable(p / n, 2)}"
    )
    if p <= 1 or mark >= 1:
        return f"{text}."
    # With normal predictors, (n h - 1) / (n - 1) has a beta distribution.
    expected = n * float(betaincc((p - 1) / 2, (n - p) / 2, (n * mark - 1) / (n - 1)))
    return f"{text}, where normal predictors would give {readable(round(expected, 2), 2)}."
