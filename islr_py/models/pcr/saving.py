"""How a regression on components is stored: for every number of them, with its errors."""

from types import SimpleNamespace as Parts

from islr_py.models.shared.saving import FOLDS
from islr_py.numerics.components import Components
from islr_py.saving.facts import Array, Converted, Facts, Maybe, Real, Record, Saving, Whole

_COMPONENTS: Facts = {
    "centres": ("centre", Array("predictor_columns")),
    "spreads": ("scale", Array("predictor_columns", least=0)),
    "projection": Array("predictor_columns", "components"),
    "loadings": Array("predictor_columns", "components"),
    "coefficients": Array("predictor_columns+1", "components+1"),
    "x_shares": Array("components", least=0),
    "y_shares": Array("components", least=0),
}
_ROWS_OF_MSEP = {"training": "train", "cross_validated": "CV", "adjusted": "adjCV"}
_ERRORS = Maybe(Array("components+1", least=0))
_MSEP = Converted(
    Record(dict, {name: (row, _ERRORS) for name, row in _ROWS_OF_MSEP.items()}),
    lambda msep: Parts(**{row: msep.get(row) for row in _ROWS_OF_MSEP.values()}),
    lambda msep: {row: errors for row, errors in msep.items() if errors is not None},
)
SAVING = Saving(
    {
        "components": ("_components", Record(Components, _COMPONENTS)),
        "n_used": ("ncomp_used", Whole(1, "components+1")),
        "msep": ("_msep", _MSEP),
        "n_folds": ("_n_folds", Maybe(Whole(2))),
        "response_variance": ("_response_variance", Real(0)),
    },
    rules={
        "have the errors of its validation": lambda fit: (
            [*fit._msep] == (["CV", "adjCV"] if fit._n_folds else ["train"])
        )
    },
    row_facts={**FOLDS, "held_out": ("_fold_means", Maybe(Array("rows")))},
    row_options=["foldid"],
)
