"""What several rows do together to the whole table's fit, found without a pass over the table.

Bad rows that are alike hide one another, so that none has a large residual or Cook's distance.
"""

from typing import NamedTuple

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.assess.checks.finding import Doubt, predictors_in
from islr_py.assess.checks.masked_outliers import OUTLYING_P, discordant_rows
from islr_py.assess.checks.outlier_groups import hidden_group
from islr_py.assess.checks.row_verdicts import influence_grade, row_verdicts
from islr_py.assess.checks.stand_ins import own_regression
from islr_py.assess.checks.working_regression import Regression
from islr_py.inference.linear_model import LinearModel
from islr_py.inference.long_factors import folded_columns

# In the sample's standard errors. Its runs of 25 rows could at worst make those 5 times too small.
_BEYOND_SAMPLING = 20
_NOTABLE_SHIFT = 1.0
_FEWEST_TO_REPRESENT = 10


class Pull(NamedTuple):
    """Rows of the frame, worst first, and how far they move each estimated coefficient.

    ``without`` is the sample's estimates without them, if those are far from the whole table's.
    """

    rows: Ints
    shifts: Floats
    without: Floats | None = None


def deletion(fit: LinearModel, rows: Ints) -> tuple[Floats, float]:
    """Each coefficient's change without these rows, in standard errors, and their Cook's distance.

    With whitened rows Z and Pearson residuals e, the whitened change is (I - Z'Z)⁻¹Z'e. That is
    exact for least squares, and the first step of a refit otherwise.
    """
    influence, factor = fit.influence, fit.solution.inverse_factor
    is_chosen = np.isin(np.arange(len(fit.frame))[influence.rows], rows)
    z, e = influence.whitened_rows()[is_chosen], influence.pearson_residuals[is_chosen]
    # A direction that these rows alone decide has no estimate without them.
    change = np.linalg.pinv(np.eye(fit.rank) - z.T @ z, 1e-10, hermitian=True) @ (z.T @ e)
    distance = float(change @ change) / (max(fit.rank, 1) * fit.dispersion)
    return np.abs(factor @ change) / _errors(fit), distance


def swayed(fit: LinearModel, shifts: Floats) -> dict[str, Doubt]:
    """The predictors whose coefficients move by a standard error or more."""
    design, columns = fit.design, fit.solution.kept[shifts >= _NOTABLE_SHIFT]
    moved = design.assign[columns[~folded_columns(design)[columns]]]
    labels = [label for k in moved if k >= 0 for label in design.terms.terms[k]]
    return dict.fromkeys(predictors_in(fit, labels), "rows")


def pulling_group(fit: LinearModel, model: Regression) -> Pull | None:
    """Far rows that the others contradict, if the whole table's fit follows them.

    The ``model`` is refitted to the rows that the ``fit`` holds. If the table has more such rows,
    leaving out only these changes little, but the sample without them is far from the whole fit.
    """
    if model.is_table or model.levels is not None or not model.rank:
        return None
    odd = discordant_rows(model, hidden_group(fit.frame, model))
    rows = odd.rows[odd.has_leverage & (odd.is_grouped | (odd.p * fit.nobs() < OUTLYING_P))]
    # Where outliers are many, a few of them have far predictors by chance.
    if len(rows) < 2 or row_verdicts(model, odd).influence.verdict != "problem":
        return None
    shifts, distance = deletion(fit, rows)
    gaps, errors = _gaps(fit, clean := model.without(odd.rows))
    if (is_far := gaps > _BEYOND_SAMPLING * errors).any():
        shifts = np.where(is_far, gaps / _errors(fit), shifts)
        return Pull(rows, shifts, clean.solution.coefficients[fit.solution.kept])
    return Pull(rows, shifts) if influence_grade(distance, fit.rank) == "problem" else None


def many_outliers(on_sample: LinearModel) -> Floats | None:
    """The coefficients' shifts, if the sample has so many that the table has about that share."""
    if not isinstance(model := own_regression(on_sample), Regression):
        return None
    odd = discordant_rows(model, hidden_group(on_sample.frame, model))
    rows = row_verdicts(model, odd).outliers.rows
    if len(rows) < _FEWEST_TO_REPRESENT:
        return None
    gaps, errors = _gaps(on_sample, model.without(rows))
    return np.where(gaps > _BEYOND_SAMPLING * errors, gaps / _errors(on_sample), 0)


def _errors(fit: LinearModel | Regression) -> Floats:
    return np.asarray(np.sqrt(fit.dispersion * np.sum(fit.solution.inverse_factor**2, axis=1)))


def _gaps(fit: LinearModel, clean: Regression) -> tuple[Floats, Floats]:
    """How far the ``clean`` refit's coefficients are from the fit's, and their standard errors."""
    kept = fit.solution.kept
    if clean.levels is not None or not np.array_equal(clean.solution.kept, kept):
        return np.zeros(len(kept)), np.ones(len(kept))
    return np.abs(clean.solution.coefficients - fit.solution.coefficients)[kept], _errors(clean)
