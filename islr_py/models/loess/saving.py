"""How a local regression is stored: as its rows, since each prediction is a fit to them."""

import math
from dataclasses import replace
from operator import attrgetter
from typing import Any

import numpy as np

from islr_py.models.shared.saving import SMOOTHER, STATISTIC
from islr_py.numerics.local_regression import neighbour_count
from islr_py.numerics.loess_surface import Lattice, LoessSurface
from islr_py.saving.facts import (
    Array,
    Converted,
    Facts,
    ListOf,
    Maybe,
    Real,
    Record,
    Saving,
    Whole,
    Wholes,
)

_MOST_NODES = 100_000


def _has_sound_grid(surface: LoessSurface) -> bool:
    axes = surface.grid.axes if surface.grid else []
    is_ordered = all((np.diff(axis) > 0).all() for axis in axes)
    return is_ordered and 0 < math.prod(map(len, axes)) <= _MOST_NODES


def _fits_its_formula(fit: Any) -> bool:
    width = sum(len(coding.endings) for coding in fit.design.codings.values())
    return bool(width == len(fit._divisor) and fit._divisor.all())


_SURFACE: Facts = {
    "points": ("sites", Array("points", "variables")),
    "point_of_row": ("groups", Wholes("cases", below="points")),
    "response": ("y", Array("cases")),
    "weights": Array("cases", least=0),
    "robustness": Array("cases", least=0),
    "span": Real(0),
    "degree": Whole(0, 3),
    "grid": Maybe(Converted(ListOf(Array(None), "variables"), attrgetter("axes"), Lattice)),
}
_RULES = {
    "have its points in order": lambda s: (np.diff(s.sites[:, 0]) >= 0).all(),
    "have a row at each point": lambda s: len(np.unique(s.groups)) == len(s.sites),
    "have a row in each neighbourhood": lambda s: neighbour_count(s.span, len(s.y)),
    "have a grid in order, and not too fine": _has_sound_grid,
}
SAVING = Saving(
    {
        **SMOOTHER,
        "sigma": ("s", STATISTIC),
        "enp": Real(0),
        "one_delta": Real(),
        "two_delta": Real(),
        "spreads": ("_divisor", Array("variables", least=0)),
        "surface": ("_surface", Record(LoessSurface, _SURFACE, _RULES)),
    },
    lambda fit: {"_plain": replace(fit._surface, robustness=np.ones(len(fit._surface.y)))},
    {"have a spread for each predictor": _fits_its_formula},
    keeps_rows="each training row's predictors, response and weight",
)
