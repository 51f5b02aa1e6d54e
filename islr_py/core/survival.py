"""The survival kind of response: a time to an event, which may be censored."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, NamedTuple, cast

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints, Mask
from islr_py.core.model_info import ResponseKind
from islr_py.core.predictions import Loss, Predictions
from islr_py.core.response import Predictor, Response
from islr_py.core.response_checks import refuse_rows
from islr_py.core.ties import with_ties_restored
from islr_py.data.vectors import Factor, Numeric
from islr_py.errors import DataError, FormulaError
from islr_py.formula.design import Design
from islr_py.formula.frame import ModelFrame
from islr_py.formula.functions import canonical_name
from islr_py.formula.groups import as_groups, crossed
from islr_py.formula.survival import EVERY_ROW, SURVIVAL_FUNCTIONS
from islr_py.formula.syntax import FunctionCall
from islr_py.numerics.concordance import count_pairs
from islr_py.numerics.families import Family

# How a survival model reads its formula: pass it on to ``Training.of``.
SURVIVAL_READING: Mapping[str, Any] = {
    "specials": SURVIVAL_FUNCTIONS,
    "groupings": ("strata", "cluster"),
}
_ROUNDING = float(np.finfo(np.float64).eps) ** 0.5


class SurvivalTimes(NamedTuple):
    """A row is at risk after its ``start``, if there are any, up to and including its ``stop``."""

    start: Floats | None
    stop: Floats
    event: Mask


@dataclass(frozen=True)
class SurvivalResponse(Response):
    """``Surv(time, event)``, or if it ``has_start``, ``Surv(start, stop, event)``."""

    event_is: str = ""
    has_start: bool = False

    kind: ClassVar[ResponseKind] = "survival"

    @classmethod
    def of(cls, frame: ModelFrame, model: str) -> "SurvivalResponse":
        """The response of a training frame, which must have an event."""
        formula, y = frame.design.terms.formula, frame.response
        node = formula.response
        is_surv = isinstance(node, FunctionCall) and canonical_name(node.function) == "Surv"
        if not (is_surv and isinstance(y, Numeric) and y.names):
            message = f'{model}() needs a survival time, as in "Surv(time, status) ~ x".'
            raise FormulaError(message, formula.source, (node or formula.right).span)
        response = cls(frame.design.response, event_is=y.names[-1], has_start=len(y.names) == 3)
        response.require_enough(frame, np.arange(len(frame)))
        return response

    @property
    def weight_means(self) -> Literal["frequency"]:
        return "frequency"

    @property
    def event(self) -> str:
        """Which value is the event, such as "status = 2"."""
        return self.event_is

    @property
    def outcome(self) -> str:
        return "Log relative hazard" + f" ({self.event})" * (self.event != EVERY_ROW)

    def require_enough(self, frame: ModelFrame, rows: Ints) -> None:
        """Censored rows of a status coded 1 and 2 would be read afresh as events."""
        if not (self._columns(frame)[rows, -1] * frame.weights_or_ones[rows]).any():
            raise DataError(
                f"There are no events ({self.event}) in the rows used: every time is censored. "
                "Check the status, and any subset."
            )

    def times(self, frame: ModelFrame) -> SurvivalTimes:
        """The rows' times and events. Times that differ only by rounding error are made equal."""
        columns = self._columns(frame)
        least = columns[:, :-1].min(axis=1)
        advice = "Correct the times, or leave those rows out with subset=."
        refuse_rows(frame, least < 0, least, "has a negative time", advice)
        times = _with_ties_restored(columns[:, :-1])
        start, stop = times[:, 0] if self.has_start else None, times[:, -1]
        if start is not None:
            refuse_rows(frame, stop <= start, stop, "stops at or before its start", advice)
        return SurvivalTimes(start, stop, columns[:, -1] == 1)

    def observed(self, frame: ModelFrame) -> Floats:
        """Columns of the start (−1 if there is none), the stop, the event and the stratum."""
        start, stop, event = self.times(frame)
        strata = strata_of(frame)
        columns = -1 if start is None else start, stop, event, 0 if strata is None else strata.codes
        return np.column_stack(np.broadcast_arrays(*columns))

    def subjects(self, frame: ModelFrame) -> Ints | None:
        """Runs of rows that each start as the one above stops, if most late starts do so."""
        start, stop, _ = self.times(frame)
        if start is None:
            return None
        goes_on = np.r_[False, start[1:] == stop[:-1]]
        return np.cumsum(~goes_on) - 1 if 2 * goes_on.sum() > (start > start.min()).sum() else None

    def losses(self, family: Family | None = None) -> dict[str, Loss]:
        return {"concordance": CONCORDANCE}

    def error_scale(self, rows: Predictions) -> float:
        return 1.0

    def blank(self, frame: ModelFrame, **room: bool) -> Predictions:
        return replace(super().blank(frame), batch=np.zeros(len(frame), dtype=np.intp))

    def place(
        self,
        rows: Predictions,
        at: Ints,
        fit: Predictor,
        frame: ModelFrame,
        threshold: float | None,
    ) -> None:
        """A model's ``predict_mean`` is its log hazard. A row without its stratum has none."""
        if threshold is not None:
            raise DataError("threshold= is for classifiers, but this model predicts risks.")
        risks = with_ties_restored(fit.predict_mean(frame), frame)
        rows.predicted[at] = np.where(rows.observed[at, 3] < 0, np.nan, risks)

    def baseline(
        self, rows: Predictions, training: ModelFrame, offset: Floats | None = None
    ) -> Predictions:
        return replace(rows, predicted=np.zeros(len(rows)) if offset is None else offset)

    def predicted(
        self, fit: Predictor, frame: ModelFrame, type: str | None, threshold: float | None
    ) -> pd.Series:
        return frame.series(fit.predict_mean(frame))

    def augmented(self, fit: Predictor, frame: ModelFrame) -> dict[str, Any]:
        return {".fitted": fit.predict_mean(frame)}

    def expected(self, fit: Predictor, frame: ModelFrame) -> Floats:
        return fit.predict_mean(frame)[:, None]

    def _columns(self, frame: ModelFrame) -> Floats:
        assert isinstance(frame.response, Numeric)
        return frame.response.values


def strata_of(frame: ModelFrame) -> Factor | None:
    """Each row's stratum, over all the ``strata()`` terms; None if the formula has none."""
    terms = [part.node for part in frame.design.terms.groupings if part.kind == "strata"]
    for node in terms:
        if node.text not in frame.groups:
            needed = ", ".join(frame.design.sources_of(node))
            raise DataError(f"The new data needs {needed}, for {node.text}.")
    return crossed([frame.groups[node.text] for node in terms], ", ") if terms else None


def stratifying(design: Design) -> list[str]:
    """The columns of the data that ``strata()`` terms read."""
    return design.sources_of(*(k.node for k in design.terms.groupings if k.kind == "strata"))


def period_times(frame: ModelFrame, name: str) -> Floats | None:
    """When each row's level of a column starts and stops, if its levels are successive periods."""
    y, source = frame.response, frame.sources.get(name)
    if source is None or not isinstance(y, Numeric) or y.values.shape[1:] != (3,):
        return None
    _, codes = np.unique(as_groups(source).codes, return_inverse=True)
    levels = pd.DataFrame(y.values[:, :2]).groupby(codes).agg({0: "min", 1: "max"}).to_numpy()
    in_order = levels[levels[:, 0].argsort()]
    return levels[codes] if (in_order[1:, 0] >= in_order[:-1, 1]).all() else None


def clusters_of(frame: ModelFrame) -> Ints:
    """Each row's cluster. A row without one, as where there is no such term, is its own."""
    terms = [part.by for part in frame.design.terms.groupings if part.kind == "cluster"]
    if sum(len(by.terms) for by in terms) > 1:
        raise DataError(
            'A model has one cluster(). For several, write summary(fit, vcov="~ a + b").'
        )
    factors = [frame.groups.get(label) for by in terms for label in by.variables]
    if not factors or None in factors:
        return np.arange(len(frame))
    groups = crossed(cast(list[Factor], factors))
    return np.where(groups.missing(), len(groups.levels) + np.arange(len(frame)), groups.codes)


def _concordances(rows: Predictions) -> Floats:
    """C in the row's batch, plus its influence on that. A batch without pairs takes the mean."""
    values = np.empty(len(rows))
    for batch in np.unique(batches := np.zeros(len(rows)) if rows.batch is None else rows.batch):
        part = rows.take(at := batches == batch)
        found = count_pairs(part.observed, part.predicted, part.weights)
        values[at] = found.value + part.weights.sum() * found.influence
    if (is_known := ~np.isnan(values)).any():
        values[~is_known] = np.average(values[is_known], weights=rows.weights[is_known])
    return values


CONCORDANCE = Loss(
    "concordance",
    _concordances,
    is_pooled=True,
    higher_is_better=True,
    needs="an event that another row outlives",
    is_linearised=True,
)


def _with_ties_restored(times: Floats) -> Floats:
    """R's timefix: a gap of at most 1.5e-8, or that share of the mean time, is closed downwards."""
    if len(distinct := np.unique(times)) < 2:
        return times
    is_apart = np.diff(distinct, prepend=-np.inf) > _ROUNDING * max(1, distinct.mean())
    if is_apart.all():
        return times
    moved = pd.Index(distinct[~is_apart]).get_indexer(pd.Index(times.ravel())).reshape(times.shape)
    targets = distinct[is_apart][np.cumsum(is_apart)[~is_apart] - 1]
    return np.where(moved < 0, times, np.append(targets, np.nan)[moved])
