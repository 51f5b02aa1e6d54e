"""What a user must be told about a Cox fit."""

import numpy as np

from islr_py.core.survival import clusters_of
from islr_py.errors import listing
from islr_py.formula.frame import ModelFrame
from islr_py.inference.aliasing import dependence_notes
from islr_py.inference.covariance import FEW_CLUSTERS
from islr_py.models.coxph.newton import CoxSolution
from islr_py.numerics.least_squares import LeastSquares


def fit_notes(
    frame: ModelFrame, solution: CoxSolution, basis: LeastSquares | None, is_robust: bool
) -> list[str]:
    """Notes on aliased columns, infinite estimates, convergence and few clusters."""
    names, notes = np.array(frame.predictor_columns, dtype=object), []
    if basis is not None:
        notes += dependence_notes(basis, frame.design.columns)
        if len(others := np.setdiff1d(basis.kept[1:] - 1, solution.kept)):
            notes.append(
                f"The coefficient is NA for {listing(names[others])}, which, given the earlier "
                "columns, cannot tell apart the rows at risk at any event. Often the same variable "
                "defines the strata."
            )
    if solution.unbounded.any():
        notes.append(
            f"The estimate is infinite for {listing(names[solution.kept[solution.unbounded]])}: "
            "the likelihood rises for ever, as when a group has no events. The value shown, its "
            "standard error and the Wald tests mean nothing, but the likelihood ratio and score "
            "tests are still a guide. Merge rare levels, or drop the term."
        )
    elif not solution.converged:
        notes.append(
            "The fit did not converge, so its estimates cannot be trusted. Look for an extreme "
            "value in a predictor, or raise maxit=."
        )
    is_clustered = is_robust and "cluster" in frame.design.terms.grouping_kinds
    if is_clustered and (n := clusters_of(frame).max() + 1) < FEW_CLUSTERS:
        notes.append(f"With only {n} clusters, the robust standard errors tend to be too small.")
    return notes
