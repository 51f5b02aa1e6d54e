"""What is wrong with a Cox model, as numbers. One fault should get one verdict.

Curves are sought without the rows that contradict the rest. Changes with time are sought both in
the model as it stands, and without those rows and with the curves fitted.
"""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import scipy

from islr_py.arrays import Floats, Ints
from islr_py.assess.checks.finding import CAUTION_P, Sizes, at_most_caution, predictors_in, severity
from islr_py.data.vectors import Numeric
from islr_py.formula.design import FactorCoding
from islr_py.formula.syntax import Symbol
from islr_py.models.coxph.checks.working import WorkingCox
from islr_py.models.coxph.fit import CoxFit
from islr_py.models.coxph.zph import transformed_times
from islr_py.numerics.distributions import chi_squared_upper
from islr_py.results.document import Grade

# On the log hazard: the change in a ratio from early to late, and the SD of a missing curve.
_DRIFTS, _BENDS = Sizes(np.log(1.25), np.log(1.5)), Sizes(0.08, 0.15)
# In standard errors.
_SHIFTS, _SUSPECT = Sizes(1, 2), 0.25
_MOST_SUSPECTS, _MOST_CURVES, _FEWEST_VALUES = 4, 3, 5
# A spline must beat the log by this much in 2 log L: AIC's price for two more columns, and a bit.
_SPLINE_PRICE = 6
USUAL_EVENTS = 10
# Interactions are sought among this many terms. Only a very clear one is a problem.
_MOST_CROSSED, _CROSSED_P = 6, 0.0005
_NO_ROWS = np.empty(0, dtype=np.intp)


class Drift(NamedTuple):
    """The test that a term's coefficients change with time."""

    verdict: Grade
    p: float
    is_small: bool


class MissedCurve(NamedTuple):
    """The test of a curve in a term, and what to write in its place."""

    verdict: Grade
    p: float
    term: str
    better: str


class MissedInteraction(NamedTuple):
    """The clearest of ``n_tried`` interactions between two terms."""

    verdict: Grade
    p: float
    pair: tuple[str, str]
    n_tried: int


class Sway(NamedTuple):
    """Without these ``rows``, an estimate of this ``term`` moves by ``shift`` standard errors."""

    verdict: Grade
    rows: Ints
    term: str
    shift: float
    is_contrary: bool


@dataclass(frozen=True, eq=False)
class CoxDiagnosis:
    """``bends`` is None if no term could bend. What is ``left`` survives the other repairs."""

    bends: list[MissedCurve] | None
    interaction: MissedInteraction | None
    drifts: dict[str, Drift]
    drifts_left: dict[str, Drift]
    sway: Sway
    sway_left: Sway

    def drift_in(self, term: str) -> Grade:
        """The verdict on a term's change with time that holds before and after the repairs."""
        both = (
            drifts[term].verdict for drifts in (self.drifts, self.drifts_left) if term in drifts
        )
        return min(both, key=severity, default="ok")


_KNOWN = WeakKeyDictionary[CoxFit, CoxDiagnosis]()


def diagnosis_of(fit: CoxFit) -> CoxDiagnosis:
    """Three checks share it, so it is worked out once."""
    if fit not in _KNOWN:
        model, numbers = WorkingCox.of(fit), plain_numbers(fit)
        numbers = {term: x for term, x in numbers.items() if term in model.terms}
        sway = _sway(fit, model)
        trimmed = model.without(sway.rows if sway.is_contrary else _NO_ROWS)
        bends, repaired = _bends(fit, trimmed, numbers)
        drifts = _drifts(model)
        left = drifts if repaired is model else _drifts(repaired)
        if len(bends) == 1 and (drift := drifts.get(term := bends[0].term)):
            # A ratio that fades can pass for a curve, which then hides some of the fading.
            is_clearer = drift.verdict == "problem" and drift.p < bends[0].p
            left = _drifts(trimmed) if is_clearer and left[term].verdict != "ok" else left
        sway_left = sway
        if bends and sway.verdict != "ok":
            sway_left = _sway(fit, replace(repaired, likelihood=model.likelihood))
        pair = None if bends else _interaction(fit, trimmed)
        _KNOWN[fit] = CoxDiagnosis(bends if numbers else None, pair, drifts, left, sway, sway_left)
    return _KNOWN[fit]


def plain_numbers(fit: CoxFit) -> dict[str, Floats]:
    """The terms that are one column of numbers, where no other such term reads the same data."""
    design, found = fit.design, {}
    nodes = design.terms.variables
    reads = [name for node in nodes.values() for name in design.sources_of(node)]
    for label in nodes.keys() & set(design.terms.labels):
        column, names = fit.frame.variables[label], design.sources_of(nodes[label])
        is_alone = len(names) == 1 and reads.count(names[0]) == 1
        if is_alone and isinstance(column, Numeric) and column.values.size == len(fit.frame):
            found[label] = column.values.ravel()
    return {k: found[k] for k in nodes if len(np.unique(found.get(k, []))) >= _FEWEST_VALUES}


def _drifts(model: WorkingCox) -> dict[str, Drift]:
    own, found = model.likelihood, {}
    if not np.ptp(own.observed[own.sets.events, 1]):
        return {}
    g, terms = transformed_times(own, "km"), np.array(model.terms)
    for term in (labels := [label for label in dict.fromkeys(model.terms) if label]):
        x = model.x[:, terms == term]
        p, step = model.score_test(x, g - g.mean())
        moves = x @ step
        is_levels = len(np.unique(moves[:1000])) <= x.shape[1] + 1
        size = (np.ptp(moves) if is_levels else 2 * moves.std()) * 2 * g.std()
        found[term] = Drift(_DRIFTS.grade(p * len(labels), size), p, size < _DRIFTS.caution)
    if found and all(drift.verdict == "ok" for drift in found.values()):
        # A clear global test has already allowed for the number of terms.
        first = found[term := min(found, key=lambda k: found[k].p)]
        is_suspect = first.p < CAUTION_P and not first.is_small
        if is_suspect and model.score_test(model.x[:, terms != ""], g - g.mean())[0] < CAUTION_P:
            found[term] = first._replace(verdict="caution")
    return found


def _bends(
    fit: CoxFit, model: WorkingCox, numbers: dict[str, Floats]
) -> tuple[list[MissedCurve], WorkingCox]:
    """The clearest curve, then the clearest once that is fitted; and the model with them all."""
    splines, found = {term: _spline(x) for term, x in numbers.items()}, list[MissedCurve]()
    while splines and len(found) < _MOST_CURVES:
        p, term = min((model.score_test(z)[0], term) for term, z in splines.items())
        if not p * len(numbers) < CAUTION_P:
            break
        x, curved = numbers[term], model.plus(splines.pop(term))
        p, cautious_p, size = _confirmed(p, curved, model)
        own = model.likelihood
        if (verdict := _BENDS.grade(cautious_p * len(numbers), size)) == "ok":
            break
        node = fit.design.terms.variables[term]
        better, price = f"ns({term}, 3)", _SPLINE_PRICE * own.weights[own.weights > 0].mean()
        if isinstance(node, Symbol) and x.min() >= 0:
            logged = model.plus(np.log(x + (x.min() == 0))[:, None], term, instead_of=term)
            gain, is_dear = logged.gain_over(model), fit.nevent < USUAL_EVENTS * len(curved.terms)
            if curved.gain_over(logged) < min(price, gain) or (is_dear and gain > price / 2):
                better, curved = f"log({term}{' + 1' * int(x.min() == 0)})", logged
        found.append(MissedCurve(verdict, p, term, better))
        model = curved
    return sorted(found, key=lambda bend: -severity(bend.verdict)), model


def _interaction(fit: CoxFit, model: WorkingCox) -> MissedInteraction | None:
    """Among the first factors and straight lines, in pairs whose columns the events could bear."""
    design, labels = fit.design, np.array(model.terms)
    terms = dict(zip(design.terms.labels, design.terms.terms, strict=True))
    reads = {k: {*predictors_in(fit, term)} for k, term in terms.items()}
    factors = [k for k, coding in design.codings.items() if isinstance(coding, FactorCoding)]
    plain = [k for k in terms if len(terms[k]) == 1 and k in model.terms]
    plain = [k for k in plain if k in factors or model.terms.count(k) == 1][:_MOST_CROSSED]
    columns = {k: (x := model.x[:, labels == k]) - x.mean(axis=0) for k in plain}

    def products(a: str, b: str) -> Floats:
        return np.hstack([column[:, None] * columns[b] for column in columns[a].T])

    tests = [
        (model.score_test(products(a, b))[0], (a, b))
        for a, b in combinations(plain, 2)
        if not any(reads[a] | reads[b] <= own for own in reads.values())
        if USUAL_EVENTS * (fit.rank + columns[a].shape[1] * columns[b].shape[1]) <= fit.nevent
    ]
    if not tests:
        return None
    p, pair = min(tests)
    p, cautious_p, size = _confirmed(p, model.plus(products(*pair)), model)
    verdict = _BENDS.grade(cautious_p * len(tests), size)
    verdict = verdict if cautious_p * len(tests) < _CROSSED_P else at_most_caution(verdict)
    return MissedInteraction(verdict, p, pair, len(tests))


def _confirmed(score_p: float, larger: WorkingCox, model: WorkingCox) -> tuple[float, float, float]:
    """The p-value to state, the one to judge by, and the SD of what is added to the log hazard.

    A score test overstates what a few far values show, so without clusters the likelihood ratio
    must agree. That is the one stated, since ``anova`` gives it.
    """
    gain, df = larger.gain_over(model), len(larger.solution.kept) - len(model.solution.kept)
    p = float(chi_squared_upper(gain, max(df, 1))) if model.clusters is None else score_p
    return p, max(p, score_p), float(np.sqrt(gain / model.likelihood.shares.sum()))


def _spline(x: Floats) -> Floats:
    """With x itself, these columns span ``ns(x, 3)``."""
    knots = np.unique(np.quantile(x, np.linspace(0, 1, 4)))
    if len(knots) < 4:
        knots = np.quantile(np.unique(x), np.linspace(0, 1, 4))
    return np.asarray(scipy.interpolate.CubicSpline(knots, np.eye(4)[:, 1:3], bc_type="natural")(x))


def _sway(fit: CoxFit, model: WorkingCox) -> Sway:
    """A row contradicts the rest if a coefficient to itself is significant among all the rows."""
    own, weights = model.solution, model.likelihood.weights
    errors = np.sqrt(np.diag(own.covariance))
    moves = model.point.scores(model.centred) * weights[:, None] @ own.covariance
    if model.clusters is not None:
        totals = np.array([np.bincount(model.clusters, column) for column in moves.T])
        errors = np.linalg.norm(totals, axis=1)
    sizes = np.abs(moves / errors).max(axis=1)
    suspects = np.argsort(-sizes)[: min(_MOST_SUSPECTS, fit.nevent // 10)]
    rows, p = suspects[:1], np.ones(1)
    if len(suspects := suspects[sizes[suspects] > _SUSPECT]):
        # A sampling weight does not make one row into many.
        counted = model if model.clusters is None else model.weighted(np.sign(weights))
        marks = 1.0 * (np.arange(len(weights))[:, None] == suspects)
        every = counted.plus(marks)
        gains = [every.gain_over(counted.plus(np.delete(marks, k, 1))) for k in range(len(marks.T))]
        p = chi_squared_upper(np.array(gains), 1) * len(weights)
        rows = suspects[p < CAUTION_P] if p.min() < CAUTION_P else rows
    after = model.without(rows).solution
    shifts = np.zeros(len(errors))
    # The loss of a level's only event leaves no estimate to compare with.
    if np.array_equal(after.kept, own.kept):
        shifts = np.where(after.unbounded, 0, np.abs(after.values - own.values) / errors)
    verdict = _SHIFTS.grade(p.min(), shift := float(shifts.max()))
    is_contrary = verdict != "ok"
    if not is_contrary and shift >= _SHIFTS.caution and weights[rows[0]] <= 2 * weights.mean():
        verdict = "caution"
    return Sway(verdict, rows, model.terms[own.kept[shifts.argmax()]], shift, is_contrary)
