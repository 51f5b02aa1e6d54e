"""Several models' errors on the same rows: held out by fold, in a test table, or trained on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from islr_py.arrays import Mask
from islr_py.assess.assessed_rows import (
    NOTHING_TO_ASSESS,
    assessed_frame,
    leak_notes,
    left_out_notes,
)
from islr_py.assess.resampling.fold_errors import FoldErrors, fold_errors
from islr_py.assess.resampling.out_of_fold import hold_out
from islr_py.assess.resampling.sampling import RowGroups, Sampling
from islr_py.assess.resampling.splits import Splits
from islr_py.core.fit import Fit
from islr_py.core.predictions import Loss, Predictions
from islr_py.errors import DataError, count, listing
from islr_py.numerics.random import RandomStream
from islr_py.numerics.roc import Ranking

_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Contest:
    """Each model's predictions and errors, over the rows that all of them could predict."""

    loss: Loss
    method: str
    held: Mapping[str, Predictions]
    errors: Mapping[str, FoldErrors]
    notes: Sequence[str]
    splits: Splits | None = None
    is_training: bool = False

    @property
    def leader(self) -> str:
        """The first model with the best value of the loss."""
        return self.best_first[0]

    @property
    def best_first(self) -> list[str]:
        """The models, from the best to the worst."""
        return sorted(self.errors, key=lambda name: self.loss.sign * self.errors[name].error)

    @cached_property
    def rankings(self) -> dict[str, Ranking]:
        """What makes each model's ROC curve, if there are two classes and both occur."""
        return {
            name: Ranking.of(held.scores, held.observed == 1, held.weights)
            for name, held in self.held.items()
            if held.scores is not None and np.ptp(held.observed) > 0
        }

    def table(self) -> pd.DataFrame:
        """A row for each model. Training errors have another name, and no standard errors."""
        best, errors = self.errors[self.leader], self.errors.values()
        rows = [(e.error, e.se, *_gap(e, best)) for e in errors]
        table = pd.DataFrame(
            rows, list(self.errors), ["error", "se", "difference", "difference.se"]
        )
        if self.rankings and not self.loss.higher_is_better:
            table["AUC"] = [ranking.area for ranking in self.rankings.values()]
        return table.filter(["error", "AUC"]).add_prefix("training.") if self.is_training else table


def _gap(errors: FoldErrors, best: FoldErrors) -> tuple[float, float]:
    """With its SE. Models that predict alike, as lm and a balanced lmer do, differ by rounding."""
    gap, se = abs(errors.error - best.error), errors.se_of_difference(best)
    return (0.0, 0.0) if gap + se < _ROUNDING * abs(best.error) else (gap, se)


def on_folds(
    models: Mapping[str, Fit], loss: Loss, splits: Splits, source: RandomStream, n_jobs: int | None
) -> Contest:
    """Cross-validate every model on the same folds."""
    results = hold_out(list(models.values()), splits, source, loss, n_jobs)
    held = {name: part for name, (part, _) in zip(models, results, strict=True)}
    notes = _owned({name: said for name, (_, said) in zip(models, results, strict=True)})
    common = _predicted_by_all(held)
    if notes and not common.all():
        rows = _counted(held, common & splits.in_first_repeat)
        notes.append(f"Every model is judged on the same {rows}.")
    held, errors = _judged(held, loss, splits, common)
    notes += [*next(iter(errors.values())).notes, *splits.notes]
    return Contest(loss, splits.method, held, errors, notes, splits)


def on_table(
    models: Mapping[str, Fit], loss: Loss, table: pd.DataFrame | None, groups: RowGroups | None
) -> Contest:
    """Every model's errors on a test table, or else on the training rows. Nothing is refitted.

    The standard errors come from the rows, or from any ``groups`` of them.
    """
    held, overlaps = {}, {}
    for name, fit in models.items():
        frame = assessed_frame(fit, table, None, "compare")
        own = fit.response.predictions(fit, frame, probabilities=loss.needs_probabilities)
        held[name] = own if table is None else own.spread(frame.positions, len(table))
        overlaps[name] = leak_notes(fit, table, frame)
    predicted = _predicted_by_all(held)
    common = predicted & (next(iter(held.values())).weights > 0)
    _require_same_truth(held, common)
    # Each row or group is its own fold, unless the loss has just one value for them all.
    is_by_row, every = loss.is_linearised or not loss.is_pooled, np.arange(len(common))
    groups = groups if is_by_row else None
    fold = groups.codes if groups else every * is_by_row
    labels = pd.RangeIndex(fold.max() + 1)
    splits = Splits("", len(every), every, fold, labels, is_one_case_out=is_by_row and not groups)
    splits = replace(splits, sampling=Sampling(groups))
    rows = _counted(held, common, "training " if table is None else "test ")
    notes = [*left_out_notes(int((~predicted).sum())), *_owned(overlaps)]
    judged = _judged(held, replace(loss, is_pooled=False), splits, common)
    method = f"on {rows}{splits.sampling.manner}"
    return Contest(loss, method, *judged, notes, is_training=table is None)


def _require_same_truth(held: Mapping[str, Predictions], common: Mask) -> None:
    """A response such as scale(y) is not the same for models that learnt from different rows."""
    (name, first), *others = ((name, part.take(common)) for name, part in held.items())
    for other, part in others:
        for what, field in {"responses": "observed", "weights": "weights"}.items():
            if not np.allclose(getattr(first, field), getattr(part, field), atol=0):
                raise DataError(
                    f"compare() cannot compare {name} and {other}: in the test rows, their {what} "
                    "differ."
                )


def _counted(held: Mapping[str, Predictions], common: Mask, kind: str = "") -> str:
    rows = next(iter(held.values())).take(common)
    return count(rows.n_cases, kind + ("row" if rows.counts is None else "case"))


def _owned(notes: Mapping[str, Sequence[str]]) -> list[str]:
    """Each distinct note once, with the models that it is about."""
    owners: dict[str, list[str]] = {}
    for name, said in notes.items():
        for note in said:
            owners.setdefault(note, []).append(name)
    return [f"For {listing(names)}: {note}" for note, names in owners.items()]


def _predicted_by_all(held: Mapping[str, Predictions]) -> Mask:
    common = np.asarray(np.all([part.is_predicted for part in held.values()], axis=0))
    if not common.any():
        raise DataError(NOTHING_TO_ASSESS)
    return common


def _judged(
    held: Mapping[str, Predictions], loss: Loss, splits: Splits, common: Mask
) -> tuple[dict[str, Predictions], dict[str, FoldErrors]]:
    errors = {name: fold_errors(loss, part, splits, common) for name, part in held.items()}
    return {name: part.take(common) for name, part in held.items()}, errors
