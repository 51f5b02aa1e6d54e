"""A comparison's figures, from the effects engine, with the call that gives them again."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints, Mask, ratio
from islr_py.assess.findings.comparisons import PlannedChange
from islr_py.assess.findings.predictors import Covariate
from islr_py.assess.findings.scales import Scale
from islr_py.assess.findings.standard_errors import ErrorBasis
from islr_py.assess.findings.term_tests import CLEAR
from islr_py.data.vectors import Numeric
from islr_py.errors import DataError
from islr_py.inference.capabilities import has_family, has_least_squares
from islr_py.inference.effects.averaged_rows import column_name
from islr_py.inference.effects.averages import avg_comparisons
from islr_py.inference.effects.contrasts import regrid
from islr_py.inference.effects.emmeans import emmeans
from islr_py.inference.effects.engine import Quantities
from islr_py.inference.effects.pairs import pairs
from islr_py.inference.long_factors import folded_columns, long_sources
from islr_py.numerics.absorbed_least_squares import Solution, regression
from islr_py.numerics.model_span import ModelSpan
from islr_py.numerics.ranking import largest

FIGURES = ["estimate", "conf.low", "conf.high", "p.value"]
_FEW_LEVELS = 4
_MOST_GRADES = 10
_MOST_GRID_ROWS = 2_000
# A row of this leverage decides its own fit; and a comparison, if it has this much of the variance.
_LONE_LEVERAGE = 0.99
_LONE_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class Estimate:
    """The comparison's value at position ``high``, against that at ``low``.

    It is the clearest of ``n_pairs``, or is for the class, ``outcome``, that changes most.
    """

    comparison: PlannedChange
    low: int
    high: int
    figures: tuple[float, ...]
    call: str
    n_pairs: int = 1
    outcome: str | None = None


@dataclass(frozen=True, eq=False)
class Estimator:
    """Runs the calls. If the fit ``has_lone_rows``, it leaves out what rests on one of them."""

    basis: ErrorBasis
    scale: Scale
    level: float
    predictors: Sequence[Covariate]
    has_lone_rows: bool

    def estimates(
        self,
        comparison: PlannedChange,
        averaged: Sequence[Covariate],
        is_in_doubt: bool,
        *,
        is_every: bool = False,
    ) -> list[Estimate]:
        """Those worth a sentence. ``averaged`` are the factors that the answer is averaged over.

        While it ``is_in_doubt`` that the levels differ at all, no pair stands out unadjusted.
        ``is_every`` asks for all the pairs instead, unadjusted.
        """
        if self.scale.kind == "average":
            return self._averages(comparison, is_in_doubt)
        predictor, given = comparison.predictor, [value.given for value in comparison.values]
        at: dict[str, Any] = {p.name: value.given for p, value in comparison.setting.at.items()}
        if comparison.kind != "levels" or not _is_whole(predictor, given):
            at = {predictor.name: given} | at
        try:
            means, call = self._means(predictor.name, at, averaged, comparison.setting.rows)
        except DataError:
            return []  # As for an average over nested factors, or over an empty cell.
        k = len(given)
        if len(means.labels) != k:
            return []
        if self.scale.is_local:
            if not (means.quantities.values > 0).all():
                return []  # Past the edge of the link, there is no mean.
            means, call = regrid(means), f"regrid({call})"
        call = f"pairs({call}, reverse=True"
        unadjusted = f'{call}, adjust="none")' if k > 2 else f"{call})"
        plain = pairs(means, reverse=True, adjust="none")
        is_sound, figures = self._is_sound(plain.quantities), self._figures(plain)
        every = [
            Estimate(comparison, int(low), int(high), figures[j], unadjusted)
            for j, (high, low) in enumerate(zip(*np.tril_indices(k, -1), strict=True))
        ]
        sound = [found for found, is_so in zip(every, is_sound, strict=True) if is_so]
        if is_every:
            return sound
        if comparison.kind != "levels" or k == 2:
            return [found for found in sound if found.high == found.low + 1]
        if len(sound) < 2:
            return sound
        planned = [found for found in sound if (found.low, found.high) in _planned(comparison)]
        if not is_in_doubt and any(not found.figures[-1] >= CLEAR for found in planned):
            return planned
        has_errors = any(np.isfinite(found.figures).all() for found in sound)
        errors = plain.quantities.standard_errors if has_errors else 1.0
        clarity = ratio(np.abs(plain.quantities.values), errors)
        j = int(np.argmax(np.where(is_sound, np.nan_to_num(clarity), -1)))
        adjusted = self._figures(pairs(means, reverse=True))[j]
        return [replace(every[j], figures=adjusted, call=call + ")", n_pairs=len(sound))]

    def _means(
        self, name: str, at: dict[str, Any], averaged: Sequence[Covariate], rows: Ints
    ) -> tuple[Any, str]:
        """``emmeans``. A vast grid is cut down by holding factors that a contrast does not feel.

        A long factor is held at the level of one of the ``rows``, as it may be nested in ``at``.
        """
        frame = self.basis.fit.frame
        idle = [p for p in self.predictors if p not in averaged and p.name not in [name, *at]]
        idle.sort(key=lambda p: p.n_in_grid)
        size, extra = math.prod(p.n_in_grid for p in [*idle, *averaged]), dict[str, Any]()
        long = [] if self.scale.is_local else long_sources(frame.design)
        for p in [p for p in idle if p.name in long]:
            extra[p.name] = p.given_in(int(rows[self._soundness[rows].argmax()]))
            size //= p.n_in_grid
            idle.remove(p)
        while idle and size > _MOST_GRID_ROWS and (p := idle.pop()).n_in_grid > 1:
            extra[p.name] = p.given_in(int(self._soundness.argmax()))
            size //= p.n_in_grid
        for p in (p for p in self.predictors if p.name in extra and p.factor):
            # One subject is in one arm, so an average over the arms would be of that arm alone.
            if any(other.is_constant_within(p) for other in averaged):
                raise DataError(f"A level of {p.name!r} has nothing to average over.")
        for p in averaged:
            if p.is_recoded:
                extra[p.name] = [p.level(k).given for k in p.levels_in(np.arange(len(frame)))]
        options: dict[str, Any] = {"at": at | extra} if at or extra else {}
        options |= {"weights": "proportional"} if averaged and not extra else {}
        return self.basis.run(emmeans, name, **options, **self.scale.options, **self._level)

    @cached_property
    def _soundness(self) -> Floats:
        """Each row's weight, or 0 if it has no finite estimate while other rows do."""
        fit = self.basis.fit
        weights = fit.frame.weights_or_ones
        if has_family(fit) and fit.separation and not fit.separation.is_complete:
            weights = weights * fit.separation.overlap
        return weights

    def _averages(self, comparison: PlannedChange, is_in_doubt: bool) -> list[Estimate]:
        """There is no adjustment here, so the pairs are chosen without a look at the response."""
        predictor, given = comparison.predictor, [value.given for value in comparison.values]
        chosen = [(0, k) for k in range(1, len(given))]
        if predictor.factor is not None and (is_in_doubt or len(given) > _FEW_LEVELS):
            counts = np.bincount(predictor.factor.codes[comparison.setting.rows])
            first, second = sorted(largest(counts[comparison.codes], 2).tolist())
            chosen = [(first, second)]
        if isinstance(predictor.source, Numeric):  # avg_comparisons() puts numbers in order.
            chosen = [(a, b) if given[a] < given[b] else (b, a) for a, b in chosen]
        return [found for pair in chosen if (found := self._average(comparison, *pair))]

    def _average(self, comparison: PlannedChange, low: int, high: int) -> Estimate | None:
        ends, at = [comparison.values[k].given for k in (low, high)], comparison.setting.at
        change = {comparison.predictor.name: comparison.size if comparison.kind == "step" else ends}
        by = {"by": [p.name for p in at]} if at else {}
        result, call = self.basis.run(avg_comparisons, change, **by, **self._level)
        labels, is_wanted = result.quantities.labels, self._is_sound(result.quantities)
        for p, value in at.items():
            is_wanted &= value.is_in(labels[column_name(self.basis.fit, p.name)])
        if not is_wanted.any():
            return None
        j = int(np.argmax(np.where(is_wanted, np.abs(result.quantities.values), -1)))
        outcome = str(labels["group"][j]) if self.basis.fit.several_classes else None
        return Estimate(comparison, low, high, self._figures(result)[j], call, outcome=outcome)

    @property
    def _level(self) -> dict[str, float]:
        return {} if self.level == 0.95 else {"level": self.level}

    def _figures(self, result: Any) -> list[tuple[float, ...]]:
        figures = pd.DataFrame(result.tidy())[FIGURES].to_numpy(np.float64, copy=True)
        is_known = np.isfinite(figures).all(axis=1) & self.basis.has_errors
        figures[~is_known, 1:] = np.nan
        return list(map(tuple, figures.tolist()))

    def is_unbounded(self, found: Quantities) -> Mask:
        """Whether each needs a coefficient that separation leaves without a finite estimate."""
        fit, sizes = self.basis.fit, np.abs(np.nan_to_num(found.gradient))
        if fit.has_curves:  # Its parameters are not its coefficients.
            return np.zeros(len(sizes), bool)
        if self._overlap is not None:
            # Two infinite coefficients can differ by an amount that the other rows fix.
            return ~self._overlap.estimable(np.nan_to_num(found.gradient))
        return np.asarray((sizes[:, fit.unbounded] > 1e-9 * sizes.max(axis=1)[:, None]).any(axis=1))

    @cached_property
    def _overlap(self) -> Solution | None:
        """The columns' dependence in the rows that a partial separation leaves."""
        fit = self.basis.fit
        if not has_family(fit) or fit.separation is None or fit.separation.is_complete:
            return None
        x = fit.frame.regressors[fit.separation.overlap]
        return regression(x, np.zeros(len(x)))

    def _is_sound(self, found: Quantities) -> Mask:
        """Whether each is estimable, finite, more than one row's doing, and not 0 by design."""
        fit, gradient = self.basis.fit, np.nan_to_num(found.gradient)
        is_sound = np.isfinite(found.values) & gradient.any(axis=1)
        if self.scale.kind != "average":
            is_sound &= ~self.is_unbounded(found)
        if self._lone_rows is not None and has_least_squares(fit):
            turned = fit.solution.rooted(gradient[:, fit.solution.kept])
            most = np.max(self._lone_rows.times(turned.T) ** 2, axis=0)
            is_sound &= most <= _LONE_SHARE * np.sum(turned**2, axis=1)
        return np.asarray(is_sound)

    @cached_property
    def lone_terms(self) -> list[str]:
        """The terms with a coefficient that one row decides."""
        fit = self.basis.fit
        if self._lone_rows is None or not has_least_squares(fit):
            return []
        # A level with a single row is no fault.
        kept, is_slope = fit.solution.kept, ~folded_columns(fit.design)[fit.solution.kept]
        most = np.max(self._lone_rows.pulls_on(kept[is_slope]) ** 2, axis=0, initial=0)
        decided = kept[is_slope][most > _LONE_SHARE * fit.solution.unscaled_errors[is_slope] ** 2]
        return [k for k, at in fit.design.term_columns.items() if np.isin(at, decided).any()]

    @cached_property
    def _lone_rows(self) -> ModelSpan | None:
        fit = self.basis.fit
        if not (self.has_lone_rows and has_least_squares(fit)) or fit.has_curves:
            return None
        is_lone = fit.influence.leverage > _LONE_LEVERAGE
        span = fit.influence.span
        rows = replace(span, x=span.x[is_lone], root_weights=span.root_weights[is_lone])
        return rows if is_lone.any() else None


def _planned(comparison: PlannedChange) -> list[tuple[int, int]]:
    """The pairs that a reader would ask for unseen: each against the first, or the two ends."""
    k, predictor, is_simple = len(comparison.values), comparison.predictor, comparison.setting.at
    if k <= _FEW_LEVELS and not is_simple:
        return [(0, high) for high in range(1, k)]
    is_dose = k <= _FEW_LEVELS and isinstance(predictor.source, Numeric)
    is_graded = k <= _MOST_GRADES and predictor.factor is not None and predictor.factor.ordered
    return [(0, k - 1)] if is_dose or is_graded else []


def _is_whole(predictor: Covariate, given: list[Any]) -> bool:
    """Whether these are the levels that ``emmeans`` would take by itself, in its order."""
    if isinstance(source := predictor.source, Numeric):
        return (
            source.kind != "date" and len(given) == predictor.n_in_grid and given == sorted(given)
        )
    return given == [label for label, n in zip(source.labels, source.counts(), strict=True) if n]
