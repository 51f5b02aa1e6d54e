"""Support vector classification and regression, as R's package e1071 fits them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import flag, known_keywords, matched, number, one_of, positive, whole_number
from islr_py.arrays import Floats
from islr_py.core.call import Call
from islr_py.core.response_checks import refuse_unused
from islr_py.core.training import Training
from islr_py.data.frames import Data
from islr_py.data.vectors import Factor, level_label
from islr_py.errors import DataError, FormulaError, listing
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Env, Inputs, PerRow
from islr_py.formula.limits import MAX_DEGREE, check_size
from islr_py.formula.training import training_frame
from islr_py.models.shared.split_variables import Target, target_of
from islr_py.models.svm.fit import CLASSIFICATION, REGRESSION, SvmFit
from islr_py.models.svm.scaling import Scaling
from islr_py.numerics import support_vectors
from islr_py.numerics.support_vectors import KERNELS, Machines, MachineSettings, appearance_order

ClassWeights = Mapping[Any, float] | pd.Series | str | None

_MOST_CLASSES = 100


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

    Examples
    --------
    >>> from islr_py import load_data
    >>> svm("Purchase ~ .", load_data("OJ"), kernel="linear", cost=0.01).tot_n_sv
    560
    """
    flag("probability", probability)
    flag("decision_values", decision_values)
    inputs = Inputs.of(formula, data, subset, weights, env)
    frame = training_frame(inputs, copies=3.2)
    _check_frame(frame)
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
    machines = _machines(scaling.matrix(frame), target, scaling, by_class, settings, multiclass)
    shape = {"gamma": gamma, "degree": degree, "coef0": coef0, "epsilon": epsilon, "scale": scale}
    task = {"multiclass": multiclass, "class_weights": class_weights, "type": type}
    options = {"kernel": settings.kernel, "cost": cost, **shape, **task, "tolerance": tolerance}
    return SvmFit(
        call=Call.of(svm, inputs, **options),
        training=Training(inputs, frame),
        response=target.response,
        notes=(*frame.notes, *target.notes, *_notes(scaling, machines)),
        _machines=machines,
        _scaling=scaling,
        _cost_multipliers=by_class,
        _class_order=appearance_order(target.codes) if target.classes else np.arange(0),
    )


def _check_frame(frame: ModelFrame) -> None:
    refuse_unused(frame, "svm", weights=True)
    if not frame.design.terms.terms:
        raise FormulaError("svm() needs at least one predictor.", frame.design.terms.formula.source)
    if len(frame) < 2:
        raise DataError("svm() needs at least 2 rows, but only 1 is used.")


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


def _machines(
    matrix: Floats,
    target: Target,
    scaling: Scaling,
    by_class: Floats,
    settings: MachineSettings,
    multiclass: str,
) -> Machines:
    if target.classes is None:
        response = (target.values - scaling.response_centre) / scaling.response_spread
        return support_vectors.regress(matrix, response, settings)
    against_rest = multiclass == "ova" and target.n_classes > 2
    train = support_vectors.one_versus_all if against_rest else support_vectors.one_versus_one
    return train(matrix, target.codes, by_class[target.codes], settings)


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
    if not len(machines.index):
        notes.append(
            "Every row lies within epsilon of a constant, so there are no support vectors and "
            "the model predicts that constant. Lower epsilon=."
        )
    return notes
