"""The arguments that every penalised fit takes, checked and turned into a numerical problem."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import flag, number, one_of, proportion, whole_number
from islr_py.arrays import ArrayLike, Floats, Mask
from islr_py.core.response import Response, response_of
from islr_py.core.survival import SurvivalResponse
from islr_py.data.vectors import Factor
from islr_py.errors import DataError, count, listing
from islr_py.formula.frame import ModelFrame
from islr_py.formula.survival import SURVIVAL_FUNCTIONS
from islr_py.inference.family_outcome import family_outcome
from islr_py.models.shared.candidates import named_columns, require_variation
from islr_py.numerics.cox_net import CoxProblem
from islr_py.numerics.elastic_net import Path, PenalisedProblem
from islr_py.numerics.families import family_named
from islr_py.numerics.least_squares import least_squares
from islr_py.numerics.separation import find_separation

Factors = Mapping[str, float] | ArrayLike | None

# How many copies of the model matrix a fit needs at once.
_COPIES = 4.3
_MOST_LAMBDAS = 10_000
_FEW_EVENTS = 8


@dataclass(frozen=True, eq=False)
class Penalty:
    """``glmnet``'s arguments, as the user gave them."""

    alpha: float
    family: str
    lambda_: ArrayLike | None
    nlambda: int
    lambda_min_ratio: float | None
    standardize: bool
    penalty_factor: Factors
    cox_ties: str = "breslow"

    def __post_init__(self) -> None:
        number("alpha", self.alpha, 0, 1)
        one_of("family", self.family, ["gaussian", "binomial", "poisson", "cox"])
        one_of("cox_ties", self.cox_ties, ["breslow", "efron"])
        whole_number("nlambda", self.nlambda, 1, _MOST_LAMBDAS)
        flag("standardize", self.standardize)
        if self.lambda_min_ratio is not None:
            proportion("lambda_min_ratio", self.lambda_min_ratio)
        for name in ("lambda_", "penalty_factor"):
            object.__setattr__(self, name, deepcopy(getattr(self, name)))

    def options(self) -> dict[str, Any]:
        """The arguments by name, apart from ``alpha``."""
        return {name: value for name, value in vars(self).items() if name != "alpha"}

    @property
    def is_cox(self) -> bool:
        """Whether the response is a survival time."""
        return self.family == "cox"

    @property
    def reading(self) -> dict[str, Any]:
        """How the formula is read: the keywords for ``Training.of``."""
        cox = {"specials": SURVIVAL_FUNCTIONS, "groupings": ["strata"]}
        return {"copies": _COPIES, **(cox if self.is_cox else {})}

    def problem(self, frame: ModelFrame, model: str) -> tuple[PenalisedProblem, Response]:
        """The frame as arrays, with its response checked against the family."""
        if self.is_cox:
            return self._cox_problem(frame, model)
        family = family_named(self.family)
        if self.family == "gaussian" and isinstance(frame.response, Factor):
            raise DataError(
                f'{frame.design.response} holds classes. For two, pass family="binomial" to '
                f"{model}(); for more, use multinom() or lda()."
            )
        outcome = family_outcome(frame, family, model)
        require_variation(frame, outcome.y - frame.offset_or_zeros, model)
        problem = PenalisedProblem(
            frame.predictor_matrix,
            outcome.y,
            outcome.weights,
            frame.offset_or_zeros,
            family,
            float(self.alpha),
            self.factors(frame),
            self.standardize,
            frame.design.terms.intercept,
        )
        return problem, response_of(frame, outcome.classes, family=family_named(self.family))

    def _cox_problem(self, frame: ModelFrame, model: str) -> tuple[CoxProblem, Response]:
        response = SurvivalResponse.of(frame, model)
        y = response.observed(frame)
        require_variation(frame, y[:, 1] - y[:, 2], model)
        rows = frame.predictor_matrix, y, frame.weights_or_ones, frame.offset_or_zeros
        penalty = float(self.alpha), self.factors(frame), self.standardize
        return CoxProblem(*rows, family_named("poisson"), *penalty, False, self.cox_ties), response

    def path(self, problem: PenalisedProblem) -> Path:
        """The solutions at the penalties given, from the largest down, or on glmnet's own path."""
        if self.lambda_ is None:
            return problem.solver().path(int(self.nlambda), self.lambda_min_ratio)
        return problem.solver().at(np.sort(checked_lambdas("lambda_", self.lambda_, problem))[::-1])

    def factors(self, frame: ModelFrame) -> Floats:
        """Each predictor column's multiple of the penalty."""
        given, p = self.penalty_factor, len(frame.predictor_columns)
        factors: Any = [1.0] * p if given is None else given
        if isinstance(given, Mapping | pd.Series):
            factors = [1.0] * p
            for name, factor in given.items():
                for column in named_columns(frame, "penalty_factor", str(name)):
                    factors[column] = factor
        values = np.asarray(factors)
        if values.dtype.kind not in "biuf" or values.shape != (p,) or not (values >= 0).all():
            raise DataError(
                f"penalty_factor= needs a number of at least 0 for each of the {p:,} columns, or "
                "a dict of such numbers by name."
            )
        if not ((values > 0) & (values < np.inf)).any():
            raise DataError("penalty_factor= leaves nothing to penalise. Use lm() or glm().")
        return values.astype(np.float64)

    def notes(self, frame: ModelFrame, problem: PenalisedProblem) -> list[str]:
        """Notes on a very rare class, and on coefficients that nothing holds back."""
        given = () if self.lambda_ is None else checked_lambdas("lambda_", self.lambda_, problem)
        notes = separation_notes(frame, problem, is_unpenalised=0 in given)
        y = problem.y[problem.weights > 0]
        rarer = int(min(np.count_nonzero(y), np.count_nonzero(1 - y)))
        if self.family == "binomial" and rarer < _FEW_EVENTS and np.isin(y, (0, 1)).all():
            notes.append(
                f"One class of {frame.design.response} has only {count(rarer, 'row')}, so the fit "
                "is unstable."
            )
        return notes


def separation_notes(
    frame: ModelFrame, problem: PenalisedProblem, *, is_unpenalised: bool
) -> list[str]:
    """A note if the columns without a penalty, which at λ = 0 are all, fit some rows exactly."""
    is_free = problem.factors < np.inf if is_unpenalised else problem.factors == 0
    if problem.family.name == "gaussian" or not is_free.any():
        return []
    if not (names := _unbounded(frame, problem, is_free)):
        return []
    return [
        f"Separation: with no penalty, the coefficients of {listing(names)} have no finite "
        "estimate, and the values given are arbitrary. Use a lambda and a penalty_factor above 0."
    ]


def _unbounded(frame: ModelFrame, problem: PenalisedProblem, is_free: Mask) -> list[str]:
    if isinstance(problem, CoxProblem):
        return [frame.predictor_columns[j] for j in np.flatnonzero(problem.unbounded(is_free))]
    columns = np.flatnonzero(np.append([True] * problem.intercept, is_free))
    x, weights = frame.matrix[:, columns], problem.weights
    kept = least_squares(x, problem.y, weights, intercept=problem.intercept).kept
    found = find_separation(x[:, kept], problem.family.sides(problem.y), weights)
    return (
        [frame.design.columns[j] for j in columns[kept][found.undetermined]]
        if found is not None
        else []
    )


def checked_lambdas(name: str, given: Any, problem: PenalisedProblem | None = None) -> Floats:
    """The penalties as an array, if none is negative and each has a unique fit to ``problem``."""
    values = [given] if np.ndim(given) == 0 else list(given)
    if not 0 < len(values) <= _MOST_LAMBDAS:
        raise DataError(f"{name}= needs from 1 to {_MOST_LAMBDAS:,} penalties.")
    lambdas = np.array([number(name, value, 0) for value in values])
    if problem is None:
        return lambdas
    n, p = np.count_nonzero(problem.weights), np.count_nonzero(problem.factors < np.inf)
    if lambdas.min() == 0 and p + problem.intercept > n:
        raise DataError(f"{name}= must be above 0 when there are more columns than rows.")
    return lambdas
