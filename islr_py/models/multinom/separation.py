"""Separation and non-convergence in a multinomial regression.

The likelihood has no maximum if some change to the coefficients never lowers a row's own logit
against a rival class's, and sometimes raises it. That is separation in a binary problem that has a
row for each pair of a row and a rival class, all of them successes.
"""

from typing import NamedTuple

import numpy as np

from islr_py.arrays import Floats, Ints, Mask
from islr_py.data.vectors import Factor
from islr_py.errors import count, listing
from islr_py.formula.frame import ModelFrame
from islr_py.inference.separation import separated_levels
from islr_py.numerics.separation import Separation, find_separation
from islr_py.numerics.softmax import Softmax

_VANISHING = 1e-10
_MOST_CELLS = 30_000_000
_MOST_TERMS_TRIED = 20
_CONSEQUENCE = (
    "Some coefficients have no finite estimate, so those shown, with their standard errors and z "
    "tests, mean nothing. Likelihood ratio tests from anova() are still a guide. Drop or merge "
    "what separates, or use lda()."
)


class Doubt(NamedTuple):
    """Why the estimates cannot be trusted. Separation ``is_partial`` if some classes overlap."""

    cause: str
    is_separation: bool = True
    is_partial: bool = False
    undetermined: Mask | None = None

    @property
    def note(self) -> str:
        """The cause, and what follows from it."""
        return f"{self.cause} {_CONSEQUENCE}" if self.is_separation else self.cause


def doubt_about(frame: ModelFrame, response: Factor, solution: Softmax) -> Doubt | None:
    """Why the estimates cannot be trusted, if they cannot."""
    probabilities = solution.probabilities(frame.matrix)
    if solution.settled and probabilities.min() > _VANISHING:
        return None
    if len(frame) * (len(response.levels) - 1) * solution.slopes.size <= _MOST_CELLS:
        if doubt := _separation(frame, response, solution.basis.kept, probabilities):
            return doubt
    elif solution.converged and not solution.settled:
        return Doubt("The estimates keep growing, a sign of separation.")
    if solution.converged:
        return None
    return Doubt(
        f"The fit did not converge in {count(solution.iterations, 'iteration')}, so the estimates "
        "are unreliable. Raise maxit=.",
        is_separation=False,
    )


def _separation(
    frame: ModelFrame, response: Factor, kept: Ints, probabilities: Floats
) -> Doubt | None:
    n_classes, weights = len(response.levels), frame.weights_or_ones
    is_rival = (response.codes[:, None] != np.arange(n_classes)) & (weights > 0)[:, None]
    rows, rivals = np.nonzero(is_rival)
    logits = np.eye(n_classes)[:, 1:]
    signs = logits[response.codes[rows]] - logits[rivals]
    pairs = (signs[:, :, None] * frame.matrix[:, kept][rows, None]).reshape(len(rows), -1)
    ones, pulls = np.ones(len(rows)), np.maximum(probabilities[rows, rivals], _VANISHING**2)
    separation = find_separation(pairs, ones, weights[rows] * pulls, ones)
    if separation is None:
        return None
    owners = np.tile(frame.design.assign[kept], n_classes - 1)
    terms = [frame.design.terms.labels[k] for k in _separating_terms(separation, pairs, owners)]
    cause = f"{listing(terms)} {'rules' if len(terms) == 1 else 'together rule'} out"
    if separation.is_complete:
        return Doubt(f"Complete separation: {cause} every wrong class in every row.")
    excluded = listing(response.labels[k] for k in np.unique(rivals[separation.rows]))
    excluded = f"one or more of {excluded}" if np.ptp(rivals[separation.rows]) else excluded
    is_separated = np.isin(np.arange(len(frame)), rows[separation.rows])
    n_rows = count(int(is_separated.sum()), "row")
    if levels := separated_levels(frame, terms, is_separated):
        excluded += f" where it is {levels}"
    cause = f"Quasi-complete separation: in {n_rows}, {cause} {excluded}."
    return Doubt(cause, is_partial=True, undetermined=separation.undetermined)


def _separating_terms(separation: Separation, pairs: Floats, owners: Ints) -> list[int]:
    """One term that separates all the same pairs; or else every term that is undetermined."""
    involved: list[int] = np.unique(owners[separation.undetermined & (owners >= 0)]).tolist()
    for term in involved[:_MOST_TERMS_TRIED] if len(involved) > 1 else []:
        alone = separation.rows_separated_by(
            pairs[:, np.isin(owners, [-1, term])], np.ones(len(pairs))
        )
        if np.array_equal(alone, separation.rows):
            return [term]
    return involved
