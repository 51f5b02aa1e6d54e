"""Separation, sought in the rows that the iteration's last step was still moving.

Those rows are kept, and the rest are held still through a few rows with the same dependences. A
direction that the linear programme then finds is one in the whole table.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from islr_py.arrays import Floats, Ints, Mask
from islr_py.errors import count, listing
from islr_py.formula.design import Design
from islr_py.formula.frame import ModelFrame
from islr_py.numerics.families import Binomial, Family
from islr_py.numerics.irls import Problem
from islr_py.numerics.separation import Separation, find_separation
from islr_py.out_of_core.irls import BlockModel, PartitionedProblem, Stopped, working_at
from islr_py.out_of_core.triangles import block_solution, equivalent_rows, pooled

# As a share of the way to its response. A row that has settled moves by next to nothing.
_STILL_MOVING = 0.01
_MOST_CELLS = 2_000_000


class Separated(NamedTuple):
    """``n_rows`` counts the rows that are separated, and is None if only a lower bound is known."""

    found: Separation
    n_rows: int | None


def moving_rows(model: BlockModel, problem: Problem, fit: Stopped, share: float) -> Mask:
    """The rows that the last step took so far towards a response that only η = ±∞ would fit."""
    eta, _, residuals, _ = working_at(model, problem, fit.before)
    step = model.eta(problem, fit.proposed) - eta
    return (model.family.sides(problem.y) * (step - share * residuals) > 0) & (problem.weights > 0)


def separation_of(problem: PartitionedProblem, fit: Stopped) -> Separated | None:
    """In one pass."""
    held, moving, n = problem.rows.absorbing.reduced(partial(_split, problem.model, fit), _merged)
    still = np.empty((0, fit.solution.rank))
    if held is not None:
        still = equivalent_rows(held, problem.intercept)[:, :-1]
    x, sides = np.vstack([moving[:, :-2], still]), np.append(moving[:, -2], np.zeros(len(still)))
    if (found := find_separation(x, sides)) is None:
        return None
    is_all = found.rows[: len(moving)].all()
    return Separated(found, n if is_all else int(found.rows.sum()) if n == len(moving) else None)


def among(separated: Separated, model: BlockModel, problem: Problem, fit: Stopped) -> Separation:
    """The separation, marked on these rows."""
    found, rows = separated.found, moving_rows(model, problem, fit, _STILL_MOVING)
    x = np.asarray(problem.x[rows])[:, fit.solution.kept]
    rows[rows] = (np.abs(x @ found.basis) > 1e-8 * (np.abs(x) @ np.abs(found.basis))).any(axis=1)
    return replace(found, rows=rows, overlap=(problem.weights > 0) & ~rows)


def separation_text(design: Design, family: Family, fit: Stopped, separated: Separated) -> str:
    """Which terms separate how many rows, and which estimates that spoils."""
    columns = fit.solution.kept[separated.found.undetermined]
    terms = listing(design.terms.labels[k] for k in np.unique(design.assign[columns]) if k >= 0)
    is_complete = separated.found.is_complete
    rows = "some rows" if separated.n_rows is None else count(separated.n_rows, "row")
    rows = "every row" if is_complete else rows
    cause = f"{design.response} is predicted perfectly in {rows}"
    if not isinstance(family, Binomial):
        cause = f"{design.response} is always 0 in {rows} that can be picked out"
    return (
        f"{'Complete' if is_complete else 'Quasi-complete'} separation: {cause}, by {terms}. There "
        f"is no finite estimate for {listing(design.columns[j] for j in columns)}, so the values, "
        "errors and tests shown there mean nothing."
    )


def _split(model: BlockModel, fit: Stopped, frame: ModelFrame) -> tuple[Any, Floats, int]:
    """The still rows' triangle, the moving rows with their sides and margins, and their number."""
    problem = model.problem(frame)
    x, is_moving = problem.x[:, fit.solution.kept], moving_rows(model, problem, fit, _STILL_MOVING)
    is_still = (problem.weights > 0) & ~is_moving
    held = block_solution(x, np.zeros(len(x)), is_still.astype(np.float64), problem.intercept)
    sides = model.family.sides(problem.y)
    margins, rows = sides * model.eta(problem, fit.final), np.flatnonzero(is_moving)
    kept = rows[_affordable(margins[rows], fit.solution.rank + 2)]
    return held, np.column_stack([np.asarray(x[kept]), sides[kept], margins[kept]]), len(rows)


def _merged(parts: Sequence[tuple[Any, Floats, int]]) -> tuple[Any, Floats, int]:
    held, every, counts = zip(*parts, strict=True)
    moving = np.vstack(every)
    return pooled(held), moving[_affordable(moving[:, -1], moving.shape[1])], sum(counts)


def _affordable(margins: Floats, width: int) -> Ints:
    """Of too many rows, those nearest to the boundary, and an even spread of the rest."""
    if len(margins) <= (most := _MOST_CELLS // width):
        return np.arange(len(margins))
    spread = np.linspace(most // 2, len(margins) - 1, most // 2).astype(np.intp)
    return np.argsort(margins)[np.append(np.arange(most // 2), spread)]
