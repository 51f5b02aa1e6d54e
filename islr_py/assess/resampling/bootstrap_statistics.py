"""What a bootstrap computes from a choice of rows: a user's function, or a fit's coefficients.

A fit keeps the basis that ``poly``, ``ns`` or ``scale`` learnt from the whole data. If each
replicate learnt its own, a coefficient would mean something different in each.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints
from islr_py.assess.provenance import require_fit
from islr_py.assess.resampling.out_of_fold import is_least_squares
from islr_py.assess.resampling.runner import Failure, run_replicates
from islr_py.core.copies import copies_by_label
from islr_py.core.fit import Fit
from islr_py.core.result import Result
from islr_py.data.frames import as_frame
from islr_py.data.pickling import WithWholeTables
from islr_py.errors import DataError, NotApplicableError, count, listing
from islr_py.formula.design import FactorCoding
from islr_py.formula.groups import drawn_whole
from islr_py.inference.capabilities import has_least_squares
from islr_py.inference.effects.average_effects import estimate_names
from islr_py.inference.linear_model import LinearModel
from islr_py.numerics.least_squares import LeastSquares, least_squares

_BLOCK_CELLS = 1_000_000
# The normal equations lose digits in proportion to their condition number.
_WORST_CONDITION = 1e3


@dataclass(frozen=True, eq=False)
class Replicate:
    """A replicate's values, and any hazard, such as separation, that arose only in its fit."""

    values: Floats
    hazard: str | None = None


@dataclass(frozen=True, eq=False)
class Statistic:
    """Numbers that depend on which of ``n`` rows are chosen. ``original`` has them for all rows.

    With ``frequencies``, the rows stand for n cases in all, and a choice is a count for each row.
    ``strata`` has a code for each row. ``nested`` are the variables of a model's groups that lie
    within the clusters drawn, so that a second draw makes further groups.
    """

    n: int
    original: pd.Series
    frequencies: Ints | None = field(default=None, kw_only=True)
    strata: Ints | None = field(default=None, kw_only=True)
    nested: Collection[str] = field(default=(), kw_only=True)

    def __call__(self, rows: Ints) -> Replicate:
        raise NotImplementedError

    def replicate(
        self, rows_of: Callable[[int], Ints], seeds: Sequence[int], label: str, n_jobs: int | None
    ) -> list[Replicate | Failure]:
        """The statistic on ``rows_of(r)``, for each r that has a seed."""
        work = self._for_workers()
        cells = self.n if self.frequencies is None else len(self.frequencies)
        return run_replicates(work, rows_of, seeds, label, n_jobs, task_cells=cells)

    def _for_workers(self) -> Callable[[Ints], Replicate]:
        """What goes to other processes. A user's function may read any column of a fit's table."""
        return self

    def _conformed(self, value: object) -> Floats:
        """A replicate's result, in the original's order. Named values are matched by name."""
        names = self.original.index
        if isinstance(value, pd.Series | pd.DataFrame | Mapping | Result):
            named = as_values(value)
            are_names = names.inferred_type == named.index.inferred_type == "string"
            if are_names and not named.index.equals(names):
                if len(unknown := named.index.difference(names)):
                    raise DataError(f"The statistic gave {listing(unknown)}, unlike the original.")
                named = named.reindex(names)
            value = named
        values = _numbers(value)
        if len(values) != len(names):
            raise DataError(f"The statistic gave {count(len(values), 'value')}, not {len(names)}.")
        return values


def as_values(value: Any) -> pd.Series:
    """What a statistic returned, as a Series; named t1, t2, ... if it has no names."""
    if isinstance(value, Result):
        value = _named_estimates(value)
    if isinstance(value, pd.DataFrame):
        names = [f"{row}:{column}" for row in value.index for column in value.columns]
        return pd.Series(_numbers(value), names)
    value = pd.Series(value) if isinstance(value, Mapping) else value
    numbers = _numbers(value)
    has_labels = isinstance(value, pd.Series) and not isinstance(value.index, pd.RangeIndex)
    if has_labels and value.index.is_unique:
        return pd.Series(numbers, list(map(str, value.index)))
    return pd.Series(numbers, [f"t{k}" for k in range(1, len(numbers) + 1)])


def _named_estimates(result: Result) -> pd.Series:
    """The ``estimate`` column of a result's ``tidy``, named by the columns that stand before it."""
    table = result.tidy() if hasattr(result, "tidy") else pd.DataFrame()
    if "estimate" not in table:
        raise DataError(f"The statistic must return numbers, and {result.title} has no estimates.")
    if {"group", "level"} <= set(table):
        raise DataError(
            "Each group's own coefficients cannot be bootstrapped, since every replicate has other "
            "groups. For the fixed effects of a mixed model, use boot(fit, fixef)."
        )
    labels = table.iloc[:, : list(table).index("estimate")]
    names = estimate_names(labels.drop(columns="null.value", errors="ignore"))
    return pd.Series(table["estimate"].to_numpy(), names if len(names) == len(table) else None)


def _numbers(value: Any) -> Floats:
    try:
        numbers = np.array(value, dtype=np.float64).ravel()
    except (TypeError, ValueError):
        numbers = np.empty(0)
    if value is None or not len(numbers):
        raise DataError(f"The statistic must return one or more numbers, not {value!r:.60}.")
    return numbers


@dataclass(frozen=True, eq=False)
class OfData(Statistic):
    """``function(data, rows)``, as in R."""

    data: Any
    function: Callable[[Any, Ints], Any]

    def __call__(self, rows: Ints) -> Replicate:
        is_labelled = isinstance(self.data, pd.DataFrame) and self.data.index.is_unique
        with copies_by_label(is_labelled), drawn_whole(self.nested, by_label=is_labelled):
            return Replicate(self._conformed(self.function(self.data, rows)))

    def _for_workers(self) -> Callable[[Ints], Replicate]:
        return replace(self, function=WithWholeTables(self.function))


@dataclass(frozen=True, eq=False)
class OfFit(Statistic):
    """``function(refit)``. The rows go in as ``subset=``, which leaves the bases as they were."""

    fit: Fit
    function: Callable[[Any], Any]

    def __call__(self, rows: Ints) -> Replicate:
        with drawn_whole(self.nested):
            return self._of_refit(rows)

    def _of_refit(self, rows: Ints) -> Replicate:
        fit = self.fit
        model: Any
        if self.frequencies is None:
            model = fit.fitted_again(subset=fit.frame.positions[counted_rows(fit)[rows]])
        else:
            weights = np.bincount(fit.frame.positions, rows, len(fit.inputs.data))
            model = fit.fitted_again(subset=np.flatnonzero(weights), weights=weights)
        kept = _levels(model)
        for label, levels in _levels(fit).items():
            if absent := [level for level in levels if level not in kept.get(label, levels)]:
                raise DataError(
                    f"The rows drawn lack {listing(absent)} of {label}, so the estimates would "
                    "not mean the same."
                )
        if has_least_squares(fit) and model.solution.rank < fit.solution.rank:
            raise DataError("The rows drawn cannot estimate every coefficient.")
        return Replicate(self._conformed(self.function(model)), _new_hazard(fit, model))

    def _for_workers(self) -> Callable[[Ints], Replicate]:
        return self if self.function == self.fit.coef_of_refit else WithWholeTables(self)


@dataclass(frozen=True, eq=False)
class ReweightedCoefficients(Statistic):
    """A generalised linear model's coefficients, with each row weighted by how often it was drawn.

    An absent level then keeps its column, and only what depends on it is NaN.
    """

    fit: LinearModel

    def __call__(self, rows: Ints) -> Replicate:
        fit, frame = self.fit, self.fit.frame
        drawn: Any = rows
        if self.frequencies is None:
            drawn = np.bincount(counted_rows(fit)[rows], None, len(frame)) * frame.weights_or_ones
        weights = np.bincount(frame.positions, drawn, len(fit.inputs.data))
        model = fit.call.again(fit.inputs, subset=np.unique(frame.positions), weights=weights)
        values = np.full(len(self.original), np.nan)
        if model.solution.rank == fit.solution.rank:
            values[:] = model.coef()
            return Replicate(values, _new_hazard(fit, model))
        reduced = model.solution.restricted_to(fit.solution.kept)
        known = fit.solution.kept[~reduced.in_dependence()]
        values[known] = model.coef().to_numpy()[known]
        return Replicate(values)


@dataclass(frozen=True, eq=False)
class LeastSquaresCoefficients(Statistic):
    """Least-squares coefficients, many replicates at a time.

    With Z = √w X F orthonormal and C the counts of the rows drawn, b* = b + F (Z'CZ)⁻¹ Z'C √w e.
    Z'CZ is near the identity however ill-conditioned X is, so no accuracy is lost. A replicate for
    which it is not, as when a level is absent, is solved by QR.
    """

    x: Floats
    y: Floats
    weights: Floats
    intercept: bool
    solution: LeastSquares

    def replicate(
        self, rows_of: Callable[[int], Ints], seeds: Sequence[int], label: str, n_jobs: int | None
    ) -> list[Replicate | Failure]:
        size = max(1, _BLOCK_CELLS // self.x.size)
        blocks = [range(len(seeds))[at : at + size] for at in range(0, len(seeds), size)]

        def rows_in(block: int) -> list[Ints]:
            return [rows_of(replicate) for replicate in blocks[block]]

        seeds = seeds[: len(blocks)]
        outcomes = run_replicates(self._of_block, rows_in, seeds, label, n_jobs, size * self.n)
        return [
            outcome if isinstance(outcome, Failure) else Replicate(outcome[k])
            for block, outcome in zip(blocks, outcomes, strict=True)
            for k in range(len(block))
        ]

    @cached_property
    def _whitened(self) -> Floats:
        """Z', then √w e as a last row."""
        columns = [self.solution.whitened(self.x), self.solution.residuals(self.x, self.y)]
        return np.ascontiguousarray(np.column_stack(columns).T * np.sqrt(self.weights))

    def _of_block(self, block: list[Ints]) -> Floats:
        counts = np.array([np.bincount(rows, minlength=self.n) for rows in block], dtype=np.float64)
        products = (self._whitened[:-1] * counts[:, None, :]) @ self._whitened.T
        spectra = np.linalg.eigvalsh(products[:, :, :-1])
        is_sound = spectra[:, 0] * _WORST_CONDITION > np.maximum(spectra[:, -1], 1)
        steps = np.linalg.solve(products[is_sound, :, :-1], products[is_sound, :, -1:])[:, :, 0]
        kept = self.solution.kept
        values = np.tile(self.solution.coefficients, (len(block), 1))
        values[np.ix_(is_sound, kept)] += steps @ self.solution.inverse_factor.T
        for k in np.flatnonzero(~is_sound):
            exact = least_squares(
                self.x[:, kept], self.y, self.weights * counts[k], intercept=self.intercept
            )
            values[k, kept] = np.where(exact.in_dependence(), np.nan, exact.coefficients)
        return values


def statistic_of(data: Any, function: Callable[..., Any] | None) -> Statistic:
    """What the arguments of ``boot`` ask it to compute."""
    is_fit = isinstance(data, Result)
    if not callable(function) and not (is_fit and function is None):
        takes = "a refitted model" if is_fit else "(data, index)"
        raise DataError(
            f"statistic= must be a function of {takes}, not {function!r}. "
            "The number of replicates is R=."
        )
    if is_fit:
        require_fit(data, "boot")
        return _of_fit(data, function)
    assert function is not None
    if isinstance(data, list | tuple | range):
        data = np.array(data)
    data = deepcopy(data) if getattr(data, "shape", ()) else as_frame(data)
    n = data.shape[0]
    if n < 2:
        raise DataError(f"The bootstrap needs at least 2 rows, but the data has {n}.")
    try:
        original = function(data, np.arange(n))
    except (TypeError, LookupError) as error:
        raise DataError(
            f"The statistic failed on the data itself ({type(error).__name__}: {error!s:.200}). It "
            "is called as statistic(data, index), where index holds 0-based positions: "
            "lambda data, index: data.iloc[index].mean()."
        ) from error
    return OfData(n, as_values(original), data, function)


def _of_fit(fit: Fit, function: Callable[[Any], Any] | None) -> Statistic:
    """A function of the fit; by default, its coefficients."""
    rows, n, counts = counted_rows(fit), fit.sample_size, fit.frequencies
    if function is not None:
        return OfFit(n, as_values(function(fit)), fit, function, frequencies=counts)
    try:
        original = as_values(fit.coef_of_refit(fit))
    except NotApplicableError:
        raise DataError(
            f"This model ({fit.title}) has no coefficients. Say what to bootstrap: "
            "boot(fit, lambda refit: refit.predict(new))."
        ) from None
    if not (has_least_squares(fit) and not fit.has_curves):
        return OfFit(n, original, fit, fit.coef_of_refit, frequencies=counts)
    if not (is_least_squares(fit) and isinstance(fit.solution, LeastSquares) and fit.rank):
        return ReweightedCoefficients(n, original, fit, frequencies=counts)
    frame = fit.frame if len(rows) == len(fit.frame) else fit.frame.take(rows)
    y = fit.observed(frame) - frame.offset_or_zeros
    intercept = fit.design.terms.intercept
    return LeastSquaresCoefficients(
        len(rows), original, frame.matrix, y, frame.weights_or_ones, intercept, fit.solution
    )


def counted_rows(fit: Fit) -> Ints:
    """The rows that can be drawn: those with some weight."""
    return np.flatnonzero(fit.frame.weights_or_ones)


def _levels(fit: Fit) -> dict[str, tuple[str, ...]]:
    codings = fit.design.codings.items()
    levels = {label: c.labels for label, c in codings if isinstance(c, FactorCoding)}
    return {**levels, fit.design.response: tuple(fit.response.class_labels)}


def _new_hazard(fit: Fit, model: Fit) -> str | None:
    """A note of the refit's, if it has more than the model first had."""
    new = [note for note in model.notes if note not in fit.notes]
    return new[-1] if new and (fit.procedure or len(model.notes) > len(fit.notes)) else None
