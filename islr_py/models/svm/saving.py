"""How a support vector machine is stored: as its support vectors and their coefficients."""

from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from islr_py.models.svm.fit import SvmFit
from islr_py.models.svm.scaling import Scaling
from islr_py.numerics.support_vectors import KERNELS, REST, Machines, MachineSettings
from islr_py.saving.facts import (
    Array,
    Converted,
    Facts,
    Flag,
    Flags,
    Real,
    Record,
    Saving,
    String,
    Whole,
    Wholes,
)

_SETTINGS: Facts = {
    "kernel": String(list(KERNELS)),
    "degree": Whole(1),
    "coef0": Real(),
    **dict.fromkeys(["cost", "gamma", "epsilon", "tolerance"], Real(0)),
}
_SCALING: Facts = {
    "is_scaled": Flags("width"),
    "centres": Array("width"),
    "spreads": Array("width", finite=False),
    "response_centre": Real(),
    "response_spread": Real(0),
}
_CONTESTS = Converted(
    Wholes("contests", 2, least=REST, below="classes"),
    lambda pairs: np.reshape(pairs, (-1, 2)),
    lambda pairs: tuple(map(tuple, pairs.tolist())),
)
_MACHINES: Facts = {
    "settings": Record(MachineSettings, _SETTINGS),
    "support_vectors": ("vectors", Array("vectors", "width")),
    "coefficients": ("coefs", Array("vectors", "machines")),
    "intercepts": Array("machines"),
    "converged": Flag(),
    "contests": _CONTESTS,
}


def _derived(fit: SvmFit) -> dict[str, Any]:
    return {
        "_scaling": replace(fit._scaling, design=fit.design.with_intercept(False)),
        "_responses": fit._responses.astype(np.intp if fit.classes else np.float64),
    }


def _has_its_classes(fit: SvmFit) -> bool:
    classes, machines = list(range(len(fit.classes or ()))), fit._machines
    forms = [(b, a) for a, b in combinations(classes, 2)], [(k, REST) for k in classes]
    return bool(
        list(machines.contests) in forms
        and len(machines.intercepts) == (len(machines.contests) or 1)
        and sorted(fit._class_order) == classes
        and len(fit._cost_multipliers) == len(classes)
        and (not classes or np.isin(fit._responses, classes).all())
    )


SAVING = Saving(
    {
        "scaling": ("_scaling", Record(partial(Scaling, None), _SCALING)),  # type: ignore[arg-type]
        "machines": ("_machines", Record(Machines, _MACHINES)),
        "responses": ("_responses", Array("vectors")),
        "class_weights": ("_cost_multipliers", Array(None, least=0)),
        "tie_order": ("_class_order", Wholes(None)),
        "platt_curves": ("_curves", Array(2, "contests")),
        "training_error": ("_training_error", Real(0)),
    },
    _derived,
    {
        "scale each of its columns": lambda fit: (
            len(fit._scaling.spreads) == fit._scaling.design.width
            and (fit._scaling.spreads > 0).all()
        ),
        "have the classes of its response": _has_its_classes,
    },
    row_facts={"support_positions": ("_index", Wholes(None, below="rows"))},
    keeps_rows="the predictors and response of each training row that is a support vector",
)
