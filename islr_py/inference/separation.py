"""Whether a fit is separated, and by which terms."""

from collections.abc import Sequence

import numpy as np

from islr_py.arrays import Floats, Ints, Mask
from islr_py.data.vectors import Factor
from islr_py.errors import listing
from islr_py.formula.frame import ModelFrame
from islr_py.numerics.irls import Iterated, Problem
from islr_py.numerics.separation import Separation, find_separation

_MOST_TERMS_SEARCHED = 20


def separation_in(problem: Problem, result: Iterated) -> Separation | None:
    """The fit's separation, if it has any, over the columns that are not aliased."""
    if result.has_settled:
        return None
    solution = result.solution
    x = problem.x[:, solution.kept] if len(solution.aliased) else problem.x
    residuals, weights = problem.working(result.predictor, result.mean)
    return find_separation(x, problem.family.sides(problem.y), weights, residuals)


def separating_terms(
    frame: ModelFrame, kept: Ints, separation: Separation, sides: Floats
) -> list[str]:
    """The terms that separate rows on their own, or else as few as are needed together."""
    design = frame.design
    owners = design.assign[kept]
    suspects = [int(term) for term in np.unique(owners[separation.undetermined]) if term >= 0]

    def separated_by(terms: list[int]) -> int:
        x = frame.regressors[:, kept[np.isin(owners, [-1, *terms])]]
        return int(separation.rows_separated_by(x, sides).sum())

    total = int(separation.rows.sum())
    alone = {term: separated_by([term]) for term in suspects}
    named = [term for term, n in alone.items() if n == total] or [t for t in alone if alone[t]]
    if separated_by(named) < total:
        named = suspects
        for term in sorted(suspects, key=lambda term: (alone[term], -term)):
            others = [other for other in named if other != term]
            if len(suspects) <= _MOST_TERMS_SEARCHED and separated_by(others) == total:
                named = others
    return [design.terms.labels[term] for term in named]


def separated_levels(frame: ModelFrame, terms: Sequence[str], rows: Mask) -> str | None:
    """The levels of a lone separating factor, if these rows are exactly those that have them."""
    factor = frame.variables.get(terms[0]) if len(terms) == 1 else None
    if not isinstance(factor, Factor):
        return None
    codes, is_used = np.unique(factor.codes[rows]), frame.weights_or_ones > 0
    others = is_used & ~rows
    if not others.any() or np.isin(factor.codes[others], codes).any():
        return None
    labels = listing(factor.labels[code] for code in codes)
    return labels if len(codes) == 1 else f"one of {labels}"
