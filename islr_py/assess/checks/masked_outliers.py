"""Finding the rows that disagree with the rest, even where they mask one another.

Suspects are picked as in Rosner's (1983) generalised ESD test. Each is then judged against the
model refitted without any of them, which clears a row that only looked odd beside a gross error.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints, Mask
from islr_py.assess.checks.working_regression import Regression, deviance_residuals
from islr_py.numerics.distributions import f_upper, t_two_sided

NO_ROWS = np.empty(0, np.intp)
OUTLYING_P = 0.05
GROSS_T = 6.0
# For a row of high leverage, adjusted only for the others that could also move the fit.
INFLUENTIAL_P = 0.002
ABLE_TO_MOVE, _IN_A_CLUSTER = 0.2, 0.1
_MOST_SUSPECTS = 100
_FEWEST_DF_LEFT = 3
_ROUNDS = 3
_ABOVE_AVERAGE = 1.25
_RUNAWAY = 0.1
_UNCHANGED = 0.99


@dataclass(frozen=True, eq=False)
class Discordant:
    """Rows of the frame, worst first, each with its t and unadjusted p against the clean fit."""

    rows: Ints
    t: Floats
    p: Floats
    has_leverage: Mask
    is_grouped: Mask

    def among(self, chosen: Mask | Ints) -> "Discordant":
        """Some of the rows."""
        return Discordant(*(values[chosen] for values in vars(self).values()))


def high_leverage(model: Regression) -> float:
    """Three times the average leverage, or halfway from there to 1 if that is less."""
    average = model.average_leverage
    return min(3 * average, (1 + average) / 2)


def rows_able_to_move(model: Regression) -> int:
    """How many rows have the leverage to move the fit, and at least 1."""
    is_able = model.judged_leverage > max(high_leverage(model), ABLE_TO_MOVE)
    return max(int((is_able & np.isfinite(model.remainder)).sum()), 1)


def discordant_rows(model: Regression, group: Ints = NO_ROWS) -> Discordant:
    """The outliers, the far rows that the others contradict, and any ``group`` found already."""
    found = Discordant(NO_ROWS, np.empty(0), np.empty(0), np.empty(0, bool), np.empty(0, bool))
    most = int(min(max(len(model) / 10, 1), _MOST_SUSPECTS, model.df - _FEWEST_DF_LEFT))
    current = model
    if len(group):
        found, current = _judged(model, group, group)
    for _ in range(_ROUNDS):
        if most <= len(found.rows) or current.is_exact:
            break
        suspects = _suspects(current, most - len(found.rows))
        if len(suspects) == 0:
            break
        judged, clean = _judged(model, np.union1d(found.rows, suspects), group)
        if len(judged.rows) <= len(found.rows):
            break
        if model.is_vast and clean.deviance > _UNCHANGED * current.deviance:
            return judged  # Rows that hardly change the fit can hide no others.
        found, current = judged, model.without(judged.rows)
    return found


def _dispersion_without(model: Regression, removed: Floats, n_removed: Ints | int) -> Floats:
    if model.is_binary:
        return np.ones(len(removed))
    left = (model.residuals @ model.residuals - removed) / (model.df - n_removed)
    return np.maximum(left, model.least_dispersion)


def _suspects(model: Regression, most: int) -> Ints:
    squares = model.residuals**2 / model.remainder
    if model.levels is not None:
        # A gross error drags its level's other rows off too, so each level offers one at a time.
        firsts = pd.Series(squares).groupby(model.levels).idxmax().to_numpy()
        squares = squares * (np.bincount(firsts, minlength=len(model)) > 0)
    worst = np.argpartition(-squares, most - 1)[:most]
    worst = worst[np.argsort(-squares[worst])]
    steps = np.arange(1, most + 1)
    t = np.sqrt(squares[worst] / _dispersion_without(model, np.cumsum(squares[worst]), steps))
    # Trimming shrinks the scale even of normal errors, so later steps must be clearer.
    is_extreme = t_two_sided(t, model.df - most) * len(model) * steps < OUTLYING_P
    is_extreme[0] = t_two_sided(t[0], model.df - 1) * len(model) < OUTLYING_P
    outlying = worst[: steps[is_extreme].max(initial=0)] if not model.is_binary else worst[:0]
    return model.rows[np.union1d(outlying, _pulling(model, most))]


def _pulling(model: Regression, most: int) -> Ints:
    """The far row that moves the fit most; or else far rows that together hide their pull."""
    is_far = (model.reach > high_leverage(model)) & np.isfinite(model.remainder)
    worst = int(model.cooks_distance.argmax())
    group = np.flatnonzero(is_far & (model.reach > _IN_A_CLUSTER))
    if 1 < len(group) <= most:
        # Deleting the group takes e'(I - H)⁻¹e off the sum of squares.
        remainder, scores = np.eye(len(group)) - model.span.hat(group), model.scores[group]
        fall = scores @ np.linalg.pinv(remainder, 1e-8, hermitian=True) @ scores
        left = _dispersion_without(model, np.array([fall]), len(group))[0]
        if f_upper(fall / len(group) / left, len(group), model.df - len(group)) < INFLUENTIAL_P:
            return group
    is_pulling = is_far[worst] and model.cooks_distance[worst] * model.n_judged > 1
    return np.array([worst] * int(is_pulling), np.intp)


def _judged(model: Regression, suspects: Ints, group: Ints) -> tuple[Discordant, Regression]:
    """Each suspect's residual from the clean fit, over its standard error of prediction."""
    at, clean = np.searchsorted(model.rows, suspects), model.without(suspects)
    x, y, family = model.x[at], model.y[at], model.family
    if len(clean) == len(model) - 1:
        # The fall in deviance is exact, however far the row lies from the rest.
        weight = model.precisions[at] / model.weights[at]
        fall = np.maximum(model.deviance - clean.deviance, 0) * weight
        squares = (
            fall if model.extra_leverage is None else model.residuals[at] ** 2 / model.remainder[at]
        )
        t = np.copysign(np.sqrt(squares / clean.dispersion), model.residuals[at])
    else:
        eta = clean.solution.predict(x) + model.offset[at]
        mean = family.link.mean(eta)
        own = model.weights[at] * family.link.derivative(eta) ** 2 / family.variance(mean)
        weights = np.fmax(own, model.working_weights[at])
        variances = clean.dispersion * (1 + clean.solution.row_variances(x) * weights)
        t = deviance_residuals(family, y, mean, model.precisions[at]) / np.sqrt(variances)
        t = np.where(np.isfinite(t) & clean.solution.estimable(x), t, model.standardised[at])
    p = t_two_sided(t, np.inf if model.is_binary else max(clean.df, 1))
    has_leverage = model.reach[at] > high_leverage(model)
    if family.is_discrete:
        # Without a level's only event the estimates run off, but their errors run further.
        moved = clean.solution.predict(x) + model.offset[at] - model.eta[at]
        has_leverage &= moved**2 > _RUNAWAY * clean.solution.row_variances(x)
    is_outlying = (p * len(model) < OUTLYING_P) & (not model.is_binary)
    stands = is_outlying | (has_leverage & (p * rows_able_to_move(model) < INFLUENTIAL_P))
    if (is_grouped := np.isin(suspects, group)).any():
        # A group shares its leverage out, so it is judged whole, by its distance from the rest.
        distances = (clean.solution.row_variances(x) * model.weights[at])[is_grouped]
        is_apart = np.median(model.leverage[at[is_grouped]]) > _ABOVE_AVERAGE * model.rank / len(
            model
        )
        is_far = is_apart and np.median(distances) > high_leverage(clean)
        has_leverage[is_grouped] |= is_far & (distances > high_leverage(clean) / 2)
    order = np.argsort(-np.abs(t))
    judged = Discordant(suspects, t, p, has_leverage, is_grouped)
    return judged.among(order[(stands | is_grouped)[order]]), clean
