"""Linear mixed models, by REML or maximum likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from islr_py.arguments import flag, known_keywords, matched
from islr_py.arrays import Floats, Ints
from islr_py.assess.resampling.sampling import RowGroups, grouping_terms
from islr_py.data.frames import Data
from islr_py.errors import DataError, quietly
from islr_py.formula.contrasts import Contrast
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Contrasts, Env, PerRow
from islr_py.formula.r_source import broken_as_r
from islr_py.formula.terms import Term
from islr_py.inference import nesting
from islr_py.inference.aliasing import refuse_too_wide
from islr_py.inference.anova import anova_type, with_verdict
from islr_py.inference.covariance import type_named
from islr_py.inference.estimates import Covariance, Estimates, Satterthwaite, over_all
from islr_py.interface import Fit, Training, numeric_response
from islr_py.models.lmer.term_tests import f_table
from islr_py.models.shared.mixed.fit import MixedFit
from islr_py.models.shared.mixed.notes import mixed_notes
from islr_py.models.shared.mixed.structure import RandomStructure
from islr_py.numerics.block_elimination import Eliminated, GroupedColumns
from islr_py.numerics.families import family_named
from islr_py.numerics.least_squares import LeastSquares, least_squares
from islr_py.numerics.mixed_likelihood import LinearMixed
from islr_py.numerics.mixed_optimum import Optimum, optimum, uncertainty
from islr_py.numerics.mixed_profile import MixedProfile
from islr_py.numerics.threads import one_blas_thread
from islr_py.results.tables import AnovaTable

# A residual sum of squares that is this share of the total is rounding error.
_EXACT = 1e-12


@dataclass(frozen=True, eq=False)
class _Problem:
    """The ``model`` is of what least squares leaves, on its orthonormal columns."""

    structure: RandomStructure
    solution: LeastSquares
    model: LinearMixed

    @classmethod
    def of(cls, frame: ModelFrame, columns: Ints | None = None) -> Self:
        structure = RandomStructure.of(frame, "lm", has_residual=True)
        x = frame.matrix if columns is None else frame.matrix[:, columns]
        y = numeric_response(frame, "lmer") - frame.offset_or_zeros
        solution = least_squares(x, y, frame.weights, intercept=frame.design.terms.intercept)
        total = solution.rss + float(np.square(solution.triangle[:-1, -1]).sum())
        if solution.rank >= frame.n_weighted or solution.rss <= _EXACT**2 * total:
            raise DataError(
                f"The fixed terms fit {frame.design.response} exactly, so there is no variance "
                "left to divide. Use fewer terms, or check that the response varies."
            )
        arrays = solution.whitened(x).T, solution.residuals(x, y), frame.weights_or_ones
        return cls(structure, solution, LinearMixed(structure.random, *arrays))

    def constant(self, reml: bool) -> float:
        """What the weights and the columns' own scale add to -2 log L."""
        weights = self.structure.frame.weights
        scale = 2 * reml * np.log(np.abs(self.solution.triangle.diagonal()[:-1])).sum()
        return float(scale - (0 if weights is None else np.log(weights[weights > 0]).sum()))

    def best(self, reml: bool) -> Optimum:
        with one_blas_thread():
            return optimum(self.model, partial(self.model.profiled, reml=reml))

    def shift_and_rss(self, squares: Floats) -> tuple[Floats, float]:
        """Generalised least squares, from [X y]'V⁻¹[X y]."""
        shift = np.asarray(np.linalg.solve(squares[:-1, :-1], squares[:-1, -1]), np.float64)
        return shift, float(squares[-1, -1] - squares[-1, :-1] @ shift)


class LmerFit(MixedFit):
    """A linear mixed model: y = Xb + Zu + e, where u and e are normal."""

    _learnt: ClassVar[tuple[str, ...]] = ("estimates",)

    @property
    def is_reml(self) -> bool:
        return bool(self.call.options["REML"])

    def by_maximum_likelihood(self) -> Self:
        with quietly():
            return self.fitted_again(REML=False) if self.is_reml else self

    @cached_property
    def estimates(self) -> Estimates:
        """With the covariance σ² (X'V⁻¹X)⁻¹, and how the errors of V and σ move that."""
        model, names = _Problem.of(self.frame).model, self.design.columns
        criterion = partial(model.profiled, reml=self.is_reml)
        with one_blas_thread():
            own, slopes = criterion(self.optimum)[2], uncertainty(model, criterion, self.optimum)[1]
        by_sigma = np.sqrt(2 / (model.n - self.is_reml * self.rank)) * own
        factor, kept = self.solution.inverse_factor, self.solution.kept
        slopes = factor @ np.concatenate([slopes, by_sigma[None]]) @ factor.T
        root, spread = factor @ np.linalg.cholesky(own), Satterthwaite(slopes, np.eye(len(slopes)))
        covariance = over_all(root @ root.T, kept, len(names))
        found = Estimates(names, self.fixed, covariance, root=root, satterthwaite=spread)
        # Under another covariance there is one df for all, and the least is the safest.
        return replace(found, df=float(np.asarray(found.df_of())[kept].min(initial=model.n)))

    def case_scores(self) -> Floats:
        """x e / σ², with e net of the random effects. Over a group they sum to X'V⁻¹(y - Xb)."""
        residuals = self.observed(self.frame) - self.predict_mean(self.frame)
        return np.asarray(self.frame.matrix * (residuals / self.residual_sd**2)[:, None])

    def _robust(
        self,
        type: str | None,
        cluster: PerRow = None,
        lag: int | None = None,
        prewhite: bool | None = None,
    ) -> Estimates:
        """Only whole groups are independent. G clusters leave at most G - 1 degrees of freedom."""
        if cluster is None and lag is None and type_named(str(type or "const")) == "const":
            return super()._robust(type, cluster, lag, prewhite)
        terms = grouping_terms(self.frame)
        groups = (
            None if cluster is None else RowGroups.of(cluster, "cluster", self.inputs, self.frame)
        )
        if groups is None or not all(map(groups.holds, terms.values())):
            widest = ":".join(min(terms, key=lambda term: len(np.unique(terms[term]))))
            raise DataError(
                "A mixed model's robust errors need clusters that each hold whole groups of every "
                f'random term, such as vcov="~ {widest}". Crossed groups have none: use boot().'
            )
        found = super()._robust(type, cluster, lag, prewhite)
        return replace(found, df=min(found.df, len(groups) - 1))

    def anova(
        self,
        *others: Fit,
        type: int = 3,
        test: str | None = None,
        vcov: Covariance = None,
        level: float | None = None,
    ) -> AnovaTable:
        """lmerTest's F tests of the terms, of type 1, 2 or 3; or tests against other, nested fits.

        Fits are compared by their likelihood ratio, after refitting by ML any that used REML.
        ``test="Chisq"`` gives ``car::Anova``'s Wald tests of the terms. With ``test="F"``, type 2
        tests a factor f without f:x, as car does, and not where the number x is 0.
        """
        kind = anova_type(type)
        if others:
            return super().anova(*others, test=test, vcov=vcov, level=level)
        if (
            self.other_covariance(vcov)
            or matched("test", test or "F", ["F", "Chisq", "Wald"]) != "F"
        ):
            chosen = self.estimates_under(vcov)
            return super().anova(type=kind, test=test, vcov=chosen, level=level)
        is_aliased = kind > self._highest_type
        kind -= is_aliased
        heading = f"Type {'I' * kind} Analysis of Variance Table with Satterthwaite's method"
        terms, as_car = self.design.terms.terms, bool(test) and kind == 2
        tests = f_table(self, kind, terms, as_car) if as_car else self._f_table(kind, terms)
        table = AnovaTable.of(tests, heading)
        reason = "Type III tests need every coefficient to be estimable, so these are of type II."
        return with_verdict(table.with_footer(reason * is_aliased), level)

    def drop1(
        self,
        scope: nesting.Scope = None,
        *,
        test: str | None = None,
        k: float = 2,
        vcov: Covariance = None,
        level: float | None = None,
    ) -> AnovaTable:
        """lmerTest's F test of each term that can go. ``test="Chisq"`` refits by ML instead."""
        if vcov is not None or test not in (None, "F"):
            return super().drop1(scope, test=test, k=k, vcov=vcov, level=level)
        table = self._f_table(2, nesting.droppable_terms(self.design.terms, scope))
        heading = "Single term deletions using Satterthwaite's method:\n\nModel:\n"
        return with_verdict(AnovaTable.of(table, heading + broken_as_r(self.formula)), level)

    @property
    def _highest_type(self) -> int:
        widths = {self.design.with_contrast(Contrast("sum")).width, self.design.width, self.rank}
        return 3 if len(widths) == 1 else 2

    def _f_table(self, type: int, terms: Sequence[Term]) -> pd.DataFrame:
        if self.training:
            return f_table(self, type, terms)
        return self._f_tables[type - 1].loc[[":".join(term) for term in terms]]

    @cached_property
    def _f_tables(self) -> Sequence[pd.DataFrame]:
        """The tests of each type, for a fit that is saved without its rows."""
        return [f_table(self, k + 1, self.design.terms.terms) for k in range(self._highest_type)]

    def _system(self) -> tuple[GroupedColumns, Eliminated, Floats]:
        model = _Problem.of(self.frame).model
        return model.random.z, model.solved(self.optimum)[0], self.frame.weights_or_ones

    def _profile(self, z: float) -> tuple[MixedProfile, Floats, Floats]:
        problem = _Problem.of(self.frame)
        t = problem.best(reml=False).parameters if self.is_reml else self.optimum
        model, squares = problem.model, problem.model.solved(t)[2]
        shift, rss = problem.shift_and_rss(squares)
        sigma, root = np.sqrt(rss / model.n), np.eye(self.rank + 1) / np.sqrt(2 * model.n)
        root[1:, 1:] = sigma * np.linalg.inv(np.linalg.cholesky(squares[:-1, :-1])).T
        profile = MixedProfile(model, np.hstack([sigma * t, np.log(sigma), shift]), sigma, root, z)
        basis = np.column_stack([np.zeros(self.rank), self.solution.inverse_factor])
        return profile, self.solution.coefficients[self.solution.kept], basis

    def _refitted(self, frame: ModelFrame, columns: Ints) -> tuple[float, float]:
        problem = _Problem.of(frame, columns)
        return problem.solution.rank, problem.best(reml=False).value + problem.constant(reml=False)

    def _plain_criterion(self) -> float:
        problem = _Problem.of(self.frame)
        value = problem.model.profiled(0 * self.optimum, self.is_reml)[0]
        return value + problem.constant(self.is_reml)


@known_keywords
def lmer(
    formula: str,
    data: Data,
    *,
    REML: bool = True,
    subset: PerRow = None,
    weights: PerRow = None,
    offset: PerRow = None,
    contrasts: Contrasts = None,
    env: Env = None,
) -> LmerFit:
    """Fit a linear mixed model, y = Xb + Zu + e, in which the rows of a group share effects u.

    Parameters
    ----------
    formula : str
        An R formula with random terms, such as ``(1 | g)``, ``(x | g)``, ``(x || g)`` or
        ``(1 | a/b)``.
    REML : bool
        False maximises the likelihood itself, which makes the variances too small.
    data, subset, weights, offset, contrasts, env
        As in ``lm``. A row's residual variance is σ² over its weight.

    Notes
    -----
    A grouping variable is refused if it is continuous, has one level, or has one row for each
    level.

    Examples
    --------
    >>> from islr_py import fixef, load_data
    >>> fit = lmer("mpg ~ weight + (1 | year)", load_data("Auto"))
    >>> fixef(fit).round(4)
    (Intercept)    42.6276
    weight         -0.0064
    dtype: float64
    """
    reml = flag("REML", REML)
    arguments = formula, data, subset, weights, env
    training = Training.of(*arguments, offset=offset, contrasts=contrasts, groupings=["random"])
    refuse_too_wide(training.frame)
    problem = _Problem.of(training.frame)
    structure, solution, best = problem.structure, problem.solution, problem.best(reml)
    system, modes, squares = problem.model.solved(best.parameters)
    shift, rss = problem.shift_and_rss(squares)
    if rss < _EXACT * solution.rss:
        raise DataError(
            f"{training.frame.design.response} does not vary within the groups, once the terms "
            "are allowed for, so there is no residual variance. If it is measured once for each "
            "group, keep one row a group and use lm()."
        )
    sigma, fixed = (
        np.sqrt(rss / (problem.model.n - reml * solution.rank)),
        solution.coefficients.copy(),
    )
    fixed[solution.kept] += solution.inverse_factor @ shift
    modes = [np.tensordot([np.append(-shift, 1)], u, 1) for u in modes]
    components = structure.components(best.parameters, system, modes, sigma)
    notes = mixed_notes(structure, solution, components, best.converged, "lm")
    return LmerFit(
        **training.fields(lmer, {"REML": reml}, notes=notes),
        family=family_named("gaussian"),
        solution=solution,
        fixed=fixed,
        components=components,
        residual_sd=float(sigma),
        criterion=best.value + problem.constant(reml),
        converged=best.converged,
        optimum=best.parameters,
    )
