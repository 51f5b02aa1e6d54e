"""How a discriminant analysis is stored: each class's moments, and the tests of its summary."""

from dataclasses import replace
from functools import partial

from islr_py.models.shared.discriminant.groups import Groups, Sphering
from islr_py.models.shared.saving import BAYES, tiny_classes
from islr_py.saving.facts import (
    Array,
    Facts,
    FactType,
    Maybe,
    Real,
    Record,
    Saving,
    Size,
    Wholes,
)

_GROUPS: Facts = {
    "counts": Wholes("classes", least=1),
    "means": Array("classes", "predictor_columns"),
    "sums_of_squares": ("squares", Array("classes", "predictor_columns", least=0)),
}


def sphering(rank: Size = None) -> FactType:
    """A covariance, as the matrix that makes it the identity."""
    facts: Facts = {
        "sphering": ("matrix", Array("predictor_columns", rank)),
        "log_determinant": Real(),
        "collinear_columns": ("involved", Wholes(None, below="predictor_columns")),
    }
    return Record(Sphering, facts)


def discriminant_saving(own: Facts) -> Saving:
    """With a model's own facts, which include the pooled covariance."""
    return Saving(
        {
            **BAYES,
            "by_class": ("groups", Record(partial(Groups, columns=()), _GROUPS)),
            "box_m": ("_box_m", Maybe(Real())),
            "vif": ("_column_vifs", Array("predictor_columns", finite=False)),
            **own,
        },
        lambda fit: {"groups": replace(fit.groups, columns=fit.design.predictor_columns)},
        {"count each row in a class": lambda fit: fit.groups.counts.sum() == fit.nobs()},
        keeps_rows=lambda fit: tiny_classes(fit.groups.counts),
    )
