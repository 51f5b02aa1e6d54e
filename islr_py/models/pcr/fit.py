"""The result of ``pcr`` and ``plsr``."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import flag, one_of, whole_number
from islr_py.arrays import Floats
from islr_py.core.summaries import TextSummary, one_row
from islr_py.data.frames import Data
from islr_py.formula.design import INTERCEPT
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Inputs
from islr_py.formula.training import training_frame
from islr_py.models.shared.candidates import CandidatesFit
from islr_py.numerics.components import Components
from islr_py.results.tables import Table


@dataclass(frozen=True, eq=False, repr=False)
class ComponentFitSummary(TextSummary):
    """R's summary of a regression on components, with the fit's tables of these names."""

    rmsep: pd.DataFrame
    explained_variance: pd.DataFrame


class ComponentFit(CandidatesFit):
    """The result of ``pcr`` or ``plsr``.

    ``ncomp_used`` answers when no number is named: the fit's ``ncomp=``, or else ``best_ncomp``.
    """

    ncomp_used: int
    _components: Components
    _msep: Mapping[str, Floats]

    predict_choices = ("ncomp",)

    @property
    def title(self) -> str:
        kind = "Principal component" if self.method == "svdpc" else "Partial least squares"
        return f"{kind} regression"

    @property
    def method(self) -> str:
        """R's name for the method: "svdpc" or "kernelpls"."""
        return "svdpc" if self.call.function.__name__ == "pcr" else "kernelpls"

    @property
    def ncomp(self) -> int:
        """The number of components fitted."""
        return len(self._components.x_shares)

    @property
    def best_ncomp(self) -> int:
        """The number with the least cross-validated error; without validation, all."""
        return int(self._msep["CV"][1:].argmin()) + 1 if "CV" in self._msep else self.ncomp

    @property
    def msep(self) -> pd.DataFrame:
        """Mean squared errors of prediction: rows "CV" and "adjCV", or else "train"."""
        return pd.DataFrame(dict(self._msep), [INTERCEPT, *self._size_labels]).T

    @property
    def rmsep(self) -> pd.DataFrame:
        """The square root of ``msep``."""
        return self.msep**0.5

    @property
    def explained_variance(self) -> pd.DataFrame:
        """The cumulative percentage of the variance of X, and of the response, in training."""
        shares = np.cumsum([self._components.x_shares, self._components.y_shares], axis=1)
        return pd.DataFrame(100 * shares, ["X", self.design.response], self._size_labels)

    @property
    def loadings(self) -> pd.DataFrame:
        """Each (scaled) column's slope on each component. The largest in each is positive."""
        names = list(self._slope_names)
        return pd.DataFrame(self._components.loadings, names, self._component_labels, copy=True)

    @property
    def scores(self) -> pd.DataFrame:
        """The components' values in the rows used."""
        return self._scores(self.frame, self.ncomp)

    @property
    def is_quick(self) -> bool:
        fits = 1 if self._folds is None else int(self._folds.max()) + 2
        return super().is_quick and fits * (self.frame.matrix.size + 20_000) <= 2_000_000

    def summary(self) -> ComponentFitSummary:
        """R's summary: the validation errors and the variance explained."""
        summary: ComponentFitSummary = super().summary()
        return summary

    def coef(
        self, ncomp: int | Sequence[int] | None = None, *, original_scale: bool = True
    ) -> pd.Series | pd.DataFrame:
        """The intercept and slopes in the data's units; a column for each of several ``ncomp``.

        ``original_scale=False`` gives R's: no intercept, and per SD if the fit was scaled.
        """
        names = [INTERCEPT, *self._slope_names]
        table = pd.DataFrame(self._components.coefficients, names, copy=True)
        if not flag("original_scale", original_scale):
            table = table.iloc[1:] * self._components.scale[:, None]
        return self._picked(table, ncomp)

    def predict(
        self,
        newdata: Data | None = None,
        ncomp: int | Sequence[int] | None = None,
        *,
        type: str = "response",
    ) -> pd.Series | pd.DataFrame:
        """Predictions, with a column for each of several ``ncomp``; or ``type="scores"``."""
        frame = self.frame_for(newdata)
        if one_of("type", type, ["response", "scores"]) == "scores":
            return self._scores(frame, self.ncomp if ncomp is None else self._size(ncomp))
        return self._picked(frame.table(self._components.predict(frame.predictor_matrix)), ncomp)

    def predict_mean(self, frame: ModelFrame) -> Floats:
        estimates = self._components.coefficients[:, self.ncomp_used]
        return np.asarray(estimates[0] + frame.predictor_matrix @ estimates[1:])

    def tidy(self, ncomp: int | None = None) -> pd.DataFrame:
        """A row for each coefficient, on the original scale."""
        estimates = self._estimates(self._size(ncomp))
        return Table.of(pd.DataFrame({"term": estimates.index, "estimate": estimates.to_numpy()}))

    def glance(self) -> pd.DataFrame:
        """The number of components in use, the variance they explain, and any validated error."""
        k = self.ncomp_used
        of_x, of_y = self.explained_variance.iloc[:, k - 1] / 100
        figures = {"ncomp": k, "x.variance": of_x, "r.squared": of_y}
        errors = {f"rmsep.{name}": np.sqrt(values[k]) for name, values in self._msep.items()}
        return one_row({**figures, **errors, "nobs": self.nobs()})

    @property
    def _size_labels(self) -> list[str]:
        return [f"{k} comps" for k in range(1, self.ncomp + 1)]

    @property
    def _component_labels(self) -> list[str]:
        return [f"Comp {k}" for k in range(1, self.ncomp + 1)]

    def _size(self, ncomp: object) -> int:
        return self.ncomp_used if ncomp is None else whole_number("ncomp", ncomp, 0, self.ncomp)

    def _estimates(self, size: int) -> pd.Series:
        names = [INTERCEPT, *self._slope_names]
        return pd.Series(self._components.coefficients[:, size], names, copy=True)

    def _picked(self, by_size: pd.DataFrame, ncomp: Any) -> pd.Series | pd.DataFrame:
        if np.ndim(ncomp) == 0:
            return by_size[self._size(ncomp)].rename(None)
        sizes = [self._size(k) for k in ncomp]
        return by_size[sizes].set_axis([f"{k} comps" for k in sizes], axis=1)

    def _scores(self, frame: ModelFrame, size: int) -> pd.DataFrame:
        parts = self._components
        scores = (frame.predictor_matrix - parts.centre) / parts.scale @ parts.projection[:, :size]
        return frame.table(scores, self._component_labels[:size])

    def _arguments_for(self, inputs: Inputs) -> dict[str, Any]:
        if (ncomp := self.call.options["ncomp"]) is None:
            return {}
        n, p = training_frame(inputs).predictor_matrix.shape
        return {"ncomp": min(ncomp, n - 1, p)}
