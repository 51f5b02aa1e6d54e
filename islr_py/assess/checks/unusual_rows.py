"""What the outlier and influence checks say. Every figure is one that the fit's own verbs give."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import betaincc

from islr_py.arrays import Floats, Ints
from islr_py.assess.checks import charts, remedies
from islr_py.assess.checks.finding import (
    MOST_NAMED,
    Finding,
    RemedyKind,
    not_assessed,
    predictors_in,
    row_labels,
)
from islr_py.assess.checks.label_columns import marking_column
from islr_py.assess.checks.masked_outliers import OUTLYING_P
from islr_py.assess.checks.row_verdicts import RowVerdict, RowVerdicts
from islr_py.assess.checks.working_regression import GAUSSIAN, Regression
from islr_py.core.fit import Fit
from islr_py.errors import IslrError
from islr_py.inference.capabilities import has_family, has_least_squares
from islr_py.inference.influence import Influence
from islr_py.inference.linear_model import LinearModel
from islr_py.inference.long_factors import folded_columns, long_factors
from islr_py.numerics.distributions import t_two_sided
from islr_py.results.document import Prose
from islr_py.results.wording import say

_NOTABLE_SHIFT = 1.0
_WIDE = 1.2
_UNREMARKABLE_T, _UNREMARKABLE_D = 3.0, 0.5


def outliers(fit: Fit, shown: Regression, found: RowVerdicts) -> Finding:
    """Whether responses lie too far from the fit. ``shown`` is the fit as it stands."""
    has_two_values = ((shown.y == shown.y.min()) | (shown.y == shown.y.max())).all()
    if shown.is_binary or (has_two_values and not shown.family.is_discrete):
        return not_assessed(say("checks.outliers.binary"))
    influence, verdict = _own_influence(fit, shown), found.outliers.verdict
    residuals = _by_row(fit, influence, "studentised") if influence else _raw_residuals(fit, shown)
    sizes = np.nan_to_num(np.abs(residuals))
    rows = found.outliers.rows if verdict != "ok" else np.array([sizes.argmax()])
    rows = rows[np.argsort(-sizes[rows])]
    figures = {"is_studentised": bool(influence), "residual": residuals[rows[0]]}
    chart, marks = partial(charts.quantiles, fit, shown), _residual_marks(influence)
    if verdict == "ok":
        is_elsewhere = found.influence.verdict != "ok" and rows[0] in found.influence.rows
        p = t_two_sided(sizes[rows[0]], influence.studentised_df) if influence else 1.0
        is_far = bool(p * len(shown) < OUTLYING_P or np.isin(rows, found.discordant).any())
        is_wide = not shown.family.estimates_dispersion and shown.dispersion > _WIDE
        text = say(
            "checks.outliers.largest",
            row=row_labels(fit.frame.index[rows]),
            is_elsewhere=is_elsewhere,
            is_far=is_far,
            is_wide=is_wide and rows[0] not in found.discordant,
            **figures,
        )
        return Finding("ok", text, "", chart, marks)
    is_masked = bool(influence) and len(rows) > 1 and sizes[rows[0]] < _UNREMARKABLE_T
    labels = {"rows": row_labels(fit.frame.index[_listed(rows)]), "n": len(rows)}
    text = say("checks.outliers.finding", is_masked=is_masked, **labels, **figures)
    if (shown.freedom[np.isin(shown.rows, rows)] == 0.5).any():
        text = Prose(text, " ", say("checks.outliers.paired", term=_longest(fit)))
    return Finding(verdict, text, "", chart, marks)


def influence(fit: Fit, shown: Regression, found: RowVerdicts) -> Finding:
    """Whether rows of high leverage move the fit."""
    if shown.rank == 0:
        return not_assessed(say("checks.influence.no_coefficients"))
    if not shown.knows_leverage and not shown.is_unshrunk:
        return not_assessed(say("checks.influence.no_leverage"))
    own, verdict = _own_influence(fit, shown), found.influence.verdict
    chart, marks = partial(charts.leverage, fit, shown), _leverage_marks(own)
    rows, distance, leverage = found.influence.rows, None, None
    if own:
        distances = np.nan_to_num(_by_row(fit, own, "cooks_distance"))
        rows = rows if verdict != "ok" else np.array([distances.argmax()])
        distance, leverage = distances[rows].max(), _by_row(fit, own, "leverage")[rows].max()
    if shown.levels is not None:
        # The fit's own Cook's distance is spread over the levels, and says nothing of the slopes.
        distance, marks = None, str(_level_marks(fit, shown))
        if verdict == "ok":
            facts = {"has_slopes": shown.n_judged > 0, "has_outliers": found.verdict != "ok"}
            return Finding("ok", say("checks.influence.slopes", **facts), "", chart, marks)
    labels = {"rows": row_labels(fit.frame.index[_listed(rows)]), "distance": distance}
    if verdict == "ok":
        is_outlier = found.outliers.verdict != "ok"
        is_small = distance is None or distance < _UNREMARKABLE_D
        facts = {"is_small": is_small, "has_outliers": is_outlier, "is_table": shown.is_table}
        return Finding("ok", say("checks.influence.largest", **facts, **labels), "", chart, marks)
    if found.influence.how == "disagree":
        text = say("checks.influence.finding", n=len(rows), **labels)
    else:
        is_alone = bool((np.isinf(shown.remainder) & (shown.freedom > 0)).any())
        text = say(
            "checks.influence.decisive", n=len(rows), leverage=leverage, is_alone=is_alone, **labels
        )
    return Finding(verdict, text, "", chart, marks)


def with_comparison(finding: Finding, fit: Fit, shown: Regression, found: RowVerdict) -> Finding:
    """What the rows do to the fit, and a remedy that compares or looks but never deletes."""
    rows = found.rows
    if has_least_squares(fit) and (marked := marking_column(fit, rows)):
        name, level = marked
        text = Prose(finding.text, " ", say("checks.outliers.marked", name=name, level=level))
        return replace(
            finding, text=text, remedy=remedies.with_factor(fit, name), kind=RemedyKind.TERMS
        )
    values = shown.y[np.isin(shown.rows, rows)]
    if len(rows) > 2 and np.ptp(values) == 0 and not shown.family.is_discrete:
        text = Prose(finding.text, " ", say("checks.outliers.same_value", value=values[0]))
        finding = replace(finding, text=text)
    remedy, names_rows = remedies.look_at(rows), True
    if has_least_squares(fit) and shown.without(rows).solution.rank == shown.solution.rank:
        remedy = remedies.with_and_without(fit, rows)
        is_idle = shown.is_vast and found.how == "stray"
        if not (fit.has_curves or shown.is_table or len(shown) < fit.frame.n_weighted or is_idle):
            shift, swayed = _shift(fit, rows)
            finding = replace(finding, text=Prose(finding.text, shift))
            finding = replace(finding, doubts=dict.fromkeys(swayed, "rows"))
        # A robust fit cannot find the majority in each of many small levels.
        is_plain = shown.family == GAUSSIAN and not fit.has_curves and shown.levels is None
        if is_plain and found.how != "decide":
            kept = ("weights", "offset", "contrasts")
            remedy, names_rows = remedies.as_model(fit, "rlm", kept, method="MM"), False
    is_felt = found.how == "disagree" or (found.how == "decide" and bool(finding.doubts))
    kind = RemedyKind.ROWS if is_felt else RemedyKind.OTHER
    return replace(finding, remedy=remedy, kind=kind, names_rows=names_rows)


def _shift(fit: LinearModel, rows: Ints) -> tuple[Prose, list[str]]:
    """What ``without_rows`` would do to the slopes, and the predictors whose slopes move."""
    try:
        after = fit.fitted_again(subset=np.delete(fit.frame.positions, rows))
    except IslrError:
        return Prose(), []
    before, design = fit.coef(), fit.design
    others = after.coef().reindex(before.index)
    moved = np.nan_to_num(np.abs(others - before).to_numpy() / fit.estimates.standard_errors)
    moved[((design.assign < 0) & (design.width > 1)) | folded_columns(design)] = 0
    if moved[most := int(moved.argmax())] < _NOTABLE_SHIFT:
        old, new = (None if has_family(each) else each.sigma() for each in (fit, after))
        return Prose(" ", say("checks.influence.no_shift", n=len(rows), before=old, after=new)), []
    figures = {"before": before.iloc[most], "after": others.iloc[most], "shift": moved[most]}
    text = say("checks.influence.shift", n=len(rows), name=before.index[most], **figures)
    terms = [design.terms.terms[k] for k in design.assign[moved >= _NOTABLE_SHIFT] if k >= 0]
    return Prose(" ", text), predictors_in(fit, [label for term in terms for label in term])


def _listed(rows: Ints) -> Ints:
    """A few rows in the order of the data, and many with the worst first."""
    return np.sort(rows) if len(rows) <= MOST_NAMED else rows


def _own_influence(fit: Fit, shown: Regression) -> Influence | None:
    """A table's own diagnostics are of whole rows, where the checks judge single cases."""
    return fit.influence if has_least_squares(fit) and not shown.is_table else None


def _by_row(fit: Fit, influence: Influence, measure: str) -> Floats:
    values = np.full(len(fit.frame), np.nan)
    values[influence.rows] = getattr(influence, measure)
    return values


def _raw_residuals(fit: Fit, shown: Regression) -> Floats:
    values = np.full(len(fit.frame), np.nan)
    values[shown.rows] = shown.y - shown.mean
    return values


def _residual_marks(influence: Influence | None) -> str:
    if influence is None:
        return ""
    beyond = int((np.abs(influence.studentised) > 3).sum())
    expected = len(influence.index) * float(t_two_sided(3.0, influence.studentised_df))
    return str(say("checks.outliers.marks", n=beyond, expected=expected))


def _longest(fit: Fit) -> str:
    return long_factors(fit.design)[0].label


def _level_marks(fit: Fit, shown: Regression) -> Prose:
    n_alone = int((shown.freedom == 0).sum())
    return say("checks.influence.level_marks", term=_longest(fit), n_alone=n_alone)


def _leverage_marks(influence: Influence | None) -> str:
    if influence is None:
        return ""
    n, p = len(influence.index), influence.rank
    mark, expected = 3 * p / n, None
    if p > 1 and mark < 1:
        # With normal predictors, (n h - 1) / (n - 1) has a beta distribution.
        expected = round(n * float(betaincc((p - 1) / 2, (n - p) / 2, (n * mark - 1) / (n - 1))), 2)
    beyond = int((influence.leverage > mark).sum())
    return str(say("checks.influence.marks", n=beyond, average=p / n, expected=expected))
