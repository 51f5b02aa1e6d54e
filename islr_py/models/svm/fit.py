"""A fitted support vector machine."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from islr_py.arguments import flag, one_of
from islr_py.arrays import Floats, Ints
from islr_py.core.copies import case_numbers
from islr_py.core.fit import Classifier
from islr_py.core.summaries import one_row
from islr_py.data.frames import Data
from islr_py.errors import DataError, quietly
from islr_py.formula.design import INTERCEPT
from islr_py.formula.frame import ModelFrame
from islr_py.models.shared.training_error import training_error
from islr_py.models.svm.scaling import Scaling
from islr_py.numerics import platt
from islr_py.numerics.support_vectors import REST, Machines
from islr_py.results.tables import Table

CLASSIFICATION, REGRESSION = "C-classification", "eps-regression"

_QUICK_KERNEL_CELLS = 20_000_000
_KERNEL_CONSTANTS = {
    "linear": (),
    "polynomial": ("degree", "gamma", "coef0"),
    "radial": ("gamma",),
    "sigmoid": ("gamma", "coef0"),
}


class SvmFit(Classifier):
    """A support vector classifier or regression."""

    _machines: Machines
    _scaling: Scaling
    _cost_multipliers: Floats
    # The classes in the order in which the rows first show them, which breaks tied votes.
    _class_order: Ints

    has_free_probabilities: ClassVar[bool] = False

    simpler_when_larger = ("epsilon",)

    @property
    def title(self) -> str:
        """The book's name for the model."""
        if self.classes is None:
            return "Support vector regression"
        return f"Support vector {'classifier' if self.kernel == 'linear' else 'machine'}"

    @property
    def kernel(self) -> str:
        """The kernel's name."""
        return self._machines.settings.kernel

    @property
    def cost(self) -> float:
        """The price of violating the margin."""
        return self._machines.settings.cost

    @property
    def gamma(self) -> float:
        """The kernel's gamma, as given or by default."""
        return self._machines.settings.gamma

    @property
    def index(self) -> Ints:
        """The support vectors' positions, from 0, among the rows used."""
        return self._machines.index.copy()

    @property
    def tot_n_sv(self) -> int:
        """The number of support vectors."""
        return len(self._machines.index)

    @property
    def n_sv(self) -> pd.Series:
        """The number of support vectors in each class, in the order in which the rows show them."""
        if self.classes is None:
            return pd.Series({self.design.response: self.tot_n_sv})
        codes = self.observed(self.frame)
        counts = np.bincount(codes[self._machines.index], minlength=len(self.classes))
        return pd.Series(counts, list(self.classes)).take(self._class_order)

    @property
    def sv(self) -> pd.DataFrame:
        """The support vectors, after any scaling."""
        rows = self.frame.index.take(self._machines.index)
        return pd.DataFrame(
            self._machines.vectors, rows, list(self._scaling.design.columns), copy=True
        )

    @property
    def coefs(self) -> pd.DataFrame:
        """Each support vector's yᵢαᵢ in each machine: f(x) = Σ coefs K(sv, x) − rho."""
        rows = self.frame.index.take(self._machines.index)
        return pd.DataFrame(self._machines.coefs, rows, self.machine_labels, copy=True)

    @property
    def rho(self) -> float | pd.Series:
        """Minus the intercept of f(x); one for each of many machines."""
        rho = -self._machines.intercepts
        return float(rho[0]) if len(rho) == 1 else pd.Series(rho, self.machine_labels)

    @property
    def machine_labels(self) -> list[str]:
        """A name for each machine. As in R, "b/a" is positive for b and negative for a."""
        names = {REST: "rest", **dict(enumerate(self.response.class_labels))}
        contests = self._machines.contests
        return [f"{names[a]}/{names[b]}" for a, b in contests] or [self.design.response]

    @property
    def is_quick(self) -> bool:
        """The solver's work grows with rows × support vectors, and with the cost."""
        work = len(self.frame) * self.tot_n_sv * max(self.cost, 1) ** 0.5
        return super().is_quick and self._machines.converged and work <= _QUICK_KERNEL_CELLS

    def predict(
        self,
        newdata: Data | None = None,
        *,
        type: str | None = None,
        threshold: float | None = None,
    ) -> pd.Series | pd.DataFrame:
        """One prediction for each row; NaN where a predictor is missing.

        A classifier gives the class that wins the vote. ``type="decision"`` gives f(x), positive
        for the second of two levels, or a column for each machine. ``type="prob"`` gives
        probabilities by Platt's scaling, to which ``threshold`` also refers.
        """
        frame = self.frame_for(newdata)
        kinds = ["response"] if self.classes is None else ["class", "prob", "decision"]
        if one_of("type", type or kinds[0], kinds) != "decision":
            return self._prediction(frame, type, threshold)
        if threshold is not None:
            raise DataError('threshold= goes with type="class".')
        values, labels = self._decision_values(frame), self.machine_labels
        if len(labels) > 1:
            return frame.table(values, labels)
        return frame.series(values[:, 0], labels[0])

    def coef(self, scaled: bool = True) -> pd.Series | pd.DataFrame:
        """With the linear kernel, the b and w of f(x) = b + w·x; a row for each of many machines.

        As in R they apply to the scaled columns and response. ``scaled=False`` gives them in the
        data's own units.
        """
        if self.kernel != "linear":
            raise self.not_applicable("coef", "only the linear kernel has coefficients")
        scaling, slopes, intercepts = (
            self._scaling,
            self._machines.slopes.T,
            self._machines.intercepts,
        )
        if not flag("scaled", scaled):
            slopes = slopes * scaling.response_spread / scaling.spreads
            intercepts = intercepts * scaling.response_spread + scaling.response_centre
            intercepts -= slopes @ scaling.centres
        values, names = np.column_stack([intercepts, slopes]), [INTERCEPT, *scaling.design.columns]
        if len(values) == 1:
            return pd.Series(values[0], names)
        return Table.of(pd.DataFrame(values, self.machine_labels, names))

    def margin_width(self) -> float | pd.Series:
        """2 / ‖w‖, the distance from one margin to the other, measured in the scaled columns."""
        if self.kernel != "linear" or self.classes is None:
            reason = "it needs a classifier with the linear kernel"
            raise self.not_applicable("margin_width", reason)
        with np.errstate(divide="ignore"):
            widths = 2 / np.linalg.norm(self._machines.slopes, axis=0)
        return float(widths[0]) if len(widths) == 1 else pd.Series(widths, self.machine_labels)

    def tidy(self) -> pd.DataFrame:
        """A row for each support vector: its label, its response, and its coefficient yᵢαᵢ."""
        index, labels = self._machines.index, self.machine_labels
        observed = self.observed(self.frame)[index]
        names = [f"coef.{label}" for label in labels] if len(labels) > 1 else ["coef"]
        columns: dict[str, Any] = {
            "row": list(self.frame.index.take(index)),
            "response": self.response.labelled(observed),
            **dict(zip(names, self._machines.coefs.T, strict=True)),
        }
        return Table.of(pd.DataFrame(columns))

    def glance(self) -> pd.DataFrame:
        """The settings, the number of support vectors and the training error."""
        loss = training_error(self)
        error = {"rmse": np.sqrt(loss)} if self.classes is None else {"error": loss}
        row = {"kernel": self.kernel, **self._constants, "n.sv": self.tot_n_sv, **error}
        return one_row({**row, "nobs": self.nobs()})

    def refit(self, rows: Ints) -> Self:
        """Fit again on these rows, leaving out the weight of any class that they lack."""
        if self.procedure or not isinstance(self.call.options["class_weights"], Mapping):
            return super().refit(rows)
        assert self.classes is not None
        present = np.unique(self.observed(self.frame)[rows])
        weights = {self.classes[k]: self._cost_multipliers[k] for k in present}
        inputs = self.inputs.resampled(self.frame.positions[rows])
        with quietly():
            refitted: Self = self.call.again(inputs, class_weights=weights)
        return refitted

    def without_training(self) -> Self:
        """A classifier first fits the curves for its probabilities, which need the rows."""
        bare = super().without_training()
        if self.classes is not None:
            vars(bare)["_curves"] = self._curves
        return bare

    def predict_mean(self, frame: ModelFrame) -> Floats:
        """f(x) in the response's own units."""
        scaling = self._scaling
        return (
            scaling.response_centre + scaling.response_spread * self._decision_values(frame)[:, 0]
        )

    def predict_probabilities(self, frame: ModelFrame) -> Floats:
        """Logistic curves of the decision values. The first call fits them, with five refits."""
        return platt.probabilities(self._machines, self._curves, self._decision_values(frame))

    def predict_codes(self, frame: ModelFrame, threshold: float | None = None) -> Ints:
        """The class that wins the vote, unless a threshold on the probability is given."""
        if threshold is not None:
            return super().predict_codes(frame, threshold)
        return self._machines.winners(self._decision_values(frame), self._class_order)

    def predict_scores(self, frame: ModelFrame) -> Floats:
        """With two classes, the decision values."""
        if len(self._machines.contests) > 1:
            return super().predict_scores(frame)
        return self._decision_values(frame)[:, 0]

    def _decision_values(self, frame: ModelFrame) -> Floats:
        """f(x) for each row and machine."""
        if self.is_training(frame):
            return self._training_values.copy()
        return self._machines.values(self._scaling.matrix(frame))

    @property
    def _constants(self) -> dict[str, float]:
        """The settings that bear on this model."""
        names = [
            "cost",
            *_KERNEL_CONSTANTS[self.kernel],
            *(["epsilon"] if self.classes is None else []),
        ]
        return {name: getattr(self._machines.settings, name) for name in names}

    @property
    def _is_one_versus_all(self) -> bool:
        """Whether each class has a machine against the rest."""
        return any(behind == REST for _, behind in self._machines.contests)

    @cached_property
    def _training_values(self) -> Floats:
        return self._machines.values(self._scaling.matrix(self.frame))

    @cached_property
    def _curves(self) -> Floats:
        codes, matrix = self.observed(self.frame), self._scaling.matrix(self.frame)
        weights, cases = self._cost_multipliers[codes], case_numbers(self.frame)
        return platt.calibrate(self._machines, matrix, codes, weights, cases)
