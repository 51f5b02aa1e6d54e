"""The non-linearity check: the strongest pattern in the mean, if no other defect explains it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints
from islr_py.assess.checks import charts, curvature, remedies
from islr_py.assess.checks.candidate_terms import CONSTANT, TermShape, changed_terms
from islr_py.assess.checks.correlated_errors import Sequencing
from islr_py.assess.checks.curvature import CurveSearch, Gain
from islr_py.assess.checks.finding import (
    CAUTION_P,
    PROBLEM_P,
    SMALL_SAMPLE,
    Doubt,
    Finding,
    RemedyKind,
    at_most_caution,
    named,
    predictors_in,
    severity,
)
from islr_py.assess.checks.masked_outliers import GROSS_T, NO_ROWS, discordant_rows
from islr_py.assess.checks.nonconstant_variance import evened
from islr_py.assess.checks.working_regression import GAUSSIAN, Regression
from islr_py.core.fit import Fit
from islr_py.errors import IslrError
from islr_py.formula.frame import ModelFrame
from islr_py.inference.capabilities import has_least_squares
from islr_py.numerics.distributions import chi_squared_upper, f_upper
from islr_py.results.document import Grade, Prose
from islr_py.results.wording import say

_ROBUST_PROBLEM_P, _ROBUST_CAUTION_P = 0.05, 0.1
_CLUSTERED_CAUTION_P = 0.005
_TESTS_CONFIRMED = 3
_FEW_COLUMNS = 6
_LARGE_BEND = 0.1
# Terms explain a group of rows if they leave little more variance than the group's removal does.
_AS_TIGHT = 1.3


@dataclass(frozen=True, eq=False)
class Bend:
    """The clearest ``gain``, and the ``shapes`` that would repair the mean.

    ``model`` has them if the verdict is not "ok". ``group`` holds any bad rows that they would not
    explain. The search used the ``clean`` rows. A large gain may be only the ``drift_of`` a
    panel's levels.
    """

    verdict: Grade
    gain: Gain
    shapes: Sequence[TermShape]
    model: Regression
    clean: Regression
    group: Ints
    search: CurveSearch
    drift_of: str | None = None

    def sentence(self) -> Prose:
        """What the model misses."""
        shape = self.shapes[0] if self.shapes else self.gain.shape
        if shape is CONSTANT:
            return say("checks.nonlinearity.no_intercept")
        return say("checks.nonlinearity.finding", variables=self._columns_of(shape.subject))

    def _columns_of(self, subject: Sequence[str]) -> list[str]:
        """``age`` for ``ns(age, 5)``."""
        design = self.search.frame.design
        nodes = design.terms.variables
        sources = (design.sources_of(nodes[label]) if label in nodes else [] for label in subject)
        return [s[0] if len(s) == 1 else label for label, s in zip(subject, sources, strict=True)]


def missing_terms(
    frame: ModelFrame, model: Regression, sequencing: Sequencing, group: Ints, takes_terms: bool
) -> Bend | None:
    """Test for curves and interactions without the discordant rows. None if there are none to try.

    A ``group`` of rows is left out as well, unless the rest curve or terms would explain it.
    """
    given, has_room = model, frame.design.width < len(model) / 3
    with_products = takes_terms and (model.knows_leverage or has_room)
    if not model.knows_leverage and with_products:
        # Such a model may shrink its slopes, and what that leaves behind is no curve.
        model = model.with_columns(frame.predictor_matrix[model.rows])
    sample = model.as_searched
    trimmed = sample.without(discordant_rows(sample).rows)
    search = CurveSearch.of(frame, trimmed, sequencing.follows_time, with_products)
    constant = None if trimmed.is_exact or not takes_terms else curvature.constant_gain(trimmed)
    if constant and (grade := curvature.sizes_for(model).grade(constant.p, constant.share)) != "ok":
        raised = search.applied(model, [CONSTANT])
        return Bend(grade, constant, [CONSTANT], raised, trimmed, group, search)
    if np.isin(group, trimmed.rows).any():
        if _is_explained(search, trimmed, group):
            group = NO_ROWS
        else:
            sample, trimmed = sample.without(group), trimmed.without(group)
    gains = [] if trimmed.is_exact else search.gains(trimmed)
    if not any(gain.shape.subject for gain in gains):
        return None
    gain = next(gain for gain in gains if gain.shape.subject)
    if "problem" not in curvature.grades(trimmed, gains) and (
        bend := _bend_to_far_rows(search, sample, trimmed, gains)
    ):
        curved = search.applied(model, [bend.shape])
        return Bend("problem", bend, [bend.shape], curved, sample, group, search)
    if not (suspected := curvature.flagged(trimmed, gains)):
        return Bend("ok", gain, [gain.shape], given, trimmed, group, search)
    shapes = search.repair(trimmed)
    # Choose again if the curve had made sound rows look extreme, or had hidden gross errors.
    odd = discordant_rows(search.applied(sample, shapes))
    clean, is_masked = sample.without(odd.rows), np.isin(odd.rows, trimmed.rows)
    if not np.isin(clean.rows, trimmed.rows).all() or (abs(odd.t[is_masked]) >= GROSS_T).any():
        shapes = search.repair(clean) or shapes
    repaired = search.applied(trimmed, shapes)
    even = repaired if repaired.is_exact else evened(frame, repaired)
    null = trimmed
    if even is not repaired:
        scale = {name: getattr(even, name) for name in ("weights", "precisions", "family")}
        null = replace(null, **scale)
    serial = sequencing if sequencing.is_correlated(even) else None
    judged = [_confirmed(g, trimmed, null, serial) for g in suspected[:_TESTS_CONFIRMED]]
    verdict, confirmed = max(judged, key=lambda pair: severity(pair[0]))
    # A wiggle that no plain term would capture is not worth a caution.
    is_slight = 1 - repaired.deviance / trimmed.deviance < curvature.sizes_for(model).caution / 2
    if verdict == "ok" or (verdict == "caution" and is_slight):
        is_large = gain.share >= curvature.sizes_for(model).problem
        drift_of = serial.within if serial and is_large else None
        return Bend("ok", gain, [gain.shape], given, trimmed, group, search, drift_of)
    group = group if 2 * np.isin(group, clean.rows).sum() < len(group) else NO_ROWS
    return Bend(verdict, confirmed, shapes, search.applied(model, shapes), clean, group, search)


def _bend_to_far_rows(
    search: CurveSearch, sample: Regression, trimmed: Regression, gains: Sequence[Gain]
) -> Gain | None:
    """A quadratic at which the other rows only hint, but which predicts the discordant ones."""
    hints = (g for g in gains if g.df == len(g.shape.subject) == 1 and g.p < PROBLEM_P)
    for hint in hints if len(trimmed) < len(sample) else ():
        curved = search.applied(sample, [hint.shape])
        gain, rest = (
            curvature.score_test(sample, hint.shape),
            curved.without(np.setdiff1d(sample.rows, trimmed.rows)),
        )
        extra = (curved.deviance - rest.deviance) / rest.dispersion
        if (
            gain
            and gain.share >= _LARGE_BEND
            and chi_squared_upper(extra, len(curved) - len(rest)) > CAUTION_P
        ):
            return gain
    return None


def _is_explained(search: CurveSearch, model: Regression, group: Ints) -> bool:
    """Weigh "a few rows" against "a curve". A curve across a gap in the predictors is a guess."""
    rest = model.without(group)
    if rest.is_exact:
        return False
    if any(verdict == "problem" for verdict in curvature.grades(rest, search.gains(rest))):
        return True
    at = np.flatnonzero(np.isin(model.rows, group))
    distances = rest.solution.row_variances(model.x[at]) * model.weights[at]
    if np.median(distances) > 3 * rest.leverage.max():
        return False
    repaired = search.applied(model, search.repair(model)[:1])
    return repaired.dispersion < _AS_TIGHT * rest.dispersion


def _confirmed(
    gain: Gain, model: Regression, null: Regression, serial: Sequencing | None
) -> tuple[Grade, Gain]:
    """The test again, by refitting, allowing for uneven variance and correlated errors.

    ``null`` is the model with its variance evened out, and ``serial`` is given if the errors are
    correlated. Both come from the repaired model, in which the curve cannot pass for either.
    """
    columns = gain.shape.columns(null.rows)
    curved, directions = null.with_columns(columns), curvature.new_directions(null, columns)
    drop = null.deviance - curved.deviance
    p = max(gain.p, curvature.p_value(null, drop, gain.df, curved.dispersion))
    share = drop / null.deviance if null is model else gain.share
    if serial and (worth := serial.worth_to_terms(curved, directions)):
        p = max(p, curvature.p_value(null, drop * worth, gain.df, curved.dispersion))
    elif serial and not curved.is_exact:
        # Without the weights, which were estimated as if the errors were independent.
        plain = curved if null is model else model.with_columns(columns)
        before, after = serial.innovations(model), serial.innovations(plain)
        p = max(p, curvature.p_value(null, max(before - after, 0), gain.df, after / curved.df))
        share = min(share, 1 - after / before)
    gain = replace(gain, p=p, share=share)
    verdict = curvature.sizes_for(model).grade(gain.adjusted_p, gain.share)
    if serial and serial.units is not None and not curved.is_exact:
        clustered_p = _clustered_p(null, directions, serial.units[null.rows])
        if clustered_p >= _CLUSTERED_CAUTION_P:
            return "ok", gain
        is_clear = clustered_p * gain.multiplicity < CAUTION_P
        verdict = verdict if is_clear else at_most_caution(verdict)
    robust_p = 0.0 if model.is_binary or curved.is_exact else _robust_p(null, curved, directions)
    if not robust_p < _ROBUST_CAUTION_P:
        return "ok", gain
    return verdict if robust_p < _ROBUST_PROBLEM_P else at_most_caution(verdict), gain


def _robust_p(null: Regression, curved: Regression, directions: Floats) -> float:
    """The test of the added columns with the HC3 covariance."""
    if directions.shape[1] == 0:
        return 1.0
    estimates = null.scores @ directions
    spread = directions * (curved.scores / curved.remainder)[:, None]
    statistic = estimates @ np.linalg.pinv(spread.T @ spread, hermitian=True) @ estimates
    return float(f_upper(statistic / len(estimates), len(estimates), curved.df))


def _clustered_p(null: Regression, directions: Floats, units: Ints) -> float:
    """Hotelling's test that the units' scores for the added columns have mean zero.

    Units that drift each its own way would otherwise pass for a curve in any predictor that drifts.
    """
    sums = pd.DataFrame(directions * null.scores[:, None]).groupby(units).sum().to_numpy()
    n_units, q = sums.shape
    if not 0 < q < n_units:
        return 1.0
    explained = float(sums.sum(axis=0) @ np.linalg.lstsq(sums, np.ones(n_units))[0])
    ratio = explained / q / max((n_units - explained) / (n_units - q), 1e-300)
    return float(f_upper(ratio, q, n_units - q))


def nonlinearity(fit: Fit, shown: Regression, curve: Bend, remedy: str | None) -> Finding:
    """What is said of the curve. ``remedy`` is given for a model that takes no further terms."""
    chart = partial(charts.curvature, fit, shown, curve.gain.shape.subject)
    if curve.drift_of:
        return Finding("ok", say("checks.nonlinearity.drift", name=curve.drift_of), "", chart)
    is_ok, n = curve.verdict == "ok", len(shown)
    is_large = curve.gain.share >= 2 * curvature.sizes_for(shown).problem
    removed, added = changed_terms(fit.design.terms, curve.shapes)
    terms = named([":".join(term) for term in added if term != CONSTANT.term], 3)
    if added and CONSTANT.term not in added and curvature.constant_gain(curve.clean):
        added.append(CONSTANT.term)  # poly() and ns() are centred, and so need an intercept.
    change = remedies.formula_change(removed, added)
    is_stated = remedy is None and curve.shapes and (is_large or not is_ok)
    facts = {
        "terms": terms if added != [CONSTANT.term] else None,
        "adds_intercept": CONSTANT.term in added,
        "share": _share_removed(fit, change) if is_stated else None,
        "is_least_squares": shown.family == GAUSSIAN,
    }
    if is_ok:
        is_trimmed = len(curve.clean) < len(shown.searched)
        rows = {"n": n, "is_few": n < SMALL_SAMPLE, "is_trimmed": is_trimmed}
        return Finding("ok", say("checks.nonlinearity.ok", **rows, **facts), "", chart)
    text = curve.sentence()
    if facts["share"] is not None:
        text = Prose(text, " ", say("checks.nonlinearity.gain", **facts))
    if remedy is None:
        remedy = remedies.with_terms(fit, removed, added) if curve.shapes else ""
    # A caution is advised only for a few columns, and a gain that is not slight.
    is_felt = shown.is_binary or curve.gain.share >= curvature.sizes_for(shown).problem / 2
    is_few = curve.model.rank - shown.rank <= _FEW_COLUMNS
    is_worthwhile = curve.verdict == "problem" or (is_felt and is_few)
    kind = RemedyKind.TERMS if is_worthwhile else RemedyKind.OTHER
    doubts: dict[str, Doubt] = {
        name: "interaction" if shape.subject[1:] else "curve"
        for shape in reversed(curve.shapes)
        for name in predictors_in(fit, shape.subject)
    }
    if curve.gain.shape is CONSTANT:
        doubts = dict.fromkeys(fit.design.predictors, "intercept")
    return Finding(curve.verdict, text, remedy, chart, kind=kind, doubts=doubts)


def _share_removed(fit: Fit, change: str) -> float | None:
    """1 - deviance(new) / deviance(fit), if the two can be compared and the refit is cheap."""
    if not has_least_squares(fit) or fit.has_curves or remedies.tied_to_columns(fit):
        return None
    try:
        new = fit.fitted_again(change)
    except IslrError:
        return None
    is_alike = getattr(new, "family", None) == getattr(fit, "family", None)
    share = 1 - new.deviance() / fit.deviance()
    return share if is_alike and new.nobs() == fit.nobs() and share > 0 else None
