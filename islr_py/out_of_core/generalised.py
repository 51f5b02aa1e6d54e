"""``glm`` in passes: the survey, one for each step, and one for the sums that a summary shows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from islr_py.arguments import proportion
from islr_py.arrays import Floats
from islr_py.assess.checks.finding import Finding, RemedyKind
from islr_py.core.call import Call
from islr_py.core.response import response_of
from islr_py.errors import DataError, listing, warn
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Inputs, PerRow
from islr_py.inference import family_outcome, glm_notes
from islr_py.inference import long_factor_hazards as hazards
from islr_py.inference.aliasing import dependence_notes, refuse_too_wide
from islr_py.inference.estimates import Covariance, Parm, interval_table
from islr_py.inference.generalised_model import GeneralisedModel
from islr_py.inference.submodels import Submodels
from islr_py.numerics.distributions import t_multiplier
from islr_py.numerics.factor_matrix import column_means
from islr_py.numerics.families import Binomial, Family, Gamma, Gaussian, are_whole, family_named
from islr_py.numerics.irls import Iterated
from islr_py.out_of_core.comparisons import OutlineFrame, PartitionedFamilySubmodels
from islr_py.out_of_core.irls import BlockModel, PartitionedProblem, Stopped, working_at
from islr_py.out_of_core.passes import PartitionedTable, of_some_rows, summed
from islr_py.out_of_core.profile_intervals import profile_limits
from islr_py.out_of_core.rows import PartitionedRows
from islr_py.out_of_core.sampled_fit import SampledFit
from islr_py.out_of_core.separation import (
    Separated,
    among,
    moving_rows,
    separation_of,
    separation_text,
)
from islr_py.out_of_core.witnesses import witnessed
from islr_py.results.document import Prose
from islr_py.results.tables import Table
from islr_py.results.wording import say

# As the check of a fit in memory has them.
_FEWEST_SEPARATED, _BEYOND_CHANCE = 12, 0.001


class PartitionedGeneralised(SampledFit, GeneralisedModel):
    """A generalised linear model whose table comes in partitions."""

    _problem: PartitionedProblem
    _stopped: Stopped
    _separated: Separated | None
    _level_size: hazards.LevelSize | None

    @classmethod
    def _fitted(
        cls, function: Callable[..., Any], table: PartitionedTable, inputs: Inputs, **options: Any
    ) -> dict[str, Any]:
        family = family_named(options["family"], options["link"])
        rows = PartitionedRows.of(table, inputs, has_trials="binomial" in family.name)
        design, n = rows.design, rows.survey.totals["used"]
        try:
            outcome = family_outcome.family_outcome(rows.specimen, family)
        except DataError as error:
            raise of_some_rows(error) from None
        rows = replace(rows, specimen=family_outcome.without_empty_trials(rows.specimen, outcome))
        refuse_too_wide(OutlineFrame.of(rows))
        control = options["epsilon"], options["maxit"], bool(np.ptp(outcome.y))
        problem = PartitionedProblem(rows, BlockModel(family, outcome.classes), *control)
        start = options["start"]
        fit = problem.solved(
            None if start is None else family_outcome.starting_values(design, start)
        )
        refuse_too_wide(OutlineFrame.of(rows), fit.solution.rank)
        has_trials = outcome.trials is not None and outcome.trials.max() > 1
        closing = partial(_closing_sums, problem.model, fit, has_trials)
        sums = rows.absorbing.reduced(closing, summed)
        (n_moving, pearson, weights, log_lik), dispersion, columns = np.split(sums, [4, 8])
        separated = separation_of(problem, fit) if n_moving else None
        unbounded = np.zeros(design.width, dtype=bool)
        size = _level_size(rows, outcome, family, float(weights), separated)
        notes = [
            *rows.specimen.notes,
            *outcome.notes,
            *dependence_notes(fit.solution, design.columns),
        ]
        if design.long_terms and len(fit.solution.aliased):
            notes += hazards.absorbed_notes(witnessed(rows), fit.solution)
        notes += hazards.small_level_notes(size)
        if separated:
            unbounded[fit.solution.kept] = separated.found.undetermined
            notes.append(
                f"{separation_text(design, family, fit, separated)} {glm_notes.IF_SEPARATED}"
            )
        ending = fit.iterations, fit.converged, fit.at_boundary
        notes += glm_notes.iteration_notes(family, *ending, separated is not None)
        if rows.n_weighted > fit.solution.rank and not (
            outcome.classes or family.estimates_dispersion
        ):
            notes += glm_notes.overdispersion_notes(
                design.response, family, dispersion, fit.solution.rank
            )
        return {
            "rows": rows,
            "call": Call.of(function, inputs, **options),
            "response": response_of(rows.specimen, outcome.classes, family=family),
            "notes": tuple(notes),
            "solution": fit.solution,
            "family": family,
            "null_deviance": problem.null_deviance(),
            "pearson_squares": float(pearson),
            "iter": fit.iterations if design.columns else 0,
            "converged": fit.converged,
            "unbounded": unbounded,
            "_is_unbounded": separated is not None,
            "_deviance": fit.deviance,
            "_log_lik": _log_likelihood(family, log_lik, fit.deviance, weights, rows),
            "_centre": columns / n * design.terms.intercept,
            "_problem": problem,
            "_stopped": fit,
            "_separated": separated,
            "_level_size": size,
            "_row_fields": partial(_row_fields, problem.model, fit, separated),
        }

    def submodels(self, frame: ModelFrame) -> Submodels:
        if self.sample_note and frame is self.frame and not isinstance(frame, OutlineFrame):
            frame = OutlineFrame.of(self.rows)
        if not isinstance(frame, OutlineFrame):
            return super().submodels(frame)
        problem, refits = self._problem.on(frame.recoded), {}
        if frame.design is self.design:
            refits = self._once("refits", lambda: {tuple(range(frame.design.width)): self._stopped})
        return PartitionedFamilySubmodels(
            frame,
            problem.model.problem(self.rows.specimen),
            None,
            self.log_lik,
            problem,
            refits,
            dispersion=self.dispersion,
            test_df=self.test_df,
        )

    def confint(
        self,
        parm: Parm = None,
        level: float = 0.95,
        *,
        method: str | None = None,
        vcov: Covariance = None,
    ) -> pd.DataFrame:
        """As for a fit in memory. The profiles of all the coefficients share a few passes."""
        if not self._outlined()._asks_for_profile(method, vcov):
            return super().confint(parm, level, method=method, vcov=vcov)
        positions, names = self._positions_of(parm), pd.Index(self.design.columns)
        kept, level = self.solution.kept, proportion("level", level)
        is_estimated = np.isin(positions, kept) & (self.dispersion > 0)
        places, limits = (
            np.searchsorted(kept, positions[is_estimated]),
            np.full((len(positions), 2), np.nan),
        )
        asked = places, self.dispersion, t_multiplier(level, np.inf), self._separated
        found = partial(profile_limits, self._problem, self._stopped, *asked)
        limits[is_estimated] = self._once((*places.tolist(), level), found)
        if failed := list(names[positions[is_estimated & np.isnan(limits).any(axis=1)]]):
            warn(
                f"A limit is NaN for {listing(failed)}, where the profile could not be followed a "
                'partition at a time. Use method="wald", or merge any rare levels.'
            )
        return Table.of(interval_table(limits, names[positions], level), self.headed())

    def residuals(self, type: str = "deviance") -> Any:  # type: ignore[override]
        """A lazy Dask column, missing in the rows that were not used."""
        if self.training is None and isinstance(type, str) and type and "quantile".startswith(type):
            cause = "Quantile residuals draw at random, so they need the whole table in memory."
            return self.in_memory(cause).residuals(type)
        return self._lazy("residuals", type)

    def with_whole_table(self, findings: dict[str, Finding], order: PerRow) -> dict[str, Finding]:
        findings = super().with_whole_table(findings, order)
        if self._separated and "separation" in findings:
            text = Prose(separation_text(self.design, self.family, self._stopped, self._separated))
            own = replace(findings["separation"], text=text)
            # The sample may hold too few of the separated rows to rule out chance.
            if own.remedy and self._is_beyond_chance(self._separated.n_rows):
                own = replace(own, verdict="problem", kind=RemedyKind.MODEL)
            findings["separation"] = own
        spread = findings.get("overdispersion")
        if spread and spread.verdict != "not assessed" and not self.family.estimates_dispersion:
            ratio = None if self._is_weighted else self.pearson_squares / self.df_residual
            text = Prose(spread.text, " ", say("large_data.dispersion", ratio=ratio))
            findings["overdispersion"] = replace(spread, text=text)
        if (size := self._level_size) and size.cases >= hazards.FEW_CASES:
            facts = {"term": size.factor.label, "cases": size.cases, "is_few": False}
            findings["small_levels"] = Finding("ok", say("checks.small_levels.finding", **facts))
        return findings

    def _is_beyond_chance(self, n_rows: int | None) -> bool:
        """Whether so many rows would hardly all have such responses at the overall rate."""
        if n_rows is None or n_rows < _FEWEST_SEPARATED:
            return n_rows is None
        rate, log_chance = self.problem.average, -self.problem.average
        if isinstance(self.family, Binomial):
            y = self.outcome.y[self.separation.rows] if self.separation else np.empty(0)
            chances = np.where(y, rate, 1 - rate) if len(y) else max(rate, 1 - rate)
            log_chance = float(np.mean(np.log(chances)))
        return bool(n_rows * log_chance < np.log(_BEYOND_CHANCE))


def _level_size(
    rows: PartitionedRows,
    outcome: family_outcome.Outcome,
    family: Family,
    total_weight: float,
    separated: Separated | None,
) -> hazards.LevelSize | None:
    """The mean over all the levels, even any that are separated."""
    if separated and separated.found.is_complete:
        return None
    if (size := hazards.level_size(rows.specimen, outcome, family, None)) is None:
        return None
    cases = total_weight if are_whole(outcome.weights) else rows.n_weighted
    n_levels = size.factor.n_levels or len(size.factor.columns) + rows.design.terms.intercept
    return size._replace(cases=cases / n_levels)


@np.errstate(all="ignore")
def _closing_sums(model: BlockModel, fit: Stopped, has_trials: bool, frame: ModelFrame) -> Floats:
    """The rows that have not settled, Pearson's X², Σ w, the likelihood's sum, and so on."""
    problem, outcome, family = model.problem(frame), model.outcome(frame), model.family
    _, mu, residuals, _ = working_at(model, problem, fit.final)
    weights, y, prior = working_at(model, problem, fit.before)[3], outcome.y, outcome.weights
    if not family.is_discrete:
        log_lik = 0.0 if isinstance(family, Gaussian) else prior @ np.log(y)
    elif has_trials and outcome.trials is not None:
        # A row without weight tells the family that other blocks have several trials to a row.
        rows = zip((y, mu, prior, outcome.trials), (0.5, 0.5, 0, 2), strict=True)
        log_lik = family.log_likelihood(*(np.append(values, last) for values, last in rows))
    else:
        log_lik = family.log_likelihood(y, mu, prior) if prior.any() else 0.0
    n_moving = moving_rows(model, problem, fit, 0.5).sum()
    dispersion = glm_notes.dispersion_sums(frame, outcome, family, mu)
    totals = [n_moving, weights @ residuals**2, prior.sum(), log_lik]
    return np.concatenate([totals, dispersion, column_means(problem.x) * len(frame)])


@np.errstate(all="ignore")
def _log_likelihood(
    family: Family, total: Any, deviance: Any, weights: Any, rows: PartitionedRows
) -> float:
    """As ``Family.log_likelihood``. With a dispersion, the ``total`` is only Σ w log y."""
    if family.is_discrete:
        return np.nan if family.is_quasi else float(total)
    if isinstance(family, Gamma):
        shape = weights / deviance
        constant = shape * np.log(shape) - shape - special.gammaln(shape)
        return float(weights * (constant - 0.5) - total)
    is_normal = isinstance(family, Gaussian)
    n = rows.n_weighted if is_normal else weights
    rest = rows.survey.totals["log weights"] if is_normal else -3 * total
    return float(rest - n * (np.log(2 * np.pi * deviance / n) + 1)) / 2


def _row_fields(
    model: BlockModel, fit: Stopped, separated: Separated | None, frame: ModelFrame
) -> dict[str, Any]:
    problem = model.problem(frame)
    eta, mu, residuals, _ = working_at(model, problem, fit.final)
    weights = working_at(model, problem, fit.before)[3]
    ending = fit.deviance, fit.iterations, fit.converged, fit.at_boundary, separated is None
    return {
        "working_weights": weights,
        "working_residuals": residuals,
        "outcome": model.outcome(frame),
        "iterated": Iterated(fit.solution, eta, mu, weights, *ending),
        "separation": separated and among(separated, model, problem, fit),
    }
