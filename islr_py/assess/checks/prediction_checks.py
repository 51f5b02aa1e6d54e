"""The checks on predictions: a flattering training error, and a rare class seldom found."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.assess.assessed_rows import performance_on
from islr_py.assess.checks import charts, remedies
from islr_py.assess.checks.finding import SMALL_SAMPLE, Finding, at_most_caution, not_assessed
from islr_py.assess.checks.label_columns import unit_factors
from islr_py.assess.performance import SEED, Performance, performance
from islr_py.assess.resampling.sampling import RowGroups, nested_variables
from islr_py.core.fit import Fit
from islr_py.core.predictions import TRAINING
from islr_py.data.vectors import Factor
from islr_py.errors import IslrError
from islr_py.formula.frame import ModelFrame
from islr_py.inference.capabilities import has_likelihood
from islr_py.numerics.random import stream, using
from islr_py.results.document import Grade, Prose
from islr_py.results.wording import say

Simpler = Callable[[Any], Sequence[Mapping[str, Any]]]

_CAUTION_GAP, _PROBLEM_GAP = 0.05, 0.1
# Each simpler setting that is tried costs a cross-validation.
_MOST_ROWS_TRIED = 1_000
_RARE_OF_TWO = 0.1
_NEGLECTED, _IGNORED = 0.75, 0.1
_FEWEST_TO_IGNORE = 10


@dataclass(frozen=True)
class Optimism:
    """Errors on the training rows and on unseen ones, and their gap on a scale of 0 to 1."""

    training: float
    unseen: float
    unseen_error: float
    gap: float
    gap_error: float
    n_rows: int

    @classmethod
    def of(cls, unseen: Performance) -> "Optimism":
        """A classifier's gap is in error rate; a regression's is a share of the variance."""
        fit, rows = unseen.fit, unseen.rows
        frame = fit.frame if unseen.groups is None else _as_new_groups(fit.frame, unseen.groups)
        own = fit.response.predictions(fit, frame, scores=False).predicted[unseen.positions]
        loss = fit.response.default_loss
        seen, held = loss.of_rows(replace(rows, predicted=own)), loss.of_rows(rows)
        gaps = loss.sign * (held - seen) / fit.response.error_scale(rows)
        figures = *_mean_and_error(unseen, held), *_mean_and_error(unseen, gaps)
        return cls(unseen.mean(seen), *figures, _n_units(unseen))

    @classmethod
    def on_test(cls, test: Performance) -> "Optimism":
        """The training rows and the test rows are separate samples, so their variances add."""
        fit, loss = test.fit, test.fit.response.default_loss
        (seen, seen_error), (held, held_error) = (
            _mean_and_error(each, loss.of_rows(each.rows))
            for each in (performance_on(fit, fit.frame, TRAINING), test)
        )
        scale = fit.response.error_scale(test.rows)
        gap, gap_error = loss.sign * (held - seen) / scale, np.hypot(seen_error, held_error) / scale
        return cls(seen, held, held_error, gap, float(gap_error), _n_units(test))

    @property
    def verdict(self) -> Grade:
        """Every fit is a little optimistic, so the test is of a gap above 0.05, not above 0."""
        if self.gap >= max(_PROBLEM_GAP, _CAUTION_GAP + 3 * self.gap_error):
            # In a small sample the gap varies much more than its standard error says.
            return "problem" if self.n_rows >= SMALL_SAMPLE else "caution"
        return "caution" if self.gap >= max(_CAUTION_GAP, 2.5 * self.gap_error) else "ok"


def _mean_and_error(found: Performance, values: Floats) -> tuple[float, float]:
    rows, mean = found.rows, found.mean(values)
    pulls = rows.weights * (values - mean)
    if found.groups is not None:
        pulls = np.bincount(found.groups[found.positions], pulls).astype(np.float64)
    elif rows.counts is not None:
        pulls = pulls / np.sqrt(rows.counts)
    return mean, float(np.linalg.norm(pulls) / rows.weights.sum())


def _n_units(found: Performance) -> int:
    groups = found.groups
    return found.rows.n_cases if groups is None else len(np.unique(groups[found.positions]))


def _as_new_groups(frame: ModelFrame, held_out: Ints) -> ModelFrame:
    """The training rows, without the help of their own groups' effects, which unseen ones lack."""
    if "random" not in frame.design.terms.grouping_kinds:
        return frame
    names = nested_variables(frame, RowGroups(None, held_out, frame.index))
    new = {
        name: Factor(np.full(len(frame), len(factor.levels)), (*factor.levels, "(new)"))
        for name, factor in frame.groups.items()
        if name in names
    }
    return replace(frame, groups={**frame.groups, **new})


def overfitting(fit: Fit, simpler: Simpler | None) -> Finding:
    """How far the training error flatters the model."""
    unseen = performance(fit)
    if unseen.source == TRAINING:
        return not_assessed(say("checks.overfitting.no_refits", is_quick=fit.is_quick))
    remedy = str(unseen.code or remedies.validated(fit))
    if fit.fitted_rows != TRAINING:
        said = {"measure": fit.response.error_name, "how": how_measured(unseen)}
        error = fit.response.error_text(unseen.error)
        text = say("checks.overfitting.held_out", unseen=error, **said)
        return Finding("ok", text, remedy)
    optimism, is_worse = Optimism.of(unseen), False
    if simpler and optimism.verdict != "ok" and (options := simpler(fit)):
        changes = _best_change(fit, options, optimism)
        remedy, is_worse = remedies.updated(None, **changes) if changes else remedy, not changes
    return _finding(unseen, optimism, remedy, is_worse)


def overfitting_on_test(test: Performance) -> Finding:
    """At most a caution, with ``cv`` to settle it: the test rows may simply be unlike the rest."""
    optimism = Optimism.on_test(test)
    found = _finding(test, optimism, remedies.validated(test.fit) * (optimism.verdict != "ok"))
    return replace(found, verdict=at_most_caution(found.verdict))


def _finding(
    unseen: Performance, optimism: Optimism, remedy: str, is_worse: bool = False
) -> Finding:
    name, shown = unseen.fit.response.error_name, unseen.fit.response.error_text
    said = {"measure": name, "how": how_measured(unseen)}
    said |= {"training": shown(optimism.training), "unseen": shown(optimism.unseen)}
    text = say("checks.overfitting.finding", simpler_is_worse=is_worse, **said)
    errors = {"Training rows": optimism.training, "Unseen rows": optimism.unseen}
    chart = partial(charts.bars, errors, name.capitalize()) if optimism.verdict != "ok" else None
    if terms := [factor.label for factor in unit_factors(unseen.fit)]:
        # The simpler model would lose what the levels allow for, and with it the slopes' meaning.
        harm = say("checks.overfitting.of_levels", terms=terms)
        return Finding(at_most_caution(optimism.verdict), text, remedy, chart, consequence=harm)
    return Finding(optimism.verdict, text, remedy, chart)


def how_measured(found: Performance) -> str:
    """Such as "by 10-fold cross-validation" or "on the training rows"."""
    return f"by {found.method}" if found.method else f"on the {found.source}"


def _best_change(
    fit: Fit, options: Sequence[Mapping[str, Any]], present: Optimism
) -> Mapping[str, Any] | None:
    """The first of ever simpler settings to clear the verdict; failing that, the most accurate.

    None that predicts clearly worse is offered, since any model stops overfitting if crude enough.
    """
    if not fit.is_quick or len(fit.frame) > _MOST_ROWS_TRIED:
        return options[0]
    errors = []
    for changes in options:
        try:
            with using(stream(SEED)):
                unseen = performance(fit.update(None, **changes))
        except IslrError:
            continue
        if unseen.source == TRAINING or unseen.error > present.unseen + present.unseen_error:
            break
        verdict = Optimism.of(unseen).verdict
        if verdict == "ok":
            return changes
        errors.append((verdict == "problem", unseen.error, changes))
    return min(errors, key=lambda entry: entry[:2])[2] if errors else None


def class_imbalance(fit: Fit, balanced: Callable[[Fit], str] | None) -> Finding:
    """Whether the rarest class is both rare and found less often than the others."""
    if not (labels := fit.response.class_labels):
        return not_assessed(say("checks.class_imbalance.no_classes"))
    y, weights = fit.observed(fit.frame), fit.frame.weights_or_ones
    totals = np.bincount(y, weights, len(labels))
    shares, rare = totals / totals.sum(), int(np.where(totals > 0, totals, np.inf).argmin())
    are_cases = fit.frequencies is not None
    n_rare = int(totals[rare] if are_cases else np.count_nonzero(weights[y == rare]))
    said = {"n": n_rare, "are_cases": are_cases, "is_weighted": np.ptp(weights[weights > 0]) > 0}
    text = say("checks.class_imbalance.rarest", label=labels[rare], share=shares[rare], **said)
    verdict: Grade = "ok"
    found = performance(fit)
    rows, is_rare = found.rows, found.rows.observed == rare
    if shares[rare] < _RARE_OF_TWO * 2 / len(labels) and 0 < is_rare.sum() < len(is_rare):
        own, others = (
            np.average(rows.predicted == rows.observed, weights=rows.weights * side)
            for side in (is_rare, ~is_rare)
        )
        rates = say("checks.class_imbalance.found", own=own, others=others, how=how_measured(found))
        text, verdict = Prose(text, " ", rates), "caution" if own < _NEGLECTED * others else "ok"
        # A likelihood's probabilities are right as they are: only the threshold is in question.
        if own < _IGNORED * others and n_rare >= _FEWEST_TO_IGNORE and not has_likelihood(fit):
            verdict = "problem"
    ascending = dict(sorted(zip(labels, shares.tolist(), strict=True), key=lambda item: item[1]))
    chart = partial(charts.bars, ascending, "Share of the rows") if verdict != "ok" else None
    return Finding(verdict, text, balanced(fit) if balanced else _at_threshold(shares), chart)


def _at_threshold(shares: Floats) -> str:
    if len(shares) > 2:
        return "confusion(fit)"
    digits = 1 - int(np.floor(np.log10(max(shares.min(), 1e-9))))
    return remedies.called("confusion", "fit", threshold=round(float(shares[1]), digits))
