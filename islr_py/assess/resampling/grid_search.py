"""A grid search by cross-validation, which can be repeated on part of the rows."""

import inspect
import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import refuse_unknown
from islr_py.arrays import Floats, Ints
from islr_py.assess.resampling import runner
from islr_py.assess.resampling.fold_errors import FoldErrors, fold_errors, refuse_single_rows
from islr_py.assess.resampling.out_of_fold import fill_folds, lost_row_notes, predict_rows
from islr_py.assess.resampling.sampling import Sampling
from islr_py.assess.resampling.splits import Splits, consecutive_splits, given_splits, random_splits
from islr_py.core.call import Call
from islr_py.core.fit import Fit
from islr_py.core.predictions import Loss, Predictions
from islr_py.core.procedure import Recipe, has_dot
from islr_py.errors import DataError, count, listing
from islr_py.formula.inputs import Inputs
from islr_py.formula.parser import parse_formula
from islr_py.numerics.random import RandomStream, stream
from islr_py.results.code import PythonScript, RScript, python_value

_MOST_CANDIDATES = 100_000
_FIXING_THE_ROWS = ("formula", "data", "subset", "weights", "offset", "contrasts", "env")
_TIE = 1e-12


@dataclass(frozen=True, eq=False)
class ParameterGrid:
    """The values to try.

    ``in_formula`` are names that the formula uses, and not arguments. ``smoothing`` are arguments
    that make the model simpler when raised.
    """

    ranges: Mapping[str, list[Any]]
    in_formula: frozenset[str]
    smoothing: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, model: Callable[..., Any], formula: str, ranges: object, fixed: Mapping[str, Any]
    ) -> "ParameterGrid":
        """Check the argument ``ranges=``."""
        if not isinstance(ranges, Mapping):
            raise DataError('ranges= must be a dict of lists, such as {"cost": [0.1, 1, 10]}.')
        arguments = [p for p in inspect.signature(model).parameters if p not in _FIXING_THE_ROWS]
        if wrong := [name for name in ranges if name in _FIXING_THE_ROWS]:
            raise DataError(
                f"{listing(wrong)} cannot be tuned. Fit each choice, and use compare()."
            )
        if twice := [name for name in ranges if name in fixed]:
            hint = " The number of folds is cross=." if "k" in twice else ""
            raise DataError(f"{listing(twice)} is both in ranges= and fixed. Remove one.{hint}")
        in_formula = frozenset(ranges) & set(parse_formula(formula).right.names())
        refuse_unknown(f"{model.__name__}()", set(ranges) - in_formula, arguments)
        values = {name: _as_list(name, given) for name, given in ranges.items()}
        if (size := math.prod(map(len, values.values()))) > _MOST_CANDIDATES:
            raise DataError(
                f"ranges= makes {size:,} candidates; the limit is {_MOST_CANDIDATES:,}."
            )
        return cls(values, in_formula)

    @cached_property
    def candidates(self) -> list[dict[str, Any]]:
        """Every combination. The first name varies fastest, as in R's ``expand.grid``."""
        combinations = itertools.product(*list(self.ranges.values())[::-1])
        return [dict(zip(self.ranges, values[::-1], strict=True)) for values in combinations]

    def keywords(self, candidate: int, env: Mapping[str, Any] | None) -> dict[str, Any]:
        """What to pass to the model for one candidate."""
        values = self.candidates[candidate]
        keywords = {name: v for name, v in values.items() if name not in self.in_formula}
        if self.in_formula:
            keywords["env"] = {**(env or {}), **{name: values[name] for name in self.in_formula}}
        return keywords

    def complexity(self, candidate: int) -> list[float]:
        """A key that sorts simpler candidates first, by each name in turn."""
        key = []
        for name, values in self.ranges.items():
            candidate, place = divmod(candidate, len(values))
            if are_numbers(values):
                is_reversed = name in self.smoothing and name not in self.in_formula
                key.append(-values[place] if is_reversed else values[place])
            else:
                key.append(place)
        return key

    def label(self, candidate: int) -> str:
        """Such as ``cost=1, gamma=0.5``."""
        values = self.candidates[candidate].items()
        return ", ".join(f"{name}={python_value(value, '...')}" for name, value in values)


def are_numbers(values: Sequence[Any]) -> bool:
    """Whether a range holds only numbers."""
    return all(isinstance(value, Real) and not isinstance(value, bool) for value in values)


def _as_list(name: str, given: Any) -> list[Any]:
    values = list(given) if pd.api.types.is_list_like(given) else [given]
    if not values:
        raise DataError(f"ranges= has no values for {name!r}.")
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    return sorted(values) if isinstance(given, set | frozenset) else values


@dataclass(frozen=True, eq=False)
class CandidateErrors:
    """Each candidate's errors, or None if it failed in a fold that another could manage."""

    grid: ParameterGrid
    splits: Splits
    folds: Sequence[FoldErrors | None]
    notes: Sequence[str]
    sign: int

    @cached_property
    def errors(self) -> Floats:
        """Each candidate's cross-validated error."""
        return np.array([np.nan if folds is None else folds.error for folds in self.folds])

    @cached_property
    def standard_errors(self) -> Floats:
        """The standard error of each."""
        return np.array([np.nan if folds is None else folds.se for folds in self.folds])

    def choice(self, rule: str) -> int:
        """The first with the best error; for "1se", the simplest within its standard error."""
        errors = self.sign * self.errors
        best = int(np.argmax(np.isclose(errors, np.nanmin(errors), rtol=_TIE, atol=0)))
        if rule == "min":
            return best
        limit = errors[best] + np.nan_to_num(self.standard_errors[best])
        return min(np.flatnonzero(errors <= limit).tolist(), key=self.grid.complexity)


@dataclass(frozen=True, eq=False)
class GridSearch:
    """The Procedure behind a tuned model. ``base``, any one candidate, fixes the rows used."""

    call: Call
    base: Fit
    grid: ParameterGrid
    loss: Loss
    cross: int
    given: Splits | None
    fold_column: str | None
    sampling: Sampling
    rule: str
    seed: int | None
    python: PythonScript
    r: RScript = field(default_factory=RScript)
    notes: tuple[str, ...] = ()
    # The further arguments of ``tune``, unless one is an array or a function.
    settings: Mapping[str, Any] | None = None

    @property
    def recipe(self) -> Recipe | None:
        if self.settings is None:
            return None
        inputs = self.base.inputs
        columns = (v for v in self.settings.values() if isinstance(v, str) and v in inputs.data)
        settings = {"ranges": self.grid.ranges, **self.settings}
        return Recipe("tune", inputs.using(*columns), self.call.options, settings)

    @property
    def uses(self) -> tuple[str, ...]:
        values = (value for tried in self.grid.ranges.values() for value in tried)
        columns = self.base.inputs.data.columns
        named = (value for value in values if isinstance(value, str) and value in columns)
        return (self.base.formula, *named, *self.sampling.uses)

    @property
    def origin(self) -> Fit:
        return self.base

    def repeat(self, inputs: Inputs) -> Fit:
        base = self.call.again(inputs, **self.grid.keywords(0, inputs.env))
        search = replace(
            self, base=base, given=self._given_for(base), sampling=self.sampling.on(base)
        )
        return search.refit(np.arange(len(base.frame)))

    def _given_for(self, base: Fit) -> Splits | None:
        """The given folds among other rows: from their column, or else by the rows' labels."""
        if self.fold_column is not None and self.fold_column in base.inputs.data:
            return given_splits(base, self.fold_column)
        known = self.base.frame.index
        if self.given is None or not (known.is_unique and base.frame.index.isin(known).all()):
            return None
        return self.given.within(known.get_indexer(base.frame.index))

    def is_overruled(self, formula: str | None, changes: Mapping[str, Any]) -> bool:
        in_formula, env = self.grid.in_formula, changes.get("env") or ()
        is_rewritten = formula is not None and not has_dot(formula)
        gone = in_formula - set(parse_formula(formula or "").right.names()) if is_rewritten else ()
        return all(
            name in env or name in gone if name in in_formula else name in changes
            for name in self.grid.ranges
        )

    def refit(self, rows: Ints) -> Fit:
        source = stream(self.seed)
        scores = self.score(rows, self.splits(rows, source), source, n_jobs=1)
        return self.fitted(scores.choice(self.rule), rows)

    def fitted(self, candidate: int, rows: Ints | None = None, counts: Ints | None = None) -> Fit:
        """One candidate, fitted to the data or to these positions among the rows used.

        With ``counts``, each of those rows stands for so many cases.
        """
        inputs = self.base.inputs
        if rows is not None and counts is not None:
            positions = self.base.frame.positions[rows[counts > 0]]
            inputs = replace(inputs.take(positions), weights=counts[counts > 0])
        elif rows is not None:
            inputs = inputs.resampled(self.base.frame.positions[rows])
        fit: Fit = self.call.again(inputs, **self.grid.keywords(candidate, inputs.env))
        return fit

    def splits(self, rows: Ints, source: RandomStream) -> Splits:
        """Folds of these rows: what remains of any that were given, or else by default e1071's."""
        if self.given is not None:
            is_whole = np.array_equal(rows, np.arange(self.given.n_rows))
            return self.given if is_whole else self.given.within(rows)
        counts = None if (every := self.base.frequencies) is None else every[rows]
        frame = self.base.frame.take(rows)
        if self.sampling.is_plain:
            return consecutive_splits(frame, counts, self.cross, source)
        sampling, k = self.sampling.take(rows), self.cross
        if sampling.groups and len(rows) < len(self.base.frame):
            k = min(k, len(sampling.groups))  # Within another's fold, fewer groups remain.
        return random_splits(frame, counts, "cross", k, sampling, source)

    def score(
        self, rows: Ints, splits: Splits, source: RandomStream, n_jobs: int | None
    ) -> CandidateErrors:
        """Cross-validate every candidate on the same folds of these rows."""
        refuse_single_rows(self.loss, splits)
        k, n_candidates = len(splits), len(self.grid.candidates)
        trial = partial(self._trial, rows, splits)
        seeds = runner.replicate_seeds(source, k) * n_candidates
        outcomes = runner.run_replicates(trial, lambda at: divmod(at, k), seeds, "Tuning", n_jobs)
        notes = runner.failure_notes(outcomes, "fit")
        trials = [outcomes[at : at + k] for at in range(0, len(outcomes), k)]
        worked = np.array([[not isinstance(o, runner.Failure) for o in trial] for trial in trials])
        competing = np.flatnonzero((worked == worked.any(axis=0)).all(axis=1)).tolist()
        base = self.base
        blank = base.response.blank(base.frame, probabilities=self.loss.needs_probabilities)
        held = {c: blank.take(rows[splits.rows]).recounted(splits.counts) for c in competing}
        parts = {c: fill_folds(held[c], splits, trials[c]) for c in competing}
        common = np.all([part.is_predicted for part in held.values()], axis=0)
        if not competing or not common.any():
            raise DataError(" ".join(["No rows could be predicted by all the candidates.", *notes]))
        if len(competing) < n_candidates:
            failed = [self.grid.label(c) for c in range(n_candidates) if c not in held]
            notes[0] += f" Not considered: {count(len(failed), 'candidate')}, {listing(failed, 3)}."
        poorest = min(competing, key=lambda c: held[c].is_predicted.sum())
        notes += lost_row_notes(parts[poorest])
        errors = {c: fold_errors(self.loss, held[c], splits, common) for c in competing}
        is_e1071s = self.given is None and self.sampling.is_plain
        if is_e1071s and (base.frame.weights is None or splits.counts is not None):
            # As in e1071, random folds count alike, though their sizes may differ by a row.
            errors = {c: replace(e, weights=np.sign(e.weights)) for c, e in errors.items()}
        folds = list(map(errors.get, range(n_candidates)))
        notes += [*errors[poorest].notes, *splits.notes]
        return CandidateErrors(self.grid, splits, folds, notes, self.loss.sign)

    def _trial(self, rows: Ints, splits: Splits, task: tuple[int, int]) -> Predictions:
        """Fit one candidate on one fold, and predict the rows held out."""
        candidate, fold = task
        left, test = splits.cases_left(fold), rows[splits.test(fold)]
        model = self.fitted(candidate, rows[splits.train(fold)] if left is None else rows, left)
        return predict_rows(self.base, model, test, self.loss.needs_probabilities)
