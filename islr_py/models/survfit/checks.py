"""Whether curves rest on enough rows, and whether the log-rank test suits them."""

from collections.abc import Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np

from islr_py.assess.checks import remedies
from islr_py.assess.checks.finding import Finding, RemedyKind, named, not_assessed
from islr_py.models.survfit.fit import KaplanMeier
from islr_py.models.survfit.groups import GroupedTimes, OfGroups
from islr_py.models.survfit.survdiff import LogRankTest
from islr_py.numerics.distributions import t_multiplier
from islr_py.numerics.kaplan_meier import Curve
from islr_py.results.document import Grade, Prose
from islr_py.results.wording import say

FEW_AT_RISK = 10
_LARGE_FALL = 0.25
_FEWEST_EXPECTED = 5
_MOST_COMPARED = 12
# In standard errors: two curves that are never further apart than this only wobble.
_WOBBLE = 1.0
_FEWEST_COMPARED, _LEAST_GAP = 5, 0.05


class Crossing(NamedTuple):
    """``first`` is higher at ``early`` and ``second`` at ``late``, by at least ``z`` errors."""

    z: float
    first: str
    second: str
    early: float
    late: float


def censoring(_: OfGroups) -> Finding:
    """The assumption that matters most, and that no data can test."""
    return not_assessed(say("survfit.censoring.finding"))


def headcounts(rows: GroupedTimes) -> dict[str, Curve]:
    """The curves, counting cases: a sampling weight does not make one row into many."""
    frame = rows.training.frame
    counts = rows.response.frequencies(frame)
    return rows.curves(np.sign(frame.weights_or_ones) if counts is None else frame.weights)


def few_at_risk(fit: KaplanMeier) -> Finding:
    """How much of a curve's fall happens while few are at risk."""
    falls = {}
    for (label, curve), heads in zip(
        fit._curves.items(), headcounts(fit._rows).values(), strict=True
    ):
        falls[label] = float(-np.diff(curve.surv, prepend=1) @ (heads.n_risk < FEW_AT_RISK))
        # With late entry, an early event can end a curve before most of its rows have joined.
        if curve.n_risk[1:] @ (curve.surv[:-1] == 0):
            text = say(
                "survfit.few_at_risk.cut_short", label=label, at=curve.time[curve.surv.argmin()]
            )
            return Finding("problem", text)
    worst = max(falls, key=falls.__getitem__)
    verdict: Grade = "caution" if falls[worst] >= _LARGE_FALL else "ok"
    figures = {"label": worst, "points": round(100 * falls[worst]), "few": FEW_AT_RISK}
    text = say("survfit.few_at_risk.finding", **figures)
    return _for_measurements(fit, text) or Finding(verdict, text, "summary(fit)")


def few_events(test: LogRankTest) -> Finding:
    """As for a table of counts, the χ² needs about five expected events in each group."""
    unweighted = test.update(rho=0) if test.rho else test
    expected = unweighted.table["Expected"]
    few = list(expected.index[expected < _FEWEST_EXPECTED])
    groups = named(few, 3) if few else None
    text = say("survdiff.few_events.finding", groups=groups, least=expected.min())
    return _for_measurements(test, text) or Finding("caution" if few else "ok", text)


def _for_measurements(fit: OfGroups, text: Prose) -> Finding | None:
    if not (names := fit._rows.measurements):
        return None
    remedy = remedies.as_model(fit, "coxph", ["weights"])  # type: ignore[arg-type]
    text = Prose(text, " ", say("survfit.few_at_risk.measurement", names=names))
    return Finding("caution", text, remedy, kind=RemedyKind.MODEL)


def crossing_curves(test: LogRankTest) -> Finding:
    """Whether each of two curves is clearly above the other at some time."""
    curves = test._rows.curves()
    if test.strata is not None or len(curves) > _MOST_COMPARED:
        return not_assessed(
            say("survdiff.crossing.untested", is_stratified=test.strata is not None)
        )
    if (found := clearest_crossing(curves)) is None:
        return Finding("ok", say("survdiff.crossing.none"))
    # Both gaps must pass, so each needs only the root of Bonferroni's correction for the pairs.
    n_pairs = len(curves) * (len(curves) - 1) / 2
    is_clear = found.z > t_multiplier(1 - 0.05 / np.sqrt(n_pairs), np.inf)
    _, first, second, early, late = found
    where = {"first": first, "second": second, "early": early, "late": late}
    text = say("survdiff.crossing.finding", is_clear=is_clear, **where)
    curves_code = remedies.as_model(test, "survfit")  # type: ignore[arg-type]
    remedy = f"summary({curves_code}, times=[{early:.6g}, {late:.6g}])"
    return Finding("caution" if is_clear else "ok", text, remedy)


def clearest_crossing(curves: Mapping[str, Curve]) -> Crossing | None:
    """The pair whose smaller lead, one over the other, is the most standard errors."""
    found = []
    for (a, one), (b, other) in combinations(curves.items(), 2):
        times = np.union1d(one.time[one.n_event > 0], other.time[other.n_event > 0])
        x, y = one.at(times), other.at(times)
        with np.errstate(all="ignore"):
            z = np.nan_to_num((x.surv - y.surv) / np.hypot(x.surv_error, y.surv_error))
        z *= np.minimum(x.n_risk, y.n_risk) >= _FEWEST_COMPARED
        z *= np.abs(x.surv - y.surv) >= _LEAST_GAP
        if len(z) and (lead := min(z.max(), -z.min())) > _WOBBLE:
            (early, first), (late, second) = sorted(
                [(times[z.argmax()], a), (times[z.argmin()], b)]
            )
            found.append(Crossing(lead, first, second, early, late))
    return max(found, default=None)
