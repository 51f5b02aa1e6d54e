"""The checks on the groups: their number, their variances and their effects."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, ratio
from islr_py.assess.checks import remedies
from islr_py.assess.checks.finding import (
    CAUTION_P,
    PROBLEM_P,
    Finding,
    RemedyKind,
    not_assessed,
)
from islr_py.assess.checks.transformations import skewness
from islr_py.inference.diagnostic_plots import quantile_chart
from islr_py.inference.influence import Plotted
from islr_py.inference.random_terms import VarianceComponent
from islr_py.models.shared.mixed.checks.linearised import Linearised, shifts, swayed, without
from islr_py.models.shared.mixed.checks.mean_form import STRICTER
from islr_py.models.shared.mixed.fit import MixedFit
from islr_py.models.shared.mixed.notes import simpler_formula
from islr_py.models.shared.mixed.structure import RandomStructure
from islr_py.numerics.distributions import t_two_sided
from islr_py.results.charts import Chart
from islr_py.results.document import Grade, Prose, RowLabels
from islr_py.results.wording import say

# glmer's z tests make no allowance for the error in a variance.
_FEWEST_FOR_T, _FEWEST_FOR_Z = 5, 10
_FEWEST_DF, _MOST_CHARTS = 3, 4
_SKEWED, _FAR = 1.0, 3.0


class _Effects(NamedTuple):
    """The groups' modes of one effect, each over its own SD, with the ``df`` that they have."""

    part: VarianceComponent
    column: str
    scores: Floats
    df: float

    @property
    def studentised(self) -> Floats:
        """Each against the spread of the others."""
        squares = self.scores**2 / np.nanmean(self.scores**2)
        rest = np.maximum(self.df - squares, 0.01 * self.df)
        return np.asarray(np.sign(self.scores) * np.sqrt(squares * (self.df - 1) / rest))


def few_groups(fit: MixedFit) -> Finding:
    """A variance rests on the groups, however many rows they have."""
    group, n = min(fit.n_groups.items(), key=lambda item: item[1])
    is_z = fit.family.is_discrete
    is_few = n < (_FEWEST_FOR_Z if is_z else _FEWEST_FOR_T)
    facts = {"is_few": is_few, "is_z": is_z, "has_others": len(fit.n_groups) > 1}
    text = say("mixed.few_groups.finding", group=group, n=n, **facts)
    return Finding("caution" if is_few else "ok", text, 'confint(fit, "theta_")')


def singular_fit(fit: MixedFit) -> Finding:
    """The estimates are still the best ones, so the simpler model is offered and not advised."""
    if not (singular := [part for part in fit.components if part.is_singular]):
        return Finding("ok", say("mixed.singular_fit.ok"))
    formula, is_plain = simpler_formula(RandomStructure.of(fit.frame, "lm", False), singular)
    remedy = remedies.updated(formula)
    if is_plain:
        family = remedies.family_options(fit.family) if fit.family.is_discrete else {}
        kept = ("weights", "offset", "contrasts")
        remedy = remedies.as_model(fit, "glm" if family else "lm", kept, formula, **family)
    facts = {"term": fit.term_of(singular[0]).text, "is_zero": singular[0].rank == 0}
    return Finding("caution", say("mixed.singular_fit.finding", **facts), remedy)


def convergence(fit: MixedFit) -> Finding:
    """With slopes, the remedy keeps only the groups' intercepts."""
    if not fit.stopped_short:
        return Finding("ok", say("mixed.convergence.ok"))
    intercepts = " + ".join(f"(1 | {group})" for group in fit.n_groups)
    formula = f"{replace(fit.design.terms, groupings=()).text} + {intercepts}"
    has_slopes = any(fit.term_of(part).effects.terms for part in fit.components)
    remedy = remedies.updated(formula) if has_slopes else ""
    return Finding("problem", say("mixed.convergence.finding"), remedy, kind=RemedyKind.MODEL)


def group_effects(linear: Linearised) -> Finding:
    """A group that is far from the rest, with what it does to the estimates; or else skewness."""
    fit = linear.fit
    if not (every := [each for each in _standardised(linear) if each.df >= _FEWEST_DF]):
        return not_assessed(say("mixed.group_effects.none"))

    def chance(each: _Effects) -> float:
        largest = np.nanmax(np.abs(each.studentised))
        return float(t_two_sided(largest, each.df - 1)) * len(each.scores) * len(every)

    def charts() -> list[Chart]:
        return [_chart(each) for each in every[:_MOST_CHARTS]]

    far = min(every, key=chance)
    at = int(np.nanargmax(np.abs(far.studentised)))
    if chance(far) < CAUTION_P and abs(far.studentised[at]) >= _FAR:
        return replace(_far_group(fit, far, at, chance(far)), charts=charts)
    # A mode of counts or of yes and no is skewed even where the effects are normal.
    for each in () if fit.family.is_discrete else every:
        skew = skewness(each.scores[np.isfinite(each.scores)])
        if abs(skew) >= max(_SKEWED, 3 * np.sqrt(6 / each.df)):
            facts = {"column": each.column, "group": each.part.group, "skew": skew}
            text = say("mixed.group_effects.skewed", **facts)
            return Finding("caution", text, 'plot(fit, "ranef")', charts)
    return Finding("ok", say("mixed.group_effects.ok", n=min(fit.n_groups.values())), "", charts)


def _standardised(linear: Linearised) -> Iterator[_Effects]:
    """A mode's variance is the effect's, less the conditional one and the fixed terms' part."""
    fit = linear.fit
    for part in fit.components:
        term = fit.term_of(part)
        codes, pulls = part.positions(term.groups(fit.frame)), term.matrix(fit.frame).T
        each = [[np.bincount(codes, z * linear.weights * x) for x in linear.left] for z in pulls]
        sums = np.reshape(each, (len(pulls), fit.rank, len(part.levels)))
        for k in np.flatnonzero(part.sd > 0):
            moves = np.tensordot(part.covariance[k] / fit.residual_sd, sums, 1)
            whole = part.sd[k] ** 2 - part.sds[:, k] ** 2
            left = whole - np.einsum("ij,ij->j", moves, linear.inverse @ moves)
            is_free = left > 1e-6 * whole.max()
            scores = part.modes[:, k] / np.sqrt(np.where(is_free, left, np.nan))
            yield _Effects(part, part.columns[k], scores, ratio(left, whole)[is_free].sum())


def _chart(effects: _Effects) -> Chart:
    plotted = Plotted(f"{effects.column} by {effects.part.group}, standardised", effects.scores)
    return quantile_chart(pd.Index(effects.part.levels), plotted)


def _far_group(fit: MixedFit, far: _Effects, at: int, p: float) -> Finding:
    part, design = far.part, fit.design
    rows = np.flatnonzero(part.positions(fit.term_of(part).groups(fit.frame)) == at)
    label = RowLabels(f"group {part.levels[at]}", "one group")
    effect = part.modes[at, part.columns.index(far.column)]
    facts = {"group": part.group, "column": far.column, "effect": effect}
    text = say("mixed.group_effects.far", label=label, **facts)
    found = Finding("caution", text, remedies.with_and_without(fit, rows), names_rows=True)
    if (after := without(fit, rows)) is None:
        return found
    if (moved := shifts(fit, after)).max() < 1:
        return replace(found, text=Prose(text, " ", say("mixed.group_effects.no_shift")))
    j = int(moved.argmax())
    figures = {"name": design.columns[j], "before": fit.fixed[j], "after": after.fixed[j]}
    verdict: Grade = "problem" if STRICTER * p < PROBLEM_P else "caution"
    found = replace(found, text=Prose(text, " ", say("mixed.group_effects.shift", **figures)))
    return replace(found, verdict=verdict, kind=RemedyKind.ROWS, doubts=swayed(fit, after))
