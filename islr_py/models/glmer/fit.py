"""Logistic and Poisson mixed models, by Laplace's approximation to the likelihood."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from islr_py.arguments import known_keywords
from islr_py.arrays import Floats, Ints, Mask
from islr_py.data.frames import Data
from islr_py.errors import DataError, listing, quietly
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Contrasts, Env, PerRow
from islr_py.inference import family_outcome
from islr_py.inference.aliasing import refuse_too_wide
from islr_py.inference.anova import anova_type
from islr_py.inference.estimates import Covariance, Estimates, noted, over_all
from islr_py.inference.family_outcome import Outcome
from islr_py.inference.glm_notes import separation_text
from islr_py.inference.nesting import Scope
from islr_py.inference.separation import separation_in
from islr_py.interface import Fit, Training, response_of
from islr_py.models.shared.mixed.fit import MixedFit
from islr_py.models.shared.mixed.notes import formula_with, mixed_notes
from islr_py.models.shared.mixed.structure import RandomStructure
from islr_py.numerics.block_elimination import Eliminated, GroupedColumns
from islr_py.numerics.families import Family, family_named
from islr_py.numerics.irls import irls
from islr_py.numerics.least_squares import LeastSquares, least_squares
from islr_py.numerics.mixed_likelihood import LaplaceMixed, fixed_part_left
from islr_py.numerics.mixed_optimum import Optimum, optimum, uncertainty
from islr_py.numerics.mixed_profile import MixedProfile
from islr_py.numerics.separation import Separation
from islr_py.numerics.threads import one_blas_thread
from islr_py.results.tables import AnovaTable, RatioTable

# The links under which any random effect gives a possible mean, and the variance that each implies.
_LATENT_VARIANCES = {"logit": np.pi**2 / 3, "probit": 1.0, "cloglog": np.pi**2 / 6}
_LINKS = {"binomial": list(_LATENT_VARIANCES), "poisson": ["log"]}


@dataclass(frozen=True, eq=False)
class _Problem:
    """The fixed effects are the ``solution``'s, which are glm's, plus ``basis @`` the model's."""

    structure: RandomStructure
    outcome: Outcome
    solution: LeastSquares
    basis: Floats
    model: LaplaceMixed
    separation: Separation | None

    @classmethod
    def of(cls, frame: ModelFrame, family: Family, columns: Ints | None = None) -> Self:
        outcome = family_outcome.family_outcome(frame, family, "glmer")
        is_binary = family.name == "binomial" and outcome.weights.max() <= 1
        structure = RandomStructure.of(frame, "glm", has_residual=is_binary)
        plain = family_outcome.problem_of(frame, outcome, family, {}, frame.matrix)
        plain = plain if columns is None else plain.with_columns(columns)
        if separation := separation_in(plain, start := irls(plain)):
            start = irls(replace(plain, maxit=3))
        fixed, intercept = start.predictor - frame.offset_or_zeros, frame.design.terms.intercept
        solution = least_squares(np.asarray(plain.x), fixed, outcome.weights, intercept=intercept)
        x, random = solution.whitened(plain.x).T, structure.random
        model = LaplaceMixed(random, x, outcome.y, outcome.weights, start.predictor, family)
        return cls(
            structure, outcome, solution, solution.inverse_factor @ model.turn, model, separation
        )

    def best(self) -> Optimum:
        """With -2 log L for its value, where the model has only the deviance."""
        with one_blas_thread():
            found = optimum(self.model, self.model.deviance, self.solution.rank)
        family, mean = self.model.family, self.model.family.link.mean(self.model.offset)
        y, weights = self.outcome.y, self.outcome.weights
        plain = family.log_likelihood(y, mean, weights, self.outcome.trials)
        return found._replace(value=found.value - 2 * plain - family.deviance(y, mean, weights))


class GlmerFit(MixedFit):
    """A generalised linear mixed model. The ``separated`` coefficients are not finite."""

    estimates: Estimates
    separated: Mask

    @property
    def title(self) -> str:
        kinds = {"logit": "Logistic", "log": "Poisson", "probit": "Probit"}
        return f"{kinds.get(self.link_name, 'Complementary log-log')} mixed model"

    @property
    def unbounded(self) -> Mask:
        return self.separated

    @property
    def _is_unbounded(self) -> bool:
        return bool(self.separated.any())

    @property
    def prior_weights(self) -> Floats:
        return family_outcome.family_outcome(self.frame, self.family).weights

    def headed(self, heading: str = "") -> str:
        event = self.response.event
        return "\n".join(filter(None, [event and f"Modelled: P({event})", heading]))

    def deviance(self) -> float:
        """Σ w d(y, μ), given the groups' effects. As in lme4, this is not -2 log L."""
        return self._deviance

    @cached_property
    def _deviance(self) -> float:
        return float(np.square(self.residuals("deviance")).sum())

    def anova(
        self,
        *others: Fit,
        type: int = 1,
        test: str | None = None,
        vcov: Covariance = None,
        level: float | None = None,
    ) -> AnovaTable:
        """Likelihood ratio tests against other, nested fits; or a table of the terms.

        Type 1 is lme4's, which has no p-values unless ``test="Chisq"`` asks for refits. Types 2
        and 3 are ``car::Anova``'s Wald tests, or with ``test="LR"`` likelihood ratios.
        """
        if not others and anova_type(type) > 1 and test in (None, "Chisq"):
            test = "Wald"
        if others or test or vcov is not None or level is not None:
            return super().anova(*others, type=type, test=test, vcov=vcov, level=level)
        (z, system, weights), x = self._system(), self.solution.whitened(self.frame.matrix).T
        root = np.linalg.cholesky(fixed_part_left(z, system, x, weights) * weights @ x.T)
        kept = self.solution.kept
        squares = (np.linalg.solve(self.solution.inverse_factor, self.fixed[kept]) @ root) ** 2
        by_term = pd.Series(squares).groupby(self.design.assign[kept]).agg(["size", "sum", "mean"])
        table = by_term.drop(-1, errors="ignore").rename(dict(enumerate(self.design.terms.labels)))
        table = table.set_axis(["npar", "Sum Sq", "Mean Sq"], axis=1)
        table["F value"] = table["Mean Sq"]
        footer = 'For p-values, use anova(fit, type=2) or drop1(fit, test="Chisq").'
        return AnovaTable.of(table, self.headed("Analysis of Variance Table")).with_footer(footer)

    def drop1(
        self,
        scope: Scope = None,
        *,
        test: str | None = None,
        k: float = 2,
        vcov: Covariance = None,
        level: float | None = None,
    ) -> AnovaTable:
        """The fit without each fixed term in turn. ``test="Chisq"`` adds likelihood ratio tests."""
        table = super().drop1(scope, test=test, k=k, vcov=vcov, level=level)
        return table.rename(columns={"Df": "npar", "Pr(>Chi)": "Pr(Chi)"})

    def odds_ratios(
        self, level: float = 0.95, *, method: str | None = None, vcov: Covariance = None
    ) -> pd.DataFrame:
        """exp(b) under the logit link, for the same random effects, with ``confint``'s limits."""
        return self._ratios("Odds", "logit", level, method, vcov)

    def rate_ratios(
        self, level: float = 0.95, *, method: str | None = None, vcov: Covariance = None
    ) -> pd.DataFrame:
        """exp(b) under the log link, with the limits of ``confint``."""
        return self._ratios("Rate", "log", level, method, vcov)

    def _ratios(
        self, kind: str, link: str, level: float, method: str | None, vcov: Covariance
    ) -> pd.DataFrame:
        if self.link_name != link:
            reason = f"it needs the {link} link, not {self.link_name}"
            raise self.not_applicable(f"{kind.lower()}_ratios", reason)
        table = pd.DataFrame(self.confint("beta_", level, method=method, vcov=vcov))
        table.insert(0, f"{kind} ratio", np.where(self.separated, np.nan, self.fixed))
        baseline = "; (Intercept) is the baseline, not a ratio" * self.design.terms.intercept
        subject = self.response.event or self.design.response
        heading = f"{kind} ratios for {subject}, for the same random effects{baseline}"
        with np.errstate(over="ignore"):
            shown = RatioTable.of(table.apply(np.exp), heading)
        return noted(shown, self.estimates_under(vcov))

    def _residual_variance(self) -> float:
        """As R's performance package has it, after Nakagawa, Johnson and Schielzeth (2017)."""
        if self.family.name == "binomial":
            trials = (
                self.prior_weights[self.prior_weights > 0].mean() if self.classes is None else 1
            )
            return float(_LATENT_VARIANCES[self.link_name] / trials)
        terms = replace(self.design.terms.keeping([]), intercept=True)
        with quietly():
            null = self.fitted_again(
                formula_with(terms, {}), subset=self.frame.positions, contrasts=None
            )
        offset = self.frame.offset_or_zeros.mean()
        mean = np.exp(null.fixed[0] + offset + sum(null._between_groups()) / 2)
        return float(np.log1p(1 / mean))

    def _system(self) -> tuple[GroupedColumns, Eliminated, Floats]:
        model = _Problem.of(self.frame, self.family).model
        weights = model.working(self.linear_predictor(self.frame))[1]
        products = model.random.z.cross_products(weights)
        return model.random.z, Eliminated(products, model.random.factors(self.optimum)), weights

    def _profile(self, z: float) -> tuple[MixedProfile, Floats, Floats]:
        if self.separated.any():
            raise DataError(
                "Under separation the likelihood has no maximum to profile. Merge the rare levels "
                'or drop the term, or test it with drop1(fit, test="Chisq").'
            )
        problem, assumed = _Problem.of(self.frame, self.family), self.estimates.root
        assert assumed is not None
        root = np.asarray(np.linalg.solve(problem.basis, assumed), np.float64)
        profile = MixedProfile(problem.model, self.optimum, 1, root, z)
        return profile, self.solution.coefficients[self.solution.kept], problem.basis

    def _refitted(self, frame: ModelFrame, columns: Ints) -> tuple[float, float]:
        problem = _Problem.of(frame, self.family, columns)
        return problem.solution.rank, problem.best().value

    def _plain_criterion(self) -> float:
        outcome = family_outcome.family_outcome(self.frame, self.family)
        mean = irls(family_outcome.problem_of(self.frame, outcome, self.family, {})).mean
        return -2 * self.family.log_likelihood(outcome.y, mean, outcome.weights, outcome.trials)


@known_keywords
def glmer(
    formula: str,
    data: Data,
    family: str = "gaussian",
    *,
    link: str | None = None,
    subset: PerRow = None,
    weights: PerRow = None,
    offset: PerRow = None,
    contrasts: Contrasts = None,
    env: Env = None,
) -> GlmerFit:
    """Fit a mixed model of proportions or counts, g(E y) = Xb + Zu, by Laplace's approximation.

    Parameters
    ----------
    formula : str
        As in ``lmer``. A binomial response is two classes, of which the second is modelled; or
        proportions, with the numbers of trials as ``weights``; or ``cbind(successes, failures)``.
    family : {"binomial", "poisson"}
    link : {"logit", "probit", "cloglog"}, optional
        For the binomial. The Poisson's is "log".
    data, subset, weights, offset, contrasts, env
        As in ``glm``.

    Examples
    --------
    >>> from islr_py import fixef, load_data
    >>> fit = glmer("Purchase ~ PriceDiff + (1 | StoreID)", load_data("OJ"), "binomial")
    >>> fixef(fit).round(2)
    (Intercept)   -0.16
    PriceDiff     -2.36
    dtype: float64
    """
    chosen = _checked_family(family, link)
    arguments = formula, data, subset, weights, env
    training = Training.of(*arguments, offset=offset, contrasts=contrasts, groupings=["random"])
    outcome = family_outcome.family_outcome(training.frame, chosen, "glmer")
    if outcome.notes:
        raise DataError(
            f"glmer() needs whole counts, and {training.frame.design.response} does not give them. "
            "For a proportion, give each row's number of trials as weights=. For a rate, model "
            "the count with offset(log(exposure))."
        )
    frame = family_outcome.without_empty_trials(training.frame, outcome)
    refuse_too_wide(frame)
    problem = _Problem.of(frame, chosen)
    model, solution, best, names = (
        problem.model,
        problem.solution,
        problem.best(),
        frame.design.columns,
    )
    with one_blas_thread():
        # As in lme4, the errors allow for those of the variances.
        root = uncertainty(model, model.deviance, best.parameters)[0][model.random.size :]
        weights = model.working(model.at_modes(best.parameters)[0])[1]
    system = Eliminated(
        model.random.z.cross_products(weights), model.random.factors(best.parameters)
    )
    components = problem.structure.components(best.parameters, system, model.modes, 1)
    fixed, separated = solution.coefficients.copy(), np.zeros(len(names), dtype=bool)
    fixed[solution.kept] += problem.basis @ best.parameters[model.random.size :]
    notes = mixed_notes(problem.structure, solution, components, best.converged, "glm")
    root = np.linalg.qr((problem.basis @ root).T).R.T
    covariance = over_all(root @ root.T, solution.kept, len(names))
    if problem.separation:
        separated[solution.kept] = problem.separation.undetermined
        covariance[separated] = covariance[:, separated] = np.nan
        cause = separation_text(
            frame, chosen, solution.kept, problem.separation, chosen.sides(outcome.y)
        )
        notes.append(f'{cause} Use drop1(fit, test="Chisq"), or merge rare levels.')
    response = response_of(frame, outcome.classes, family=chosen)
    options = {"family": family, "link": link}
    return GlmerFit(
        **replace(training, frame=frame).fields(
            glmer, options, response, notes + _pure_groups(problem)
        ),
        family=chosen,
        solution=solution,
        fixed=fixed,
        components=components,
        residual_sd=1.0,
        criterion=best.value,
        converged=best.converged,
        optimum=best.parameters,
        estimates=Estimates(names, fixed, covariance, root=None if problem.separation else root),
        separated=separated,
    )


def _checked_family(name: str, link: str | None) -> Family:
    family = family_named(name, link)
    if family.name not in _LINKS:
        advice = "For a numeric response, use lmer()."
        if family.is_quasi:
            advice = "For overdispersion, add (1 | id), where id numbers the rows."
        raise DataError(f'glmer() needs family="binomial" or "poisson". {advice}')
    if family.link.name not in _LINKS[family.name]:
        raise DataError(
            f"The {family.name} family of glmer() has the links {listing(_LINKS[family.name])}."
        )
    return family


def _pure_groups(problem: _Problem) -> list[str]:
    """A note if the groups themselves separate the classes."""
    outcome, structure = problem.outcome, problem.structure
    for term, groups in zip(structure.terms, structure.groups, strict=True):
        sides = (np.bincount(groups.codes, outcome.weights * y) for y in (outcome.y, 1 - outcome.y))
        if problem.model.family.name == "binomial" and not np.minimum(*sides).any():
            return [
                f"{structure.frame.design.response} never varies within a group of {term.group}, "
                "so the variance between them has no finite estimate, and the tests mean nothing. "
                "Keep one row a group, and use glm()."
            ]
    return []
