"""How an additive model is stored: as a glm, with a basis and coefficients for each curve."""

from typing import Any

import numpy as np

from islr_py.models.gam.smooth_terms import SPECIALS, SmoothTerm
from islr_py.models.shared.saving import (
    GENERALISED,
    HAS_FAMILY,
    QUARTILES,
    SPLINE,
    decomposition,
    family_of,
)
from islr_py.numerics.least_squares import LeastSquares
from islr_py.numerics.local_scoring import Additive, LinearPart
from islr_py.numerics.loess_cells import Cells
from islr_py.numerics.penalised_splines import SplineBasis
from islr_py.numerics.term_smoothers import LocalBasis
from islr_py.saving.facts import (
    Apart,
    Array,
    Case,
    ListOf,
    Maybe,
    OneOf,
    Real,
    Record,
    Saving,
    String,
    Whole,
    Wholes,
    filled,
)


def _is_tree(cells: Cells) -> bool:
    """Whether every path ends, in a cell that has its corners."""
    nodes, corners = np.arange(len(cells.child)), set(map(tuple, cells.corners))
    ends = ((cells.child == -1) | (cells.child > nodes)).all() and (cells.low < cells.high).all()
    return bool(ends and len(nodes)) and {*map(tuple, [*cells.low, *cells.high])} <= corners


def _has_its_curves(fit: Any) -> bool:
    curves = fit.additive
    sizes = [basis.size for basis in curves.term_bases]
    widths = [len(getattr(basis, "centres", [0])) for basis in curves.term_bases]
    return bool(
        sizes == list(map(len, curves.curves))
        and widths == [term.width for term in fit.smooths.values()]
        and all(label == term.label for label, term in fit.smooths.items())
        and len(curves.covariance) == curves.reference.rank + sum(sizes)
    )


def _derived(fit: Any) -> dict[str, Any]:
    terms = {label: fit.design.learnt.get(label) for label in fit.design.terms.labels}
    smooths = {label: term for label, term in terms.items() if isinstance(term, SmoothTerm)}
    return {**family_of(fit), "smooths": smooths}


_TERM = Record(
    SmoothTerm,
    {
        "label": String(),
        "variables": ("width", Whole(1, 3)),
        "df": Maybe(Real(1)),
        "span": Maybe(Real(0)),
        "degree": Whole(1, 3),
    },
)
_CELLS = Record(
    Cells,
    {
        "low": Array("nodes", "variables"),
        "high": Array("nodes", "variables"),
        "axis": Wholes("nodes", below="variables"),
        "child": Wholes("nodes", least=-1, below="nodes-1"),
        "corners": Array(None, "variables"),
    },
    {"be a tree": _is_tree},
)
_LOCAL = Record(
    LocalBasis,
    {
        "cells": _CELLS,
        "centres": Array("variables"),
        "spreads": Array("variables", least=0),
        "degree": Whole(1, 3),
    },
)
_BASIS = OneOf({"spline": Case(SplineBasis, SPLINE), "local": Case(LocalBasis, _LOCAL)})
_CURVES = Record(
    filled(Additive),
    {
        "linear_qr": ("reference", Apart(decomposition())),
        "bases": ("term_bases", ListOf(_BASIS, "curves")),
        "coefficients": ("curves", ListOf(Array(None), "curves")),
        "covariance": Array("parameters", "parameters"),
        "nonlinear_df": ("df", Array("curves")),
        "sums_of_squares": ("curve_squares", Array("curves", finite=False)),
        "linearity_tests": ListOf(Array(None, 2, finite=False), "curves"),
    },
)
_WITH_CURVES = decomposition(LinearPart, {"covariance_root": Array("rank", None)})
_QR = OneOf(
    {"with_curves": Case(LinearPart, _WITH_CURVES), "plain": Case(LeastSquares, decomposition())}
)
SAVING = Saving(
    {
        **GENERALISED,
        "qr": ("solution", _QR),
        "curves": ("additive", _CURVES),
        "concurvity": ("_concurvity", Array("curves", finite=False)),
        "residual_quartiles": QUARTILES,
    },
    _derived,
    {**HAS_FAMILY, "have a curve for each smooth term": _has_its_curves},
    specials=SPECIALS,
    learnt={"smooth_term": Case(SmoothTerm, _TERM)},
)
