"""The stored facts that several models share."""

from typing import Any

import numpy as np

from islr_py.formula.survival import StrataLabels
from islr_py.models.shared.absorbed_saving import DenseOrAbsorbed
from islr_py.numerics.least_squares import LeastSquares
from islr_py.numerics.penalised_splines import SplineBasis
from islr_py.saving.facts import (
    Array,
    Case,
    Converted,
    Facts,
    Flag,
    Flags,
    ListOf,
    Maybe,
    Real,
    Record,
    Whole,
    Wholes,
)

STATISTIC = Real(finite=False)
QUARTILES = Array(5, finite=False)
SPLINE = Record(
    SplineBasis,
    {"knots": Array(None, least=0), "start": Real(), "width": Real(0)},
    {"have knots in order": lambda basis: basis.size >= 4 and (np.diff(basis.knots) >= 0).all()},
)
BAYES: Facts = {
    "prior": ("shares", Array("classes", least=0)),
    "training_error": ("_training_error", Real(0)),
}
SMOOTHER: Facts = {"df": Real(0), "rss": ("_rss", STATISTIC), "r_squared": STATISTIC}
FOLDS: Facts = {"folds": ("_folds", Maybe(Wholes("rows", below="rows")))}
_STRATA: Facts = {"are_factors": Flag(), "widths": ListOf(Whole(0, 1_000_000))}
SURVIVAL_LEARNT = {
    "event_code": Case(lambda state: type(state) is int, Whole(1, 3)),
    "strata_labels": Case(StrataLabels, Record(StrataLabels, _STRATA)),
}


def tiny_classes(counts: Any) -> str:
    """A mean and a spread determine two values."""
    return "the means and spreads of classes with only one or two rows" * bool(counts.min() <= 2)


def decomposition(cls: type = LeastSquares, more: Facts | None = None) -> Record:
    """The R of a QR decomposition, from which coefficients, errors and estimability all follow."""
    facts: Facts = {
        "estimable_columns": ("kept", Wholes("rank", below="columns")),
        "r": ("triangle", Array("rank+1", "rank+1")),
        "r_of_all_columns": ("compressed", Array("columns+1", "columns+1")),
        "aliases": ("dependence", Array("rank", lambda n: n["columns"] - n["rank"])),
        "centres": ("shift", Array("columns+1")),
        "refinement": ("correction", Converted(Array(None), np.atleast_1d, np.asarray)),
        "n_rows": Whole(1),
        "total_weight": Real(0),
    }
    rules = {
        "have its columns in order": lambda qr: (np.diff(qr.kept) > 0).all(),
        "have a refinement for each column": lambda qr: len(qr.correction) in (1, qr.rank),
        "have a triangle that can be inverted": lambda qr: np.diag(qr.triangle)[:-1].all(),
    }
    return Record(cls, {**facts, **(more or {})}, rules)


LINEAR: Facts = {
    "qr": ("solution", DenseOrAbsorbed(decomposition())),
    "column_means": ("_centre", Array("columns")),
}
GENERALISED: Facts = {
    **LINEAR,
    "deviance": ("_deviance", STATISTIC),
    "null_deviance": STATISTIC,
    "pearson_chi_squared": ("pearson_squares", STATISTIC),
    "log_likelihood": ("_log_lik", STATISTIC),
    "iterations": ("iter", Whole()),
    "converged": Flag(),
    "is_separated": ("_is_unbounded", Flag()),
    "unbounded": Flags("columns"),
}
HAS_DF = {"have as many rows as coefficients": lambda fit: fit.df_residual >= 0}
HAS_FAMILY = {**HAS_DF, "have a family": lambda fit: fit.family is not None}


def family_of(fit: Any) -> dict[str, Any]:
    """A generalised model's family is stored with its Response."""
    return {"family": fit.response.family}
