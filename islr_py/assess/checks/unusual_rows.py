"""The outlier and influence checks. A discordant row is reported by one of them, not both."""

from functools import partial

import numpy as np
from scipy.special import betaincc

from islr_py.arrays import Ints
from islr_py.assess.checks import charts, finding, remedies
from islr_py.assess.checks.finding import Finding, named, not_assessed, reassurance
from islr_py.assess.checks.masked_outliers import GROSS_T, OUTLYING_P, Discordant, studentised
from islr_py.assess.checks.working_regression import Regression
from islr_py.core.fit import Fit
from islr_py.numerics.distributions import t_two_sided
from islr_py.results.document import Grade, Prose
from islr_py.results.printing import label_text
from islr_py.results.wording import say

_WILD_T = 8.0
_LARGE_CUT, _ISOLATED_CUT, _NOTABLE_CUT = 0.15, 0.05, 0.02
_ISOLATED = 2.0
# p × D is the squared shift, in standard errors, of the combination that moves most.
_LARGE_DISTANCE, _LARGE_SHIFT = 0.5, 2.0
_EXTREME_LEVERAGE = 0.8


def influence(fit: Fit, model: Regression, discordant: Discordant) -> Finding:
    """Whether rows of high leverage, which the rest contradict, move the fit."""
    if model.rank == 0:
        return not_assessed(say("checks.influence.no_coefficients"))
    if not model.knows_leverage:
        return not_assessed(say("checks.influence.no_leverage"))
    chart, marks = partial(charts.leverage, fit, model), _leverage_marks(model)
    rows = discordant.rows[discordant.has_leverage]
    distance = _joint_distance(model, rows) if len(rows) else 0.0
    shift = float(np.sqrt(distance * model.rank))
    size = max(distance / _LARGE_DISTANCE, (shift / _LARGE_SHIFT) ** 2)
    if size >= 0.5:
        verdict: Grade = "problem" if size >= 1 else "caution"
        t = discordant.t[discordant.has_leverage][0]
        figures = {"t": t, "shift": shift, "distance": distance}
        text = say("checks.influence.finding", **figures, **_rows(fit, rows))
        return Finding(verdict, text, remedies.without_rows(fit, rows), chart, marks)
    rest = model.without(discordant.rows)
    verdict, text, rows = _dependence_on_rows(fit, rest)
    aside = Prose(" ", say("checks.influence.aside")) if len(discordant.rows) else ""
    return Finding(verdict, Prose(text, aside), remedies.without_rows(fit, rows), chart, marks)


def _dependence_on_rows(fit: Fit, model: Regression) -> tuple[Grade, Prose, Ints]:
    """Rows that agree with the rest may still decide a coefficient almost alone."""
    distances, leverage = model.cooks_distance, model.leverage
    extreme = max(_EXTREME_LEVERAGE, 2 * model.rank / len(model))
    is_decisive = (distances >= 1) | (leverage > extreme)
    if is_decisive.any() and is_decisive.sum() < len(model) / 2:
        rows = model.rows[is_decisive]
        text = say(
            "checks.influence.decisive",
            leverage=round(leverage[is_decisive].max(), 6),
            distance=distances[is_decisive].max(),
            is_alone=np.isinf(model.remainder).any(),
            **_rows(fit, rows),
        )
        return "caution", text, rows
    rows = model.rows[[distances.argmax()]]
    largest = {"distance": distances.max(), "leverage": leverage.max()}
    text = say("checks.influence.largest", **largest, row=_labels(fit, rows))
    opening = reassurance("ok", len(model), say("checks.influence.reassurance"))
    return "ok", Prose(opening, text), rows


def outliers(
    fit: Fit, model: Regression, discordant: Discordant, influential: Ints, is_doubtful: bool
) -> Finding:
    """Whether responses lie too far from the fit, apart from the ``influential`` rows.

    The case ``is_doubtful`` if they do so only by the measure of an estimated variance.
    """
    if model.is_binary:
        return not_assessed(say("checks.outliers.binary"))
    chart, marks = partial(charts.quantiles, fit, model), _residual_marks(model)
    is_outlying = (discordant.p * len(model) < OUTLYING_P) & ~np.isin(discordant.rows, influential)
    found, before = discordant.among(is_outlying), model.without(influential)
    aside = Prose(" ", say("checks.outliers.aside")) if len(influential) else ""
    if len(found.rows):
        after = before.without(found.rows)
        size, p = abs(found.t[0]), found.p[0] * len(model)
        cut = max(1 - _scale(after) / _scale(before), 0.0)
        runner_up = 0.0 if after.is_exact else np.abs(after.standardised).max()
        verdict = _outlier_grade(p, size, cut, np.abs(found.t).min() >= _ISOLATED * runner_up)
        verdict = finding.at_most_caution(verdict) if is_doubtful else verdict
        rows, figures = found.rows, {"t": found.t[0], "p": p, "cut": cut}
        text = say("checks.outliers.finding", is_ok=verdict == "ok", **figures, **_rows(fit, rows))
        return Finding(verdict, Prose(text, aside), remedies.without_rows(fit, rows), chart, marks)
    t = np.zeros(len(before)) if before.is_exact else studentised(before)
    worst = int(np.abs(t).argmax())
    p = min(float(t_two_sided(t[worst], before.df - 1)) * len(before), 1.0)
    rows = before.rows[[worst]]
    opening = reassurance("ok", len(model), say("checks.outliers.reassurance"))
    text = say("checks.outliers.largest", t=t[worst], row=_labels(fit, rows), p=p)
    remedy = remedies.without_rows(fit, rows)
    return Finding("ok", Prose(opening, text, aside), remedy, chart, marks)


def _outlier_grade(p: float, size: float, cut: float, is_isolated: bool) -> Grade:
    """Rows that stand clear of the rest are errors; a long tail must cost more to be a problem."""
    is_costly = cut >= (_ISOLATED_CUT if is_isolated else _LARGE_CUT)
    if p < finding.PROBLEM_P and size >= GROSS_T and is_costly:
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


def _labels(fit: Fit, rows: Ints) -> Prose:
    return named([label_text(label) for label in fit.frame.index[rows]])


def _rows(fit: Fit, rows: Ints) -> dict[str, object]:
    return {"rows": _labels(fit, rows), "n": len(rows)}


def _residual_marks(model: Regression) -> str:
    beyond = int((np.abs(studentised(model)) > 3).sum())
    expected = len(model) * float(t_two_sided(3.0, model.df - 1))
    return str(say("checks.outliers.marks", n=beyond, expected=expected))


def _leverage_marks(model: Regression) -> str:
    n, p = len(model), model.rank
    mark, expected = 3 * p / n, None
    if p > 1 and mark < 1:
        # With normal predictors, (n h - 1) / (n - 1) has a beta distribution.
        expected = round(n * float(betaincc((p - 1) / 2, (n - p) / 2, (n * mark - 1) / (n - 1))), 2)
    beyond = int((model.leverage > mark).sum())
    return str(say("checks.influence.marks", n=beyond, average=p / n, expected=expected))
