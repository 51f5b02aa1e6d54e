"""Support vector classification and regression, as R's package e1071 fits them."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from islr_py.arguments import flag, known_keywords, matched, number, one_of, positive, whole_number
from islr_py.arrays import Floats, Ints
from islr_py.core.copies import case_numbers
from islr_py.core.summaries import one_row
from islr_py.data.frames import Data
from islr_py.data.vectors import Factor, level_label
from islr_py.errors import DataError, FormulaError, listing
from islr_py.formula.design import INTERCEPT
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Env, Inputs, PerRow
from islr_py.formula.limits import MAX_DEGREE
from islr_py.interface import Classifier, Training, refuse_unused
from islr_py.models.shared.split_variables import Target, target_of
from islr_py.models.shared.training_error import training_error
from islr_py.models.svm.scaling import Scaling
from islr_py.numerics import platt, support_vectors
from islr_py.numerics.memory import check_size
from islr_py.numerics.support_vectors import KERNELS, REST, Machines, MachineSettings
from islr_py.results.tables import Table

CLASSIFICATION, REGRESSION = "C-classification", "eps-regression"

_QUICK_KERNEL_CELLS = 20_000_000
_KERNEL_CONSTANTS = {
    "linear": (),
    "polynomial": ("degree", "gamma", "coef0"),
    "radial": ("gamma",),
    "sigmoid": ("gamma", "coef0"),
}
ClassWeights = Mapping[Any, float] | pd.Series | str | None

_MOST_CLASSES = 100


class SvmFit(Classifier):
    """A support vector classifier or regression."""

    _machines: Machines
    _index: Ints
    _scaling: Scaling
    _cost_multipliers: Floats
    # The classes in the order in which the rows first show them, which breaks tied votes.
    _class_order: Ints

    has_free_probabilities: ClassVar[bool] = False

    simpler_when_larger = ("epsilon",)

    _learnt = ("_curves",)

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
        return self._index.copy()

    @property
    def tot_n_sv(self) -> int:
        """The number of support vectors."""
        return len(self._machines.vectors)

    @property
    def n_sv(self) -> pd.Series:
        """The number of support vectors in each class, in the order in which the rows show them."""
        if self.classes is None:
            return pd.Series({self.design.response: self.tot_n_sv})
        counts = np.bincount(self._responses, minlength=len(self.classes))
        return pd.Series(counts, list(self.classes)).take(self._class_order)

    @property
    def sv(self) -> pd.DataFrame:
        """The support vectors, after any scaling."""
        rows, columns = self._row_labels, list(self._scaling.design.columns)
        return pd.DataFrame(self._machines.vectors, rows, columns, copy=True)

    @property
    def coefs(self) -> pd.DataFrame:
        """Each support vector's yᵢαᵢ in each machine: f(x) = Σ coefs K(sv, x) − rho."""
        return pd.DataFrame(self._machines.coefs, self._row_labels, self.machine_labels, copy=True)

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
        scaling, machines = self._scaling, self._machines
        slopes, intercepts = machines.slopes.T, machines.intercepts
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
        labels, rows = self.machine_labels, self._row_labels
        names = [f"coef.{label}" for label in labels] if len(labels) > 1 else ["coef"]
        columns: dict[str, Any] = {
            **({} if rows is None else {"row": list(rows)}),
            "response": self.response.labelled(self._responses),
            **dict(zip(names, self._machines.coefs.T, strict=True)),
        }
        return Table.of(pd.DataFrame(columns))

    def glance(self) -> pd.DataFrame:
        """The settings, the number of support vectors and the training error."""
        loss = self._training_error
        error = {"rmse": np.sqrt(loss)} if self.classes is None else {"error": loss}
        row = {"kernel": self.kernel, **self._constants, "n.sv": self.tot_n_sv, **error}
        return one_row({**row, "nobs": self.nobs()})

    def _arguments_for(self, rows: Ints, inputs: Inputs) -> dict[str, Any]:
        if self.classes is None or not isinstance(self.call.options["class_weights"], Mapping):
            return {}
        present = np.unique(self.observed(self.frame)[rows])
        return {"class_weights": {self.classes[k]: self._cost_multipliers[k] for k in present}}

    def predict_mean(self, frame: ModelFrame) -> Floats:
        """f(x) in the response's own units."""
        scaling, values = self._scaling, self._decision_values(frame)[:, 0]
        return scaling.response_centre + scaling.response_spread * values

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
        names = ["cost", *_KERNEL_CONSTANTS[self.kernel], *["epsilon"] * (self.classes is None)]
        return {name: getattr(self._machines.settings, name) for name in names}

    @property
    def _is_one_versus_all(self) -> bool:
        """Whether each class has a machine against the rest."""
        return any(behind == REST for _, behind in self._machines.contests)

    @cached_property
    def _training_values(self) -> Floats:
        return self._machines.values(self._scaling.matrix(self.frame))

    @property
    def _row_labels(self) -> pd.Index | None:
        """Those of the support vectors, which a fit without its rows lacks."""
        return self.frame.index.take(self._index) if self.training else None

    @cached_property
    def _responses(self) -> Any:
        """Each support vector's value, or its position in ``classes``."""
        return self.observed(self.frame)[self._index]

    @cached_property
    def _training_error(self) -> float:
        return training_error(self)

    @cached_property
    def _curves(self) -> Floats:
        if self.classes is None:
            return np.empty((2, 0))
        codes, matrix = self.observed(self.frame), self._scaling.matrix(self.frame)
        weights, cases = self._cost_multipliers[codes], case_numbers(self.frame)
        return platt.calibrate(self._machines, matrix, codes, weights, cases)


@known_keywords
def svm(
    formula: str,
    data: Data,
    *,
    subset: PerRow = None,
    weights: PerRow = None,
    env: Env = None,
    kernel: str = "radial",
    cost: float = 1.0,
    gamma: float | None = None,
    degree: int = 3,
    coef0: float = 0.0,
    epsilon: float = 0.1,
    scale: bool = True,
    multiclass: str = "ovo",
    class_weights: ClassWeights = None,
    type: str | None = None,
    tolerance: float = 0.001,
    probability: bool = True,
    decision_values: bool = True,
) -> SvmFit:
    """Fit a support vector machine: a classifier for a factor, or a regression for a number.

    A classifier minimises ½ ‖w‖² + cost Σ max(0, 1 − y f(x)), and a regression minimises
    ½ ‖w‖² + cost Σ max(0, abs(y − f(x)) − epsilon).

    Parameters
    ----------
    formula, data, subset, env
        As for ``lm``. ``weights`` and offsets are refused.
    kernel
        ``"linear"``, u·v; ``"polynomial"``, (gamma u·v + coef0)^degree; ``"radial"``,
        exp(−gamma ‖u − v‖²); or ``"sigmoid"``, tanh(gamma u·v + coef0).
    cost
        The price of violating the margin. It runs opposite to the book's budget C.
    gamma, degree, coef0
        The kernel's constants. ``gamma`` defaults to 1 over the number of columns.
    epsilon
        In regression, the error that costs nothing: in standard deviations of a scaled response.
    scale
        Whether to standardise the numeric columns, and a numeric response.
    multiclass
        With more than two classes: ``"ovo"``, one versus one, or ``"ova"``, one versus all.
    class_weights
        Multipliers of ``cost`` by class, such as ``{"Yes": 5}``; or ``"inverse"`` for 1 / count.
    type
        ``"C-classification"`` or ``"eps-regression"``. By default the response decides.
    tolerance
        The solver's stopping criterion.
    probability, decision_values
        Taken so that R's calls run. ``predict(type=)`` always offers both.

    Returns
    -------
    SvmFit
        R's ``.index`` (from 0), ``.tot_n_sv``, ``.n_sv``, ``.sv``, ``.coefs`` and ``.rho``, where
        f(x) = Σ coefs K(sv, x) − rho. With the linear kernel, ``coef`` gives the slopes and
        ``.margin_width()`` twice the book's M.

    Notes
    -----
    Probabilities come from a logistic curve fitted to decision values from five fixed folds
    (Platt's scaling), so near a boundary the likeliest class can differ from the winner of the
    vote. As in R, a tied vote goes to the class that appears first in the training rows, and the
    first factor has a column for every level.

    The solver stops with a note after 10 million iterations, or 100 for each row if that is more.
    There may be 100 classes.

    Examples
    --------
    >>> from islr_py import load_data
    >>> svm("Purchase ~ .", load_data("OJ"), kernel="linear", cost=0.01).tot_n_sv
    560
    """
    flag("probability", probability)
    flag("decision_values", decision_values)
    training = Training.of(formula, data, subset, weights, env, copies=3.2)
    frame = training.frame
    refuse_unused(frame, "svm", weights=True)
    if not frame.design.terms.terms:
        raise FormulaError("svm() needs at least one predictor.", frame.design.terms.formula.source)
    if len(frame) < 2:
        raise DataError("svm() needs at least 2 rows, but only 1 is used.")
    target = _target(frame, type)
    scaling = Scaling.of(frame, flag("scale", scale), None if target.classes else target.values)
    settings = MachineSettings(
        matched("kernel", kernel, KERNELS),
        positive("cost", cost),
        1 / scaling.design.width if gamma is None else positive("gamma", gamma),
        whole_number("degree", degree, 1, MAX_DEGREE),
        number("coef0", coef0),
        number("epsilon", epsilon, 0),
        positive("tolerance", tolerance),
    )
    if isinstance(class_weights, pd.Series):
        class_weights = dict(class_weights)
    by_class = _class_weights(class_weights, target)
    one_of("multiclass", multiclass, ["ovo", "ova"])
    if target.classes is None:
        y = (target.values - scaling.response_centre) / scaling.response_spread
        machines = support_vectors.regress(scaling.matrix(frame), y, settings)
    else:
        against_rest = multiclass == "ova" and target.n_classes > 2
        train = support_vectors.one_versus_all if against_rest else support_vectors.one_versus_one
        machines = train(scaling.matrix(frame), target.codes, by_class[target.codes], settings)
    shape = {"gamma": gamma, "degree": degree, "coef0": coef0, "epsilon": epsilon, "scale": scale}
    task = {"multiclass": multiclass, "class_weights": class_weights, "type": type}
    options = {"kernel": settings.kernel, "cost": cost, **shape, **task, "tolerance": tolerance}
    notes = [*target.notes, *_notes(scaling, machines)]
    return SvmFit(
        **training.fields(svm, options, target.response, notes),
        _machines=machines,
        _index=machines.index,
        _scaling=scaling,
        _cost_multipliers=by_class,
        _class_order=support_vectors.appearance_order(
            target.codes if target.classes else np.arange(0)
        ),
    )


def _target(frame: ModelFrame, type: str | None) -> Target:
    if type is None:
        target = target_of(frame, "svm")
    elif matched("type", type, [CLASSIFICATION, REGRESSION]) == REGRESSION:
        target = Target.of_numbers(frame, "svm")
    else:
        target = Target.of_classes(frame, "svm")
    if (n_classes := target.n_classes) > _MOST_CLASSES:
        raise DataError(
            f"{frame.design.response} has {n_classes:,} classes, and svm() takes at most "
            f"{_MOST_CLASSES}. Merge the rare ones."
        )
    check_size("The table of decision values", len(frame), n_classes * (n_classes - 1) // 2)
    return target


def _class_weights(given: ClassWeights, target: Target) -> Floats:
    """What multiplies the cost in each class."""
    multipliers = np.ones(target.n_classes)
    if given is None:
        return multipliers
    if target.classes is None:
        raise DataError("class_weights= is for classifiers, but the response is a number.")
    factor = Factor(target.codes, target.classes)
    if isinstance(given, str):
        one_of("class_weights", given, ["inverse"])
        return multipliers / factor.counts()
    if not isinstance(given, Mapping):
        raise DataError(
            f"class_weights= must name its classes, as in {{{factor.labels[-1]!r}: 2}}."
        )
    for key, weight in given.items():
        level = key.item() if isinstance(key, np.generic) else key
        label = level_label(level) if isinstance(level, int | float) else str(level)
        if label not in factor.labels:
            raise DataError(
                f"class_weights= names {label!r}, but the classes are {listing(factor.labels)}."
            )
        multipliers[factor.labels.index(label)] = positive(f"class_weights[{label!r}]", weight)
    return multipliers


def _notes(scaling: Scaling, machines: Machines) -> list[str]:
    notes = []
    if constant := scaling.constant_columns:
        notes.append(
            f"A column that is constant in the rows used cannot be scaled, and plays no part: "
            f"{listing(constant)}."
        )
    if not machines.converged:
        notes.append(
            "The solver stopped at its limit of iterations, so the fit is not the optimum. "
            "Use scale=True, or a lower cost=."
        )
    if not len(machines.vectors):
        notes.append(
            "Every row lies within epsilon of a constant, so there are no support vectors and "
            "the model predicts that constant. Lower epsilon=."
        )
    return notes
