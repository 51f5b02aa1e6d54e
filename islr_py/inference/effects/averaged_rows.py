"""The rows that an average runs over: their weights, their groups, and changes made to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import scipy

from islr_py.arrays import Floats, Ints
from islr_py.core.fit import Fit
from islr_py.core.response import TrialsResponse
from islr_py.core.result import Result
from islr_py.data.columns import read_column
from islr_py.data.frames import Data, as_frame, with_row_as_table
from islr_py.data.vectors import Factor, Numeric, Vector
from islr_py.errors import DataError, NotApplicableError, count, listing
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Inputs, PerRow
from islr_py.formula.rows import per_row, row_expression
from islr_py.formula.values import UnseenLevelError, column_of_numbers
from islr_py.inference.capabilities import has_coefficients
from islr_py.inference.effects.engine import Quantities, averaged_predictions
from islr_py.inference.estimates import Covariance, Estimates
from islr_py.inference.predictor_grids import as_column, without_empty_cells
from islr_py.numerics.memory import check_size

MOST_ESTIMATES = 100_000
MOST_SETTINGS = 10_000
_MOST_PREDICTIONS = 10**9
_GIVEN = "the weights given"
_OWN_COLUMNS = "term contrast estimate std.error df statistic p.value conf.low conf.high".split()  # noqa: SIM905


@dataclass(frozen=True, eq=False)
class AveragedRows:
    """Each row's group is its position in ``labels``, and its share of that group sums to 1."""

    fit: Fit
    frame: ModelFrame
    groups: Ints
    shares: Floats
    labels: pd.DataFrame
    weighted_by: str | None
    parameters: Estimates | None
    ignores_trials: bool
    is_own: bool

    @classmethod
    def of(
        cls,
        fit: Fit,
        by: Sequence[str],
        newdata: Data | None,
        weights: PerRow | bool,
        vcov: Covariance,
    ) -> "AveragedRows":
        """The rows used, or the complete new ones, less any that have no weight."""
        parameters = parameters_of(fit, vcov)
        if newdata is None:
            inputs, frame = fit.inputs, fit.frame
        else:
            table = as_frame(with_row_as_table(newdata, fit.design.sources), "newdata")
            inputs, frame = Inputs(fit.formula, table), fit.frame_for(table)
        sizes, weighted_by = _row_weights(fit, inputs, frame, weights)
        if not sizes.any():
            raise DataError("There is no row to average: each has a missing value or no weight.")
        if not sizes.all():
            frame, sizes = frame.take(np.flatnonzero(sizes)), sizes[sizes > 0]
        columns = {
            column_name(fit, name): read_column(
                inputs.column(name, "by=").take(frame.positions), name, as_labels=True
            )
            for name in by
        }
        groups, labels = grouped({k: label_column(v) for k, v in columns.items()}, len(frame))
        shares = sizes / np.bincount(groups, sizes)[groups]
        has_trials = isinstance(fit.response, TrialsResponse) and weights is None
        ignores_trials = has_trials and _own_weights(fit, inputs, frame, True) is not None
        facts = weighted_by, parameters, ignores_trials, newdata is None
        return cls(fit, frame, groups, shares, labels, *facts)

    @property
    def width(self) -> int:
        """The number of averages: one for each group and class."""
        return len(self.labels) * max(len(self.fit.several_classes), 1)

    def refuse_too_many(self, names: Sequence[str], settings: int, contrasts: int = 0) -> None:
        """Stop before predicting at so many settings of these variables, or comparing so many."""
        estimates = max(settings, contrasts) * self.width
        for size, what, most in (
            (settings, "combinations of values", MOST_SETTINGS),
            (estimates, "estimates", MOST_ESTIMATES),
            (settings * len(self.frame), "predictions", _MOST_PREDICTIONS),
        ):
            if size > most:
                raise DataError(
                    f"The grid of {listing([*names, *self.labels])} is too large: it needs "
                    f"{size:,} {what}, and the limit is {most:,}. Use fewer variables or values."
                )
        if self.parameters is not None:
            check_size("The estimates' derivatives", estimates, len(self.parameters.values))

    def averages(self, changed: Mapping[str, Vector], factors: Any = 1.0) -> Quantities:
        """Each group's mean of ``factors`` × the prediction, with some columns changed.

        A single value goes into every row. A group with a row that has no prediction is NaN.
        """
        n, k = len(self.frame), len(self.labels)
        frame, kept = self.frame, np.arange(n)
        if full := {name: v if len(v) == n else v.take(0 * kept) for name, v in changed.items()}:
            frame, kept = usable_rows(self.fit, {**self.frame.sources, **full}, n)
        entries = (self.shares * factors)[kept], (self.groups[kept], np.arange(len(kept)))
        shares = scipy.sparse.csr_array(entries, (k, len(kept)))
        if not len(kept):
            frame, shares = self.frame, scipy.sparse.csr_array((k, n))
        labels = pd.DataFrame(index=range(k))
        found = averaged_predictions(self.fit, frame, shares, labels, vcov=self.parameters)
        is_short = np.bincount(self.groups[kept], minlength=k) < np.bincount(self.groups)
        raw = np.where(np.repeat(is_short, self.width // k), np.nan, found.raw)
        return replace(found, raw=raw)

    def __str__(self) -> str:
        weighted = f", weighted by {self.weighted_by}" if self.weighted_by else ""
        weighted = weighted or ", each counted once" * self.ignores_trials
        is_sample = self.fit.holds_part_of_rows and self.is_own
        return "a random sample of " * is_sample + count(len(self.frame), "row") + weighted


def require_model(fit: object, verb: str) -> None:
    """Refuse anything but a model fitted from a formula."""
    if not isinstance(fit, Fit):
        kind = type(fit).__name__
        hint = " For this result, use summary() or report()." * isinstance(fit, Result)
        raise NotApplicableError(
            f"{verb}() takes a model fitted from a formula to predict a response, not {kind}.{hint}"
        )
    fit.require_effects(verb)


def parameters_of(fit: Fit, vcov: Covariance) -> Estimates | None:
    """What the predictions depend on, with that covariance; None without coefficients."""
    if has_coefficients(fit):
        return fit.parameters(vcov)
    if vcov is not None:
        raise DataError(f"vcov= needs a model with standard errors. {fit.title} has none.")
    return None


def usable_rows(fit: Fit, sources: Mapping[str, Vector], n: int) -> tuple[ModelFrame, Ints]:
    """A frame of the rows at which the formula has a value, and their positions among all n."""
    try:
        frame, kept = without_empty_cells(fit.design, sources, n)
    except UnseenLevelError:
        return fit.frame.take(np.arange(0)), np.arange(0)
    return frame, kept[frame.positions]


def column_name(fit: Fit, name: str) -> str:
    """A data column's name in the result: "df.1" for "df", since the result has its own."""
    is_taken = name in _OWN_COLUMNS or (name == "group" and bool(fit.several_classes))
    return f"{name}.1" if is_taken else name


def label_column(vector: Vector) -> Any:
    """Values as a column of labels. marginaleffects sorts plain text with capitals first."""
    is_text = isinstance(vector, Factor) and vector.is_text
    column = as_column(vector)
    return column.reorder_categories(sorted(column.categories, key=str)) if is_text else column


def grouped(columns: Mapping[str, Any], n: int) -> tuple[Ints, pd.DataFrame]:
    """Each row's group, and the groups that occur, sorted by the columns in turn."""
    if not columns:
        return np.zeros(n, np.intp), pd.DataFrame(index=range(1))
    table, groups = pd.DataFrame(columns), np.zeros(n, np.intp)
    for _, column in table.items():
        codes, distinct = pd.factorize(column, sort=True, use_na_sentinel=False)
        groups = pd.factorize(groups * len(distinct) + codes, sort=True)[0]
    return groups, table.take(np.unique(groups, return_index=True)[1]).reset_index(drop=True)


def _row_weights(
    fit: Fit, inputs: Inputs, frame: ModelFrame, weights: PerRow | bool
) -> tuple[Floats, str | None]:
    """How much each row counts, and the words for it. The fit's own count if they are cases."""
    is_used = (frame.weights_or_ones > 0).astype(np.float64)
    if weights is None or isinstance(weights, bool):
        wanted = fit.response.weight_means == "frequency" if weights is None else weights
        own = _own_weights(fit, inputs, frame, bool(weights)) if wanted else None
        if weights and own is None:
            raise DataError("weights=True means the fit's weights, but these rows have none.")
        return own or (is_used, None)
    return _evaluated(weights, inputs, frame), weights if isinstance(weights, str) else _GIVEN


def _own_weights(
    fit: Fit, inputs: Inputs, frame: ModelFrame, with_trials: bool
) -> tuple[Floats, str] | None:
    """The fit's weights, perhaps times its trials, unless it has none or new rows lack them."""
    given = fit.inputs.weights
    is_cbind = with_trials and isinstance(fit.response, TrialsResponse) and fit.response.is_cbind
    parts = [*([] if given is None else [given]), *([fit.design.response] * is_cbind)]
    if not parts:
        return None
    named = [] if given is None else [given if isinstance(given, str) else _GIVEN]
    words = " and ".join([*named, *["their trials"] * is_cbind])
    if fit.is_training(frame):
        return fit.response.case_weights(frame) if is_cbind else frame.weights_or_ones, words
    known = set(inputs.data)
    if any(
        not isinstance(p, str) or {*row_expression(p, fit.inputs).names()} - known for p in parts
    ):
        return None
    return np.prod([_evaluated(p, inputs, frame) for p in parts], axis=0), words


def _evaluated(weights: Any, inputs: Inputs, frame: ModelFrame) -> Floats:
    vector = per_row(weights, "weights=", inputs)[0].take(frame.positions)
    if isinstance(weights, str) and isinstance(vector, Numeric) and vector.values.ndim == 2:
        vector = Numeric(vector.values.sum(axis=1))  # The trials in cbind(yes, no).
    values = column_of_numbers(vector, "weights=")
    if not (np.isfinite(values) & (values >= 0)).all():
        raise DataError("weights= must be a number, 0 or more, in every row that is averaged.")
    return values
