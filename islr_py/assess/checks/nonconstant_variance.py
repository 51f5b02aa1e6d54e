"""Variance that changes with the fitted values, a predictor or a group, and weights to even it.

The tests regress |r|^(2/3), which is close to normal and resists outliers, on ranks or groups.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from islr_py.arguments import one_of
from islr_py.arrays import Floats, Ints
from islr_py.assess.checks.candidate_terms import spline_knots
from islr_py.assess.checks.correlated_errors import Sequencing
from islr_py.assess.checks.family_checks import allowing_for_overdispersion
from islr_py.assess.checks.finding import Sizes, severity
from islr_py.assess.checks.working_regression import Regression
from islr_py.data.vectors import Factor, Vector
from islr_py.formula.frame import ModelFrame
from islr_py.inference.long_factors import long_sources
from islr_py.inference.predictor_grids import plottable_predictors
from islr_py.numerics.distributions import f_upper
from islr_py.numerics.splines import natural_spline_basis
from islr_py.results.document import Grade

# A predictor's name, or None for the fitted values.
Driver = str | None

RATIOS = Sizes(1.5, 1.75)
_FEWEST_ROWS = 12
_CROWDED = 0.85
SMALLEST_GROUP = 5
_FEW_VALUES, _MANY_LEVELS = 4, 8
_MOST_DRIVERS = 3
_MOST_STEPS = 25
_WIDEST_SD_RATIO = 30.0


@dataclass(frozen=True, eq=False)
class Pattern:
    """How the spread varies with one driver: the widest group's over the narrowest's."""

    driver: Driver
    p: float
    ratio: float
    is_grouped: bool

    @property
    def verdict(self) -> Grade:
        """From the adjusted p-value and the ratio."""
        return RATIOS.grade(self.p, self.ratio)


def driver_values(frame: ModelFrame, model: Regression, driver: Driver) -> tuple[Floats, bool]:
    """The driver in the model's rows, and whether its values only name groups."""
    source: Vector | None = None if driver is None else frame.sources[driver]
    if isinstance(source, Factor):
        return source.codes[model.rows].astype(np.float64), True
    values = model.mean if source is None else source.values[model.rows]
    if source is None:
        # Rounding error must not rank rows whose fitted values are equal.
        largest = float(np.abs(values).max()) or 1.0
        values = np.round(values / largest, 12) * largest
    if not np.isfinite(values).all():
        values = np.where(np.isfinite(values), values, np.median(values[np.isfinite(values)]))
    # The first rows settle it for most columns, without sorting them all.
    is_few = all(len(np.unique(part)) <= _FEW_VALUES for part in (values[:1000], values))
    return np.asarray(values, np.float64), is_few


def variance_pattern(
    frame: ModelFrame, model: Regression, sequencing: Sequencing | None = None
) -> Pattern | None:
    """The worst pattern, with Bonferroni's p-value; None if there is nothing to test.

    With a ``sequencing``, rows whose errors are correlated count for less.
    """
    # Where the terms use up many rows, as blocks do, the residuals repeat each other.
    free = model.df / len(model) if model.df < _CROWDED * len(model) else 1.0
    model = model.as_searched
    judged = np.isfinite(model.remainder)
    if model.is_exact or judged.sum() < _FEWEST_ROWS:
        return None
    residuals = model.standardised[judged]
    sizes = np.abs(residuals - np.median(residuals))
    names = plottable_predictors(frame)
    is_serial = sequencing is not None and sequencing.is_correlated(model)
    patterns = []
    for driver in [*names, None] if len(names) > 1 else names:
        values, is_grouped = driver_values(frame, model, driver)
        worth = sequencing.worth(model, _ranks(values)) if sequencing and is_serial else 1.0
        found = _patterns(driver, values[judged], is_grouped, sizes, worth * free)
        if found and driver in long_sources(frame.design):
            found = [replace(found[0], ratio=_true_ratio(values[judged], sizes))]
        patterns += found
    adjusted = [replace(each, p=each.p * len(patterns)) for each in patterns]
    worst = min(adjusted, key=lambda found: (-severity(found.verdict), found.p), default=None)
    return worst and replace(worst, p=min(worst.p, 1.0))


def rise_with_weights(model: Regression) -> Pattern | None:
    """The pattern if the weighted residuals grow with the weights, as precisions rule out."""
    model = model.take(model.searched)
    judged = np.isfinite(model.remainder)
    weights, sizes = model.weights[judged], np.abs(model.standardised[judged])
    if len(weights) < _FEWEST_ROWS or not _ranks(sizes) @ (_ranks(weights) - 0.5) > 0:
        return None
    is_few = len(np.unique(weights)) <= _FEW_VALUES
    return next(iter(_patterns(None, weights, is_few, sizes, 1.0)), None)


def group_codes(values: Floats, is_grouped: bool) -> Ints:
    """Each row's level, or its fifth of the values."""
    n_groups = min(5, len(values) // SMALLEST_GROUP)
    groups = values if is_grouped else np.floor(_ranks(values) * n_groups)
    return np.unique(groups, return_inverse=True)[1]


def _patterns(
    driver: Driver, values: Floats, is_grouped: bool, sizes: Floats, worth: float
) -> list[Pattern]:
    roots = sizes ** (2 / 3)
    ranks = _ranks(values)
    codes = group_codes(values, is_grouped)
    counts = np.bincount(codes)
    is_large = counts >= SMALLEST_GROUP
    # Many small levels, such as blocks, give rough spreads that the fit has tied together.
    is_scattered = len(counts) > _MANY_LEVELS and np.median(counts) < 2 * SMALLEST_GROUP
    if is_large.sum() < 2 or is_scattered or np.ptp(roots) == 0:
        return []
    spreads = (np.bincount(codes, sizes) / counts)[is_large]
    ratio = float(spreads.max() / max(spreads.min(), 1e-6 * spreads.max()))
    kept = roots[is_large[codes]]
    means = (np.bincount(codes, roots) / counts)[is_large]
    between = counts[is_large] @ (means - kept.mean()) ** 2 / (len(kept) * kept.var())
    p = _share_p(between, len(means) - 1, len(kept), worth)
    if not is_grouped:
        # A steady trend is the likelier pattern, so it gets most of the level.
        trend = _share_p(np.corrcoef(ranks, roots)[0, 1] ** 2, 1, len(roots), worth)
        p = min(trend / 0.75, p / 0.25)
    return [Pattern(driver, p, ratio, is_grouped)] if np.isfinite(p) else []


def _true_ratio(values: Floats, sizes: Floats) -> float:
    """The spread of the level at the 90th percentile over that at the 10th, less sampling error.

    Of very many levels, the widest and the narrowest would differ greatly by chance alone.
    """
    roots = pd.Series(sizes ** (2 / 3))
    levels = roots.groupby(values)
    between = max(roots.var() - np.average(levels.var().fillna(0), weights=levels.size() - 1), 0)
    return float(np.exp(2 * 1.28 * 1.5 * np.sqrt(between) / roots.mean()))


def _share_p(share: float, df: int, n: int, worth: float) -> float:
    """The F test of a regression that explains this share, if each row has this worth."""
    left = max((n - df - 1) * worth, 1)
    return float(f_upper(share / df / (max(1 - share, 1e-15) / left), df, left))


def _ranks(values: Floats) -> Floats:
    """Mid-ranks, between 0 and 1."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts / 2)[codes] / len(values))


def needed_drivers(frame: ModelFrame, model: Regression) -> list[Driver]:
    """What the weights must depend on, added one at a time until no pattern is flagged."""
    drivers: list[Driver] = []
    current = model = model.as_searched
    while len(drivers) < _MOST_DRIVERS:
        pattern = variance_pattern(frame, current)
        if pattern is None or pattern.verdict == "ok" or pattern.driver in drivers:
            break
        drivers.append(pattern.driver)
        current = model.reweighted(weight_factors(frame, model, drivers))
    return drivers


def evened(frame: ModelFrame, model: Regression) -> Regression:
    """The model with any flagged pattern in its variance allowed for; otherwise the same object."""
    if model.family.is_discrete:
        return allowing_for_overdispersion(model)
    drivers = needed_drivers(frame, model)
    return model.reweighted(weight_factors(frame, model, drivers)) if drivers else model


def weight_factors(frame: ModelFrame, model: Regression, drivers: Sequence[Driver]) -> Floats:
    """1 / SD², where log SD is a sum of smooth functions of the drivers. Their median is 1."""
    for driver in drivers:
        one_of("by", driver, [*plottable_predictors(frame), None])
    values = [driver_values(frame, model, driver) for driver in drivers]
    at, parts = model.searched, np.ones((len(drivers), len(model)))
    sample = current = model.take(at)
    # The second pass uses residuals from the weighted fit, which are truer where the SD is small.
    for _ in range(2):
        sizes = np.abs(current.standardised) * parts[:, at].prod(axis=0)
        usable = np.isfinite(current.remainder) & (sizes > 0)
        for k, (x, is_grouped) in enumerate(values if usable.any() else []):
            own = (sizes / np.delete(parts, k, axis=0)[:, at].prod(axis=0))[usable]
            spread = _group_spreads if is_grouped else _smooth_spreads
            found = spread(x, at[usable], own)
            middle = np.median(found)
            parts[k] = np.clip(found / middle, 1 / _WIDEST_SD_RATIO, _WIDEST_SD_RATIO)
        current = sample.reweighted(parts[:, at].prod(axis=0) ** -2)
    return np.asarray(parts.prod(axis=0) ** -2)


def _group_spreads(values: Floats, at: Ints, sizes: Floats) -> Floats:
    """Each group's mean size, pulled a little to the typical one so that none is near 0."""
    groups, codes = np.unique(values, return_inverse=True)
    totals = np.bincount(codes[at], sizes, len(groups)) + np.median(sizes)
    return np.asarray((totals / (np.bincount(codes[at], minlength=len(groups)) + 1))[codes])


def _smooth_spreads(values: Floats, at: Ints, sizes: Floats) -> Floats:
    """The best by BIC of several log-linear models of the sizes."""
    x, sizes = values[at], np.maximum(sizes / sizes.mean(), 1e-6)
    best = min((_log_linear(basis, sizes) for basis in _bases(x)), key=lambda fit: fit[0])[1]
    order = np.argsort(x)
    return np.asarray(np.exp(np.interp(values, x[order], best[order])))


def _log_linear(basis: Floats, sizes: Floats) -> tuple[float, Floats]:
    """The BIC and the log means of a Gamma regression, whose constant weights need one QR."""
    axes = np.linalg.qr(np.column_stack([np.ones(len(sizes)), basis]))[0]
    logs = np.zeros(len(sizes))
    for _ in range(_MOST_STEPS):
        step = axes @ (axes.T @ (sizes * np.exp(-logs) - 1))
        # A full step can run away at a far value of x.
        logs += step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < 1e-2:
            break
    # The size of a normal error has a squared coefficient of variation of π/2 - 1.
    misfit = 2 * float(np.sum(sizes * np.exp(-logs) + logs)) / (np.pi / 2 - 1)
    return misfit + float(np.log(len(sizes))) * axes.shape[1], logs


def _bases(x: Floats) -> Iterator[Floats]:
    ranks = _ranks(x)
    yield from (ranks, x)
    if x.min() > 0:
        yield np.log(x)
    for df in (2, 3, 5):
        knots, ends = spline_knots(ranks, df)
        if len(knots) and len(x) >= 10 * df:
            yield natural_spline_basis(ranks, knots, ends)
