"""How a penalised fit is stored: its whole path, and any errors along it."""

from dataclasses import replace
from typing import Any

import numpy as np

from islr_py.formula.survival import SURVIVAL_FUNCTIONS
from islr_py.models.glmnet.cross_validation import ErrorCurve, ValidatedPathFit
from islr_py.models.glmnet.penalty import Penalty
from islr_py.models.shared.saving import FOLDS, SURVIVAL_LEARNT
from islr_py.numerics.elastic_net import Path
from islr_py.saving.facts import Array, Facts, Real, Record, Saving, String, Whole


def _penalty(fit: Any) -> dict[str, Any]:
    given = {"alpha": float(fit.call.function.__name__ == "lasso"), **fit.call.options}
    return {"penalty": Penalty(**{name: given[name] for name in Penalty.__dataclass_fields__})}


_PATH: Facts = {
    "lambdas": Array("lambdas", least=0),
    "coefficients": Array("predictor_columns+1", "lambdas"),
    "deviance_explained": ("explained", Array("lambdas", least=0)),
    "null_deviance": Real(0),
}
_CURVE: Facts = {
    "measure": ("name", String()),
    "means": ("mean", Array("lambdas", finite=False)),
    "standard_errors": ("error", Array("lambdas", least=0, finite=False)),
}
_PLAIN = Saving(
    {
        "path": Record(Path, _PATH, {"fall": lambda path: (np.diff(path.lambdas) <= 0).all()}),
        "at_largest_lambda": ("_at_largest", Array("predictor_columns+1")),
        "penalty_factors": ("_factors", Array("predictor_columns", least=0, finite=False)),
        "chosen": ("position", Whole(0, "lambdas")),
    },
    _penalty,
    {
        "have the response of its family": lambda fit: (
            fit.penalty.family
            == ("cox" if fit.response.kind == "survival" else fit.response.family.name)
        )
    },
    specials=SURVIVAL_FUNCTIONS,
    learnt=SURVIVAL_LEARNT,
)
_VALIDATED = replace(
    _PLAIN,
    facts={
        **_PLAIN.facts,
        "cross_validation": ("curve", Record(ErrorCurve, _CURVE)),
        "n_folds": ("_n_folds", Whole(2)),
    },
    row_facts={**FOLDS, "held_out": ("_fold_means", Array("rows", finite=False))},
    row_options=["foldid"],
)
SAVING = replace(_PLAIN, variants={"cross_validated": (ValidatedPathFit, _VALIDATED)})
