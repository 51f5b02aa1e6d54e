"""The non-linearity check: the strongest pattern in the mean, if no other defect explains it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from islr_py.arrays import Floats
from islr_py.assess.checks import charts, curvature, remedies
from islr_py.assess.checks.candidate_terms import formula_remedy
from islr_py.assess.checks.collinearity import is_crowded
from islr_py.assess.checks.correlated_errors import Sequencing
from islr_py.assess.checks.curvature import CurveSearch, Gain, criterion
from islr_py.assess.checks.finding import Finding, at_most_caution, not_assessed, reassurance
from islr_py.assess.checks.masked_outliers import GROSS_T, discordant_rows
from islr_py.assess.checks.nonconstant_variance import evened, variance_pattern
from islr_py.assess.checks.working_regression import GAUSSIAN, Regression
from islr_py.core.fit import Fit
from islr_py.errors import DataError
from islr_py.formula.syntax import Symbol as ColumnName
from islr_py.inference.capabilities import has_family, has_least_squares
from islr_py.numerics.distributions import f_upper
from islr_py.numerics.links import LINKS
from islr_py.results.document import Grade, Prose
from islr_py.results.wording import say

_ROBUST_PROBLEM_P, _ROBUST_CAUTION_P = 0.05, 0.1
_TESTS_CONFIRMED = 3


@dataclass(frozen=True, eq=False)
class Straightened:
    """The finding, and the model for the later checks: with the missing terms, if any."""

    finding: Finding
    model: Regression
    search: CurveSearch


def nonlinearity(
    fit: Fit, model: Regression, sequencing: Sequencing, more_flexible: Callable[[Fit], str] | None
) -> Straightened:
    """Test for curves and interactions, without the rows that a few gross errors would explain.

    ``more_flexible`` writes the remedy for a model that takes no further terms.
    """
    given = model
    if not model.knows_leverage and more_flexible is None and not is_crowded(fit):
        # Such a model may shrink its slopes, and what that leaves behind is no curve.
        model = model.with_columns(fit.frame.predictor_matrix[model.rows])
    sample = model.take(model.searched)
    trimmed = sample.without(discordant_rows(sample).rows)
    search = CurveSearch.of(fit.frame, trimmed, with_products=more_flexible is None)
    gains = [] if trimmed.is_exact else search.gains(trimmed)
    if not any(gain.shape.subject for gain in gains):
        return Straightened(not_assessed(say("checks.nonlinearity.untestable")), given, search)
    verdict: Grade = "ok"
    gain, shapes = gains[0], [next(gain.shape for gain in gains if gain.shape.subject)]
    remedy = None
    if suspected := curvature.flagged(trimmed, gains):
        shapes = search.repair(trimmed) or shapes
        # Choose again if the curve had made sound rows look extreme, or had hidden gross errors.
        odd = discordant_rows(search.applied(sample, shapes))
        clean, is_masked = sample.without(odd.rows), np.isin(odd.rows, trimmed.rows)
        if not np.isin(clean.rows, trimmed.rows).all() or (abs(odd.t[is_masked]) >= GROSS_T).any():
            shapes = search.repair(clean) or shapes
        repaired = search.applied(trimmed, shapes)
        even = repaired if repaired.is_exact else evened(fit.frame, repaired)
        null = trimmed
        if even is not repaired:
            scale = {name: getattr(even, name) for name in ("weights", "precisions", "family")}
            null = replace(null, **scale)
        serial = sequencing if sequencing.is_correlated(even) else None
        judged = [_confirmed(g, trimmed, null, serial) for g in suspected[:_TESTS_CONFIRMED]]
        verdict, gain = max(judged, key=lambda pair: ["ok", "caution", "problem"].index(pair[0]))
        if verdict != "ok":
            to_beat = criterion(search.applied(clean, shapes), shapes, clean)
            remedy = _rescaling(fit, search, clean, to_beat)
    if more_flexible is not None:
        remedy = more_flexible(fit)
    text = _text(verdict, gain, trimmed, len(model) - len(sample))
    chart = partial(charts.curvature, fit, model, gain.shape.subject)
    remedy = remedy or formula_remedy(fit, shapes)
    straight = given if verdict == "ok" else search.applied(model, shapes)
    return Straightened(Finding(verdict, text, remedy, chart), straight, search)


def logged(fit: Fit, search: CurveSearch, model: Regression) -> tuple[str, Regression] | None:
    """The remedy and the model of log(y), if its mean is straight and its variance even."""
    response = fit.design.terms.formula.response
    is_open = has_least_squares(fit) and not has_family(fit) and isinstance(response, ColumnName)
    if not is_open or fit.frame.offset is not None or fit.observed(fit.frame).min() <= 0:
        return None
    transformed = replace(model, y=np.log(model.y))
    sample = transformed.take(transformed.searched)
    pattern = variance_pattern(fit.frame, sample)
    if not search.is_straight(sample) or (pattern is not None and pattern.verdict != "ok"):
        return None
    return remedies.updated("log(.) ~ ."), transformed


def _confirmed(
    gain: Gain, model: Regression, null: Regression, serial: Sequencing | None
) -> tuple[Grade, Gain]:
    """The test again, by refitting, allowing for uneven variance and correlated errors.

    ``null`` is the model with its variance evened out, and ``serial`` is given if the errors are
    correlated. Both come from the repaired model, in which the curve cannot pass for either.
    """
    columns = gain.shape.columns(null.rows)
    curved = null.with_columns(columns)
    drop = null.deviance - curved.deviance
    p = max(gain.p, curvature.p_value(null, drop, gain.df, curved.dispersion))
    if serial and not curved.is_exact:
        before, after = serial.innovations(null), serial.innovations(curved)
        p = max(p, curvature.p_value(null, max(before - after, 0), gain.df, after / curved.df))
    gain = replace(gain, p=p, share=drop / null.deviance if null is model else gain.share)
    verdict = curvature.sizes_for(model).grade(gain.adjusted_p, gain.share)
    robust_p = 0.0 if model.is_binary or curved.is_exact else _robust_p(null, curved, columns)
    if not robust_p < _ROBUST_CAUTION_P:
        return "ok", replace(gain, p=robust_p)
    return verdict if robust_p < _ROBUST_PROBLEM_P else at_most_caution(verdict), gain


def _robust_p(null: Regression, curved: Regression, columns: Floats) -> float:
    """The test of the added columns with the HC3 covariance."""
    directions = curvature.new_directions(null, columns)
    if directions.shape[1] == 0:
        return 1.0
    estimates = null.scores @ directions
    spread = directions * (curved.scores / curved.remainder)[:, None]
    statistic = estimates @ np.linalg.pinv(spread.T @ spread, hermitian=True) @ estimates
    return float(f_upper(statistic / len(estimates), len(estimates), curved.df))


def _rescaling(fit: Fit, search: CurveSearch, model: Regression, to_beat: float) -> str | None:
    """A log response or another link, if that clears the tests and has the better BIC."""
    if found := logged(fit, search, model):
        remedy, transformed = found
        jacobian = 2 * float(transformed.y.sum())
        return remedy if criterion(transformed, [], transformed) + jacobian < to_beat else None
    for remedy, relinked in _other_links(fit, model):
        try:
            if criterion(relinked, [], model) < to_beat and search.is_straight(relinked):
                return remedy
        except DataError:
            continue
    return None


def _other_links(fit: Fit, model: Regression) -> Iterator[tuple[str, Regression]]:
    if not has_family(fit) or fit.has_curves or fit.frame.offset is not None:
        return
    family = fit.family
    restated = {"family": family.name} if remedies.takes(fit, "family") else {}
    for name in family.links[:3]:
        if name != family.link.name and not remedies.tied_to_columns(fit):
            relinked = replace(model, family=replace(family, link=LINKS[name]), start=None)
            yield remedies.updated(None, **restated, link=name), relinked


def _text(verdict: Grade, gain: Gain, model: Regression, n_unsearched: int) -> Prose:
    text = say(
        "checks.nonlinearity.finding",
        is_ok=verdict == "ok",
        variables=gain.shape.subject,
        share=min(max(gain.share, 0), 1),
        is_least_squares=model.family == GAUSSIAN,
        p=gain.adjusted_p,
        n_sampled=len(model) if n_unsearched else 0,
    )
    return Prose(reassurance(verdict, len(model), say("checks.nonlinearity.reassurance")), text)
