"""Which rows are outliers or influential, and how much it matters. A row is one or the other."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from islr_py.arrays import Ints
from islr_py.assess.checks.finding import CAUTION_P, PROBLEM_P, severity
from islr_py.assess.checks.masked_outliers import GROSS_T, NO_ROWS, OUTLYING_P, Discordant
from islr_py.assess.checks.outlier_groups import group_p
from islr_py.assess.checks.working_regression import GAUSSIAN, Regression
from islr_py.numerics.factor_matrix import FactorMatrix
from islr_py.results.document import Grade

_WILD_T = 8.0
_LARGE_CUT, _ISOLATED_CUT, _NOTABLE_CUT = 0.15, 0.05, 0.02
_ISOLATED = 2.0
# p × D is the squared shift, in standard errors, of the combination that moves most.
_LARGE_DISTANCE, _LARGE_SHIFT = 0.5, 2.0
EXTREME_LEVERAGE = 0.8
_MOST_PULLING = 3


class RowVerdict(NamedTuple):
    """Rows of the frame, worst first.

    They "disagree" with the rest, "stray" as the tail of a sample may, or "decide" a coefficient.
    """

    verdict: Grade = "ok"
    rows: Ints = NO_ROWS
    how: Literal["disagree", "stray", "decide"] = "disagree"


@dataclass(frozen=True, eq=False)
class RowVerdicts:
    """The verdicts of both checks, and every row that is ``discordant``."""

    outliers: RowVerdict
    influence: RowVerdict
    discordant: Ints

    @property
    def verdict(self) -> Grade:
        """The worse of the two."""
        return max(self.outliers.verdict, self.influence.verdict, key=severity)

    @property
    def flagged(self) -> Ints:
        """The rows behind a caution or a problem."""
        parts = [each.rows for each in (self.outliers, self.influence) if each.verdict != "ok"]
        return np.unique(np.concatenate([NO_ROWS, *parts]))


def row_verdicts(model: Regression, discordant: Discordant) -> RowVerdicts:
    """Discordant rows of high leverage that move the fit are influential; the rest are outliers."""
    has_leverages = model.knows_leverage and model.n_judged > 0
    influence = _influence(model, discordant) if has_leverages else RowVerdict()
    taken = influence.rows if influence.verdict == "problem" else NO_ROWS
    return RowVerdicts(_outliers(model, discordant, taken), influence, discordant.rows)


def influence_grade(distance: float, n_coefficients: float) -> Grade:
    """The verdict on discordant rows of high leverage that have this Cook's distance."""
    size = max(distance / _LARGE_DISTANCE, distance * n_coefficients / _LARGE_SHIFT**2)
    return "problem" if size >= 1 else "caution" if size >= 0.5 else "ok"


def outlier_grade(p: float, t: float, cut: float, costly_cut: float = _LARGE_CUT) -> Grade:
    """From the worst outlier's adjusted p and |t|, and the share of the residual SD due to all."""
    if p < PROBLEM_P and t >= GROSS_T and cut >= costly_cut:
        return "problem"
    return "caution" if cut >= _NOTABLE_CUT or t >= _WILD_T else "ok"


def _influence(model: Regression, discordant: Discordant) -> RowVerdict:
    far = discordant.among(discordant.has_leverage)
    rows = far.rows[far.is_grouped | (np.abs(far.t) >= np.abs(far.t).max(initial=0) / 2)]
    distance = _joint_distance(model, rows) if len(rows) else 0.0
    if (verdict := influence_grade(distance, model.n_judged)) != "ok":
        return RowVerdict(verdict, rows)
    rest = model.without(discordant.rows)
    if rest.is_exact:
        return RowVerdict()
    rows = _pulling_together(rest)
    if len(rows) and _joint_distance(model, rows) * model.n_judged >= _LARGE_SHIFT**2 / 2:
        return RowVerdict("caution", rows)
    extreme = max(EXTREME_LEVERAGE, 2 * rest.average_leverage)
    at = np.searchsorted(model.rows, rest.rows)
    is_decisive = np.minimum(rest.cooks_distance, model.cooks_distance[at]) >= 1
    is_decisive |= model.judged_leverage[at] > extreme
    if not 0 < is_decisive.sum() < len(rest) / 2:
        return RowVerdict()
    rows = rest.rows[is_decisive][np.argsort(-rest.judged_leverage[is_decisive])]
    return RowVerdict("problem" if _is_a_slope(rest) else "caution", rows, "decide")


def _is_a_slope(model: Regression) -> bool:
    """Whether a measurement, not an indicator, has the same value in all rows but one."""
    x = model.x.dense if isinstance(model.x, FactorMatrix) else model.x
    for row in np.flatnonzero(np.isinf(model.remainder) & (model.freedom > 0))[:_MOST_PULLING]:
        others, own = np.delete(x, row, axis=0), x[row]
        is_alone = (np.ptp(others, axis=0) == 0) & (others[0] != own)
        if (is_alone & ~(np.isin(own, (-1, 0, 1)) | (others[0] == 0))).any():
            return True
    return False


def _pulling_together(model: Regression) -> Ints:
    """Up to three rows of twice the average leverage that contradict the rest and move the fit."""
    is_far = (model.judged_leverage > 2 * model.average_leverage) & np.isfinite(model.remainder)
    far, rows, rest = model.rows[is_far], NO_ROWS, model
    if model.family != GAUSSIAN or model.extra_leverage is not None:
        return NO_ROWS
    best, best_p = NO_ROWS, CAUTION_P / 2
    while len(rows) < min(_MOST_PULLING, len(far)) and rest.df > 2 * _MOST_PULLING:
        distances = np.where(np.isin(rest.rows, far), rest.cooks_distance, 0)
        if distances.max() * rest.n_judged < 1:
            break
        rows = np.append(rows, rest.rows[distances.argmax()])
        rest, p = model.without(rows), group_p(model, rows, len(far))
        if p < best_p and _joint_distance(model, rows) * model.n_judged >= _LARGE_SHIFT**2:
            best, best_p = rows, p
    return best


def _outliers(model: Regression, discordant: Discordant, influential: Ints) -> RowVerdict:
    """Rows that stand clear of the rest are errors; a long tail must cost more to be a problem."""
    is_outlying = (discordant.p * len(model) < OUTLYING_P) | discordant.is_grouped
    found = discordant.among(is_outlying & ~np.isin(discordant.rows, influential))
    if model.is_binary or len(found.rows) == 0:
        return RowVerdict()
    before = model.without(influential)
    after, size = before.without(found.rows), abs(found.t[0])
    cut = 1 - _scale(after) / _scale(before)
    runner_up = 0.0 if after.is_exact else np.abs(after.standardised).max()
    is_isolated = np.abs(found.t).min() >= _ISOLATED * runner_up
    costly_cut, p = _ISOLATED_CUT if is_isolated else _LARGE_CUT, found.p[0] * len(model)
    if (verdict := outlier_grade(p, size, cut, costly_cut)) == "problem":
        return RowVerdict(verdict, found.rows)
    is_few = len(found.rows) <= _MOST_PULLING
    is_felt = cut >= costly_cut or (
        is_few
        and (cut >= _ISOLATED_CUT or _joint_distance(before, found.rows) * model.n_judged >= 1)
    )
    return RowVerdict(verdict, found.rows, "disagree" if p < CAUTION_P and is_felt else "stray")


def _scale(model: Regression) -> float:
    return float(np.sqrt(model.pearson @ model.pearson / model.df))


def _joint_distance(model: Regression, rows: Ints) -> float:
    """Cook's distance for these rows together, by refitting; at least that of any one."""
    clean = model.without(rows)
    single = float(model.cooks_distance[np.searchsorted(model.rows, rows)].max())
    if clean.solution.rank < model.solution.rank:
        return single
    moved = clean.solution.predict(model.x) + model.offset - model.eta
    return max(model.distance(moved), single)
