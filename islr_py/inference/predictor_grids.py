"""Values to try for a predictor, and rows in which it varies while the rest stay typical."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import as_list, one_of
from islr_py.arrays import Floats, Ints
from islr_py.data.vectors import Factor, Numeric, Vector, level_label
from islr_py.formula.design import Design, FactorCoding
from islr_py.formula.frame import ModelFrame
from islr_py.formula.functions import canonical_name
from islr_py.formula.replay import frame_of_columns
from islr_py.formula.syntax import FunctionCall, Node, Symbol
from islr_py.formula.values import UnseenLevelError, as_factor
from islr_py.numerics.ranking import largest
from islr_py.results.readable import readable

_GRID_POINTS = 100
_MOST_LEVELS = 30
_ENOUGH_ROWS = 20_000
_GOLDEN = (math.sqrt(5) - 1) / 2
_LOG_BASES = {"log": math.e, "log2": 2.0, "log10": 10.0}


def plottable_predictors(frame: ModelFrame) -> list[str]:
    """The data columns behind the terms, less any matrix from ``env``."""
    sources = {name: frame.sources[name] for name in frame.design.predictors}
    return [n for n, v in sources.items() if isinstance(v, Factor) or v.values.ndim == 1]


def chosen_predictors(frame: ModelFrame, variables: str | Sequence[str]) -> list[str]:
    """The one name or several that a user gave as ``variables=``, checked."""
    return [one_of("variables", name, plottable_predictors(frame)) for name in as_list(variables)]


def predictors_behind(frame: ModelFrame, terms: Iterable[str]) -> list[str]:
    """The plottable predictors that these terms use, in the terms' order."""
    design, known = frame.design, plottable_predictors(frame)
    parts = dict(zip(design.terms.labels, design.terms.terms, strict=True))
    nodes = (design.terms.variables[part] for term in terms for part in parts[term])
    return [name for name in design.sources_of(*nodes) if name in known]


def factor_codings(design: Design, name: str) -> list[FactorCoding]:
    """The codings of the factors that the formula makes from a column."""
    used = (design.codings[label] for label in design.readers.get(name, ()))
    return [coding for coding in used if isinstance(coding, FactorCoding)]


def observed_levels(source: Vector) -> Vector:
    """The values that occur, in order."""
    codes, first_rows = np.unique(as_factor(source).codes, return_index=True)
    return source.take(first_rows[codes >= 0])


def is_discrete(frame: ModelFrame, name: str) -> bool:
    """Whether only a column's observed values make sense: a factor, or numbers used as one."""
    source = frame.sources[name]
    if isinstance(source, Factor) or source.kind == "logical":
        return True
    most_levels = max((len(c.levels) for c in factor_codings(frame.design, name)), default=0)
    # The first rows usually settle it, without a pass over them all.
    parts = (source.values[:1000], source.values)
    return all(len(pd.unique(part[~np.isnan(part)])) <= max(2, most_levels) for part in parts)


def grid_of(
    frame: ModelFrame, name: str, points: int = _GRID_POINTS, *, evenly: bool = False
) -> Vector:
    """Values to try for a column: its levels (the commonest 30), or steps across its range.

    Under a logarithm the steps are in equal ratios, unless they are wanted ``evenly``.
    """
    source = frame.sources[name]
    if isinstance(source, Numeric) and not is_discrete(frame, name):
        finite = source.values[np.isfinite(source.values)]
        is_log = not evenly and is_logged(frame, name) and finite.min() > 0
        spaced = np.geomspace if is_log else np.linspace
        return source.with_values(spaced(finite.min(), finite.max(), points))
    codes = as_factor(source).codes
    present, first_rows, counts = np.unique(codes, return_index=True, return_counts=True)
    commonest = np.sort(largest(counts, _MOST_LEVELS))
    return source.take(first_rows[commonest[present[commonest] >= 0]])


def natural_step(values: Floats) -> float:
    """A power of ten near a column's spread: one unit can be far outside the data, or invisible."""
    spread = float(values.std())
    # The margin gives a standardised column a step of 1.
    size = 10.0 ** math.floor(math.log10(1.1 * spread)) if spread else 1.0
    return size if (values % 1).any() else max(size, 1.0)


def logged_column(node: Node) -> tuple[str, float] | None:
    """The column and the base, if this is the log of one column."""
    match node:
        case FunctionCall(function, ((None, Symbol(name)),)) if (
            canonical_name(function) in _LOG_BASES
        ):
            return name, _LOG_BASES[canonical_name(function)]
    return None


def is_logged(frame: ModelFrame, name: str) -> bool:
    """Whether a column enters only through its logarithm, as in log(x) or poly(log(x), 2)."""

    def is_bare(node: Node) -> bool:
        if logged_column(node) or name not in node.names():
            return False
        return isinstance(node, Symbol) or any(map(is_bare, node.children))

    nodes = [node for node in frame.design.terms.variables.values() if name in node.names()]
    return bool(nodes) and not any(map(is_bare, nodes))


def thinned(rows: Ints) -> Ints:
    """All the rows or, of very many, a fixed sample that follows no period in them."""
    if len(rows) <= _ENOUGH_ROWS:
        return rows
    return rows[(np.arange(_ENOUGH_ROWS) * _GOLDEN % 1 * len(rows)).astype(np.intp)]


def value_labels(vector: Vector) -> list[str]:
    """Each value of a short vector, as a reader would write it."""
    factor = as_factor(vector)
    return [
        readable(level) if isinstance(level, float) else level_label(level)
        for level in (factor.levels[code] for code in factor.codes)
    ]


def crossed(grids: Mapping[str, Vector]) -> dict[str, Vector]:
    """Every combination of the grids' values, with the last grid varying fastest."""
    picks = np.indices([len(grid) for grid in grids.values()])
    return {name: grids[name].take(at.ravel()) for name, at in zip(grids, picks, strict=True)}


def as_column(vector: Vector) -> Any:
    """The values as a column of a result's table."""
    if isinstance(vector, Factor):
        return vector.to_pandas()
    if vector.kind == "date":
        return vector.to_pandas().array
    return vector.values == 1 if vector.kind == "logical" else vector.exact()


def typical_frame(
    frame: ModelFrame, varied: Mapping[str, Vector], rows: Ints | None = None
) -> ModelFrame:
    """These columns, with each other at its median or commonest level, or as in some ``rows``."""
    design, n = frame.design, len(next(iter(varied.values())))
    sources = {
        name: varied.get(name)
        or frame.sources[name].take(np.full(n, frame.typical_rows[name]) if rows is None else rows)
        for name in design.sources_of(*design.terms.variables.values(), *design.offsets)
    }
    return frame_of_columns(design, sources, pd.RangeIndex(n))


def without_empty_cells(
    design: Design, sources: Mapping[str, Vector], n: int
) -> tuple[ModelFrame, Ints]:
    """A frame of the rows that need no unseen level, as of ``interaction(a, b)``, and which."""
    try:
        return frame_of_columns(design, sources, pd.RangeIndex(n)), np.arange(n)
    except UnseenLevelError as error:
        if not len(rest := np.flatnonzero(~error.rows)):
            raise
    frame, kept = without_empty_cells(
        design, {k: v.take(rest) for k, v in sources.items()}, len(rest)
    )
    return frame, rest[kept]
