"""A model refitted with only some of its columns: all that a table of tests needs of it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from islr_py.arguments import matched
from islr_py.arrays import Floats, Ints, ratio
from islr_py.errors import warn
from islr_py.formula.design import Design, FactorCoding
from islr_py.formula.frame import ModelFrame
from islr_py.inference.absorbed_estimates import AbsorbedEstimates
from islr_py.inference.estimates import Estimates
from islr_py.inference.nesting import columns_of, matching_columns
from islr_py.numerics.absorbed_least_squares import Solution, regression
from islr_py.numerics.irls import Iterated, Problem, irls

Question = Literal["sequential", "marginal", "comparison", "changes"]


class Submodel(NamedTuple):
    """One refit: its number of coefficients, its deviance and its residual degrees of freedom."""

    rank: float
    deviance: float
    df_residual: float


@dataclass(frozen=True, eq=False)
class Submodels:
    """Refits of one frame. A deviance over ``dispersion`` is tested on ``test_df``."""

    frame: ModelFrame
    dispersion: float = field(default=1.0, kw_only=True)
    test_df: float = field(default=np.inf, kw_only=True)
    # R's own drop1 shows only AIC; its methods for lm and glm add the deviance.
    shows_deviance: bool = field(default=True, kw_only=True)

    # Whether the tables speak of sums of squares, as for lm, or of deviance.
    of_variance = False

    def fitted(self, columns: Ints) -> Submodel:
        """The fit to these columns of the model matrix."""
        raise NotImplementedError

    @cached_property
    def whole(self) -> Submodel:
        """The fit to all of them."""
        return self.fitted(np.arange(self.frame.design.width))

    def chosen_test(self, test: str | None, question: Question) -> str:
        """The test that ``test=`` asks for, if this kind of model has it."""
        if question == "changes":
            return matched("test", test or "none", ["none", "Chisq", "LRT"])
        known = ["LR", "LRT", "Chisq", "Wald"] if question == "marginal" else ["Chisq", "LRT"]
        return matched("test", test or "Chisq", known)

    def gain(self, base: Ints, added: Ints) -> tuple[float, float]:
        """The deviance that some columns remove after others, and their degrees of freedom."""
        both = np.union1d(base, added)
        large = self.whole if len(both) == self.frame.design.width else self.fitted(both)
        small = self.fitted(base)
        return small.deviance - large.deviance, large.rank - small.rank

    def intercept_gain(self) -> tuple[float, float]:
        """The same for the intercept, after all the others, under sum contrasts."""
        return self.gain(np.arange(1, self.frame.design.width), np.array([0]))

    def sequence(self) -> list[Ints]:
        """The columns of the model without terms, and then with each term added in turn."""
        design, terms = self.frame.design, self.frame.design.terms.terms
        return [columns_of(design, terms[:k]) for k in range(len(terms) + 1)]

    def misfit(self, deviances: Floats) -> Floats:
        """-2 log L, up to a constant."""
        return deviances

    def criterion(self, misfits: Floats) -> Floats | None:
        """AIC less its penalty, given ``misfit`` with the fit's own first; None if it has none."""
        return misfits

    def score(self, columns: Ints, wider: "Submodels", added: Ints) -> float:
        """Rao's statistic for the fit to these columns, against a wider model's ``added``."""
        raise NotImplementedError

    def quadratic(self) -> "Submodels | None":
        """These refits under Wald's approximation, if the model has a way of its own."""
        return None

    @property
    def error_squares(self) -> float:
        """What an F test takes for the residual sum of squares."""
        return self.whole.deviance


@dataclass(frozen=True, eq=False)
class LikelihoodSubmodels(Submodels):
    """``refit`` gives the number of coefficients and -2 log L. ``size`` is rank + df_residual."""

    refit: Callable[[ModelFrame, Ints], tuple[float, float]]
    size: float

    def fitted(self, columns: Ints) -> Submodel:
        rank, deviance = self.refit(self.frame, columns)
        return Submodel(rank, deviance, self.size - rank)


_ROUNDING = 1e-10
_WITHIN_SPAN = 1e-7


@dataclass(frozen=True, eq=False)
class ColumnSpan:
    """Another frame's columns and offset, as combinations of the columns that a fit ``kept``.

    The combinations are in units of each kept column's spread, ``sizes``.
    """

    kept: Ints
    width: int
    has_intercept: bool
    sizes: Floats
    columns: Floats
    offset: Floats

    @classmethod
    def of(cls, other: ModelFrame, own: ModelFrame, kept: Ints) -> "ColumnSpan":
        """``other`` must have the same rows as ``own``, and lie within it."""
        used, intercept = own.weights_or_ones > 0, own.design.terms.intercept
        places = {own.design.columns[j]: k for k, j in enumerate(kept)}
        parts, unmatched = np.zeros((len(kept), other.design.width + 1)), []
        for j, name in enumerate(other.design.columns):
            k = places.get(name)
            if k is not None and np.array_equal(other.matrix[:, j], own.matrix[:, kept[k]]):
                parts[k, j] = 1
            else:
                unmatched.append(j)
        gap = other.offset_or_zeros - own.offset_or_zeros
        y = np.column_stack([other.matrix[:, unmatched], gap])[used]
        sizes = np.ones(len(kept))
        if y.any():
            x = own.matrix[np.ix_(used, kept)]
            centre = x.mean(axis=0) * intercept * (kept > 0)
            sizes = np.sqrt(np.mean((x - centre) ** 2, axis=0))
            solved = np.linalg.lstsq((x - centre) / sizes, y)[0]
            solved[0] -= centre / sizes @ solved
            solved[np.abs(solved) < _ROUNDING * np.abs(y).max(axis=0)] = 0
            parts[:, [*unmatched, -1]] = solved
        return cls(kept, own.design.width, intercept, sizes, parts[:, :-1], parts[:, -1])

    def restrictions(self, columns: Ints) -> tuple[Floats, Floats]:
        """L and r, such that L b = r leaves the fit with only these of the other's columns."""
        parts = self.columns[:, columns]
        is_single = np.count_nonzero(parts, axis=0) <= 1
        is_free, mixed = np.asarray(parts[:, is_single].any(axis=1)), parts[:, ~is_single]
        directions = np.eye(int((~is_free).sum()))
        if mixed[~is_free].any():
            lengths = np.linalg.norm(mixed[int(self.has_intercept and is_free[0]) :], axis=0)
            axes, reach, _ = np.linalg.svd(mixed[~is_free] / lengths)
            directions = axes[:, (reach > _WITHIN_SPAN).sum() :].T
        matrix = np.zeros((len(directions), self.width))
        matrix[:, self.kept[~is_free]] = directions * self.sizes[~is_free]
        return matrix, directions @ self.offset[~is_free]


@dataclass(frozen=True, eq=False)
class WaldSubmodels(Submodels):
    """No refit: a deviance is Wald's statistic for the hypothesis that those columns are enough.

    The ``estimates`` are of the frame ``own``. ``frame`` may code it otherwise, or lie within it.
    """

    estimates: Estimates
    own: ModelFrame

    def fitted(self, columns: Ints) -> Submodel:
        if (tested := self._simply_dropped(columns)) is not None:
            statistic = self.estimates.joint_statistic(tested) if len(tested) else 0.0
            rank = len(self.estimates.kept) - len(tested)
            return Submodel(rank, statistic, self.test_df + len(tested))
        estimates, (by_column, target) = self.estimates, self._span.restrictions(columns)
        matrix = estimates.in_each_equation(by_column)[:, estimates.kept]
        statistic = estimates.wald_statistic(matrix, np.resize(target, len(matrix)))
        return Submodel(len(estimates.kept) - len(matrix), statistic, self.test_df + len(matrix))

    def intercept_gain(self) -> tuple[float, float]:
        if (mean := _mean_of_levels(self.frame.design)) is None:
            return super().intercept_gain()
        return self.estimates.wald_statistic(mean), 1

    def _simply_dropped(self, columns: Ints) -> Ints | None:
        """With a long factor: the coefficients that must be 0, if the hypothesis says no more."""
        if not isinstance(self.estimates, AbsorbedEstimates) or self._places is None:
            return None
        solution, left = self.estimates.solution, self._places[columns]
        needed = solution.null_space[:, np.flatnonzero(np.isin(solution.aliased, left))].indices
        return np.setdiff1d(solution.kept, left) if np.isin(needed, left).all() else None

    @cached_property
    def _places(self) -> Ints | None:
        return matching_columns(self.frame, self.own)

    @cached_property
    def _span(self) -> ColumnSpan:
        estimates, every = self.estimates, np.arange(self.own.design.width)
        columns = every if estimates.columns is None else estimates.columns
        aliased = columns[np.isnan(estimates.values)]
        return ColumnSpan.of(self.frame, self.own, np.setdiff1d(every, aliased))


@dataclass(frozen=True, eq=False)
class LeastSquaresSubmodels(Submodels):
    """Solved from the whole fit's own triangle. A deviance is a residual sum of squares."""

    solution: Solution

    of_variance = True

    def fitted(self, columns: Ints) -> Submodel:
        is_whole = len(columns) == self.frame.design.width
        solution = self.solution if is_whole else self.solution.restricted_to(columns)
        df = self.frame.n_weighted - solution.rank
        return Submodel(solution.rank, solution.rss if df else 0.0, df)

    def chosen_test(self, test: str | None, question: Question) -> str:
        known = {
            "comparison": ["F", "Chisq", "LRT", "none"],
            "changes": ["none", "F", "Chisq", "LRT"],
        }.get(question, ["F"])
        return matched("test", test or known[0], known)

    def gain(self, base: Ints, added: Ints) -> tuple[float, float]:
        return self.solution.gain(base, added)

    def intercept_gain(self) -> tuple[float, float]:
        if (mean := _mean_of_levels(self.frame.design)) is None:
            return super().intercept_gain()
        estimate = float(mean[0] @ self.solution.coefficients)
        return estimate**2 / float(np.sum(self.solution.rooted(mean) ** 2)), 1

    def misfit(self, deviances: Floats) -> Floats:
        return _normal_misfit(deviances, self.frame.n_weighted)


@dataclass(frozen=True, eq=False)
class FamilySubmodels(Submodels):
    """Refits by IRLS. ``result`` is the whole fit, if it is known; ``log_lik`` is the user's."""

    problem: Problem
    result: Iterated | None
    log_lik: Callable[[], float]

    def fitted(self, columns: Ints) -> Submodel:
        result = self._iterated(columns)
        rank = result.solution.rank
        return Submodel(rank, result.deviance, self._n - rank)

    def chosen_test(self, test: str | None, question: Question) -> str:
        if question == "marginal":
            return matched("test", test or "LR", ["LR", "LRT", "Chisq", "F", "Wald"])
        family = self.problem.family
        usual = "none" if question == "changes" else "F" if family.estimates_dispersion else "Chisq"
        test = matched("test", test or usual, ["none", "Chisq", "LRT", "F", "Rao"])
        if test == "F" and not family.estimates_dispersion:
            warn(f'The {family.name} family has a fixed dispersion, so use test="Chisq", not "F".')
        return test

    def misfit(self, deviances: Floats) -> Floats:
        if self.problem.family.name == "gaussian":
            return _normal_misfit(deviances, self._n)
        return ratio(deviances, self.dispersion)

    def criterion(self, misfits: Floats) -> Floats | None:
        family = self.problem.family
        if family.is_quasi:
            return None
        with np.errstate(invalid="ignore"):
            change: Floats = misfits - misfits[0]
        return -2 * self.log_lik() + 2 * family.estimates_dispersion + change

    def score(self, columns: Ints, wider: Submodels, added: Ints) -> float:
        """What the wider model explains of this one's working residuals."""
        result, intercept = self._iterated(columns), wider.frame.design.terms.intercept
        residuals, _ = self.problem.working(result.predictor, result.mean)
        x = wider.frame.regressors[:, added]
        step = regression(x, residuals, result.working_weights, intercept=intercept)
        return step.explained(int(intercept))

    def quadratic(self) -> Submodels:
        return LeastSquaresSubmodels(
            self.frame, self._whole_fit.solution, dispersion=self.dispersion
        )

    @property
    def error_squares(self) -> float:
        """Pearson's X²."""
        problem, mean = self.problem, self._whole_fit.mean
        return float(problem.weights @ ((problem.y - mean) ** 2 / problem.family.variance(mean)))

    @property
    def _n(self) -> int:
        return int(np.count_nonzero(self.problem.weights))

    @cached_property
    def _whole_fit(self) -> Iterated:
        return self.result or irls(self.problem)

    def _iterated(self, columns: Ints) -> Iterated:
        is_whole = len(columns) == self.frame.design.width
        return self._whole_fit if is_whole else irls(self.problem.with_columns(columns))


def _mean_of_levels(design: Design) -> Floats | None:
    """The row L for which L b is the intercept under sum contrasts; None if there are no dummies.

    Any factor that still has dummies must be in no interaction.
    """
    row = np.zeros(design.width)
    for label, coding in design.codings.items():
        if isinstance(coding, FactorCoding) and coding.contrast.is_treatment:
            row[design.term_columns.get(label, [])] = 1 / len(coding.levels)
    return np.append(1, row[1:])[None] if row.any() else None


def _normal_misfit(rss: Floats, n: int) -> Floats:
    """n log(RSS / n), as in R's ``extractAIC``."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return n * np.log(rss / n)
