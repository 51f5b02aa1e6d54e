"""How the solution of a regression is stored when its long factors are absorbed."""

from types import SimpleNamespace as Parts
from typing import Any

import numpy as np

from islr_py.numerics.absorbed_least_squares import AbsorbedLeastSquares
from islr_py.numerics.fixed_effects import FixedEffects, level_pairs, products_of_pairs
from islr_py.saving.facts import (
    Apart,
    Array,
    Converted,
    Facts,
    FactType,
    Loading,
    Maybe,
    Real,
    Record,
    Whole,
    Wholes,
    require,
    within,
)

_FORM = "absorbed"
_PAIRS = Record(
    Parts, {"levels": Wholes(2, "pairs", below="levels"), "totals": Array("pairs", least=0)}
)
_FACTS: Facts = {
    "factor_sizes": Wholes(None, least=1),
    "level_columns": Wholes("levels", least=-1, below="columns"),
    "other_columns": Wholes("others", below="columns"),
    "counts": Apart(_PAIRS, ["levels"]),
    "weights": Maybe(Apart(_PAIRS, ["levels"])),
    "sums": Array("others+1", "levels"),
    "r_within": Array("others+1", "others+1"),
    "centres": Array("others+1"),
    "n_rows": Whole(1),
    "total_weight": Real(0),
}


def _parts(solution: AbsorbedLeastSquares) -> Parts:
    def pairs(system: FixedEffects) -> Parts:
        levels, totals = level_pairs(system.products)
        return Parts(levels=levels, totals=totals)

    fixed = solution.fixed
    return Parts(
        factor_sizes=fixed.sizes,
        level_columns=solution.level_at,
        other_columns=solution.dense_at,
        counts=pairs(fixed.counted),
        weights=None if fixed.counted is fixed else pairs(fixed),
        sums=solution.sums,
        r_within=solution.within_triangle,
        centres=solution.shift,
        n_rows=solution.n_rows,
        total_weight=solution.total_weight,
    )


def _solution(parts: Parts) -> AbsorbedLeastSquares:
    sizes, wanted = parts.factor_sizes.tolist(), parts.level_columns >= 0
    require(sizes and sum(sizes) == len(wanted), "have a column, or -1, for each level")
    columns = np.sort(np.append(parts.level_columns[wanted], parts.other_columns))
    require(np.array_equal(columns, np.arange(len(columns))), "name each column once")
    fixed = FixedEffects(products_of_pairs(sizes, **vars(parts.counts)), wanted)
    if parts.weights:
        fixed = FixedEffects(products_of_pairs(sizes, **vars(parts.weights)), wanted, fixed)
    arrays = parts.level_columns, parts.other_columns, parts.sums, parts.r_within, parts.centres
    return AbsorbedLeastSquares(fixed, *arrays, parts.n_rows, parts.total_weight)


_ABSORBED = Converted(Record(Parts, _FACTS), _parts, _solution)


class DenseOrAbsorbed(FactType):
    """A solution in the ``dense`` form, or under the one key "absorbed"."""

    def __init__(self, dense: FactType) -> None:
        self.dense = dense

    def write(self, value: Any) -> Any:
        if isinstance(value, AbsorbedLeastSquares):
            return {_FORM: _ABSORBED.write(value)}
        return self.dense.write(value)

    def read(self, stored: Any, loading: Loading) -> Any:
        if not (isinstance(stored, dict) and stored.keys() == {_FORM}):
            return self.dense.read(stored, loading)
        with within(_FORM):
            solution = _ABSORBED.read(stored[_FORM], loading)
            require(solution.width == loading.size("columns"), "have every column")
        return solution


def lone_rows(fit: Any) -> str:
    """The sums at a level with one row are that row."""
    solution = fit.solution
    is_lone = isinstance(solution, AbsorbedLeastSquares) and 1 in solution.fixed.counted.totals
    return "the values of the rows that are alone at their level of a factor" * is_lone
