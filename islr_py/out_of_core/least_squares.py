"""``lm`` in passes: the survey, the triangle of [X y], and the residuals' quartiles."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.core.call import Call
from islr_py.core.response import response_of
from islr_py.core.response_checks import numeric_response
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Inputs
from islr_py.inference.aliasing import least_squares_notes, refuse_too_wide
from islr_py.inference.long_factor_hazards import absorbed_notes
from islr_py.inference.submodels import LeastSquaresSubmodels, Submodels
from islr_py.numerics.factor_matrix import column_means
from islr_py.numerics.least_squares import LeastSquares
from islr_py.out_of_core.comparisons import OutlineFrame
from islr_py.out_of_core.exact_quantiles import MOST_VALUES, exact_quantiles
from islr_py.out_of_core.passes import PartitionedTable
from islr_py.out_of_core.row_reader import RowReader
from islr_py.out_of_core.rows import PartitionedRows
from islr_py.out_of_core.sampled_fit import SampledFit
from islr_py.out_of_core.triangles import block_solution, pooled
from islr_py.out_of_core.witnesses import witnessed

_PILOT_CELLS = 2_500_000


class PartitionedLeastSquares(SampledFit):
    """A linear model whose table comes in partitions."""

    @classmethod
    def _fitted(
        cls, function: Callable[..., Any], table: PartitionedTable, inputs: Inputs, **options: Any
    ) -> dict[str, Any]:
        rows = PartitionedRows.of(table, inputs, has_trials=False)
        specimen, outline, design = rows.specimen, OutlineFrame.of(rows), rows.design
        y, n = numeric_response(specimen, "lm"), rows.survey.totals["used"]
        refuse_too_wide(outline)
        rate = _PILOT_CELLS / (design.width + 2) / n if n > MOST_VALUES else 0
        solution, sums, pilot = rows.absorbing.reduced(partial(_reduced, rate), _merged)
        refuse_too_wide(outline, solution.rank)
        x, response, roots = pilot[:, :-2], pilot[:, -2], pilot[:, -1]
        residuals = partial(_residuals_in, rows.absorbing.reader, solution)
        sampled = roots * solution.residuals(x, response) if rate else None
        steps = exact_quantiles(rows.reader.columns, residuals, n, np.linspace(0, 1, 5), sampled)
        notes = least_squares_notes(solution, design, rows.n_weighted, bool(np.ptp(y)))
        if design.long_terms and len(solution.aliased):
            notes += absorbed_notes(witnessed(rows), solution)
        return {
            "rows": rows,
            "call": Call.of(function, inputs),
            "response": response_of(specimen),
            "notes": (*specimen.notes, *notes),
            "solution": solution,
            "residual_quartiles": table.together([steps])[0],
            "has_varying_weights": bool(np.ptp(specimen.weights_or_ones)),
            "_log_weights": float(rows.survey.totals["log weights"]),
            "_centre": sums / n * design.terms.intercept,
            "_row_fields": partial(_row_fields, solution),
        }

    def submodels(self, frame: ModelFrame) -> Submodels:
        if not isinstance(frame, OutlineFrame):
            return super().submodels(frame)
        solution = self.solution
        if frame.design is not self.design:
            solution = frame.recoded.absorbing.reduced(partial(_reduced, 0), _merged)[0]
        errors: Any = {"dispersion": self.dispersion, "test_df": self.test_df}
        return LeastSquaresSubmodels(frame, solution, **errors)


def _target(frame: ModelFrame) -> Floats:
    y = numeric_response(frame, "lm")
    return y if frame.offset is None else y - frame.offset


def _reduced(rate: float, frame: ModelFrame) -> tuple[Any, Floats, Floats]:
    """With the columns' sums, and a random share of the rows: X, y and √w."""
    x, y = frame.regressors, _target(frame)
    solution = block_solution(x, y, frame.weights, frame.design.terms.intercept)
    stream = np.random.default_rng(y[:8].copy().view(np.uint64))
    at = stream.integers(len(y), size=stream.poisson(rate * len(y)))
    roots = np.ones(len(at)) if frame.weights is None else np.sqrt(frame.weights[at])
    return solution, column_means(x) * len(y), np.column_stack([np.asarray(x[at]), y[at], roots])


def _merged(results: list[tuple[Any, Floats, Floats]]) -> tuple[Any, Floats, Floats]:
    solutions, sums, pilots = zip(*results, strict=True)
    return pooled(solutions), np.sum(sums, axis=0), np.vstack(pilots)


def _residuals_in(
    reader: RowReader, solution: LeastSquares, part: pd.DataFrame
) -> Iterator[Floats]:
    for frame in map(reader.frame, reader.blocks(part)):
        residuals = solution.residuals(frame.regressors, _target(frame))
        yield residuals if frame.weights is None else np.sqrt(frame.weights) * residuals


def _row_fields(solution: LeastSquares, frame: ModelFrame) -> dict[str, Any]:
    residuals = solution.residuals(frame.regressors, _target(frame))
    return {"working_weights": frame.weights, "working_residuals": residuals}
