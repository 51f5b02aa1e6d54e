"""What subsets, penalties and components share: a run of linear models, of which one is in use."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints
from islr_py.core.predictions import HeldOut, cross_validated
from islr_py.errors import DataError, did_you_mean
from islr_py.formula.design import INTERCEPT
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Inputs
from islr_py.formula.syntax import quote_name
from islr_py.interface import Fit, training_frame
from islr_py.results.code import Code


class CandidatesFit(Fit):
    """A fit that holds several sets of coefficients. ``_folds`` are those that chose among them.

    ``_fold_means`` has each row's mean under the model in use, fitted without the row's fold.
    """

    _folds: Ints | None = None
    _fold_means: Floats | None = None

    @property
    def foldid(self) -> pd.Series | None:
        """Each row's cross-validation fold, from 1, if the fit was cross-validated."""
        if self._n_folds is None:
            return None
        return self.frame.series(np.asarray(self._folds) + 1)

    @cached_property
    def _n_folds(self) -> int | None:
        return None if self._folds is None else int(self._folds.max()) + 1

    @property
    def r_foldid(self) -> str:
        """A line of R that defines ``foldid``, or says what it holds, if folds were given."""
        given = self.call.options.get("foldid")
        if not isinstance(given, str) or isinstance(given, Code):
            return "" if given is None else "# foldid holds the values of fit.foldid."
        frame = self.call.r("model.frame", {"foldid": Code(quote_name(given))})
        return f'foldid <- as.integer(factor({frame}[["(foldid)"]]))'

    @property
    def _names(self) -> list[str]:
        return [INTERCEPT, *self.design.predictor_columns]

    def fitted_again(self, formula: str | None = None, **changes: Any) -> Self:
        """Fit again with a changed formula or other arguments. Rows keep any folds given."""
        given: Any = self.call.options.get("foldid")
        n = len(self.inputs.data)
        if np.ndim(given) == 1 and np.size(given) != n and not {"data", "foldid"} & changes.keys():
            changes["foldid"] = np.full(n, np.nan)
            changes["foldid"][self.frame.positions] = self._folds
        return super().fitted_again(formula, **changes)

    def held_out(self) -> HeldOut | None:
        if self._folds is None or (means := self._fold_means) is None:
            return None
        k = self._folds.max() + 1
        kind = "leave-one-out" if k == len(np.unique(self.frame.positions)) else f"{k}-fold"
        values = means.copy() if self.classes is None else np.column_stack([1 - means, means])
        return HeldOut(cross_validated(f"{kind} cross-validation (as used for tuning)"), values)

    def _arguments_for(self, rows: Ints, inputs: Inputs) -> dict[str, Any]:
        if self._folds is None or self.call.options["foldid"] is None:
            return {}
        return {"foldid": self._folds[rows] if np.ptp(self._folds[rows]) else None}


def require_variation(frame: ModelFrame, y: Floats, model: str) -> None:
    """Refuse data in which no predictor, or the response, varies among the rows that count."""
    counted = slice(None) if frame.weights is None else frame.weights > 0
    x = frame.predictor_matrix[counted]
    if not (x != x[0]).any():
        raise DataError(f"{model}() needs at least one predictor that varies in the rows used.")
    if np.ptp(y[counted]) == 0:
        raise DataError(f"{frame.design.response} is constant, so {model}() has nothing to fit.")
    if max(x.max(), -x.min(), np.abs(y).max()) > 1e150:
        raise DataError("The values are too large to square. Rescale the columns.")


def named_columns(frame: ModelFrame, argument: str, names: str | Sequence[str]) -> list[int]:
    """The positions among the predictor columns of these columns, or of these terms' columns."""
    design = frame.design
    known = {t: (at - design.terms.intercept).tolist() for t, at in design.term_columns.items()}
    known |= {column: [at] for at, column in enumerate(frame.predictor_columns)}
    positions: list[int] = []
    for name in names if pd.api.types.is_list_like(names) else [names]:
        if not isinstance(name, str) or name not in known:
            raise DataError(
                f"{argument}= takes the names of terms or columns, and {name!r} is neither."
                + did_you_mean(str(name), known)
            )
        positions += known[name]
    return sorted(set(positions))


def columns_for(inputs: Inputs, **reading: Any) -> tuple[str, ...]:
    """The predictor columns that a formula makes from these rows."""
    return training_frame(inputs, **reading).predictor_columns
