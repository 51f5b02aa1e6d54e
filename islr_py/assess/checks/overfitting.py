"""A training error that flatters the model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from islr_py.arrays import Floats
from islr_py.assess.checks import charts, remedies
from islr_py.assess.checks.finding import SMALL_SAMPLE, Finding, not_assessed
from islr_py.assess.performance import SEED, Performance, performance
from islr_py.core.fit import Fit
from islr_py.core.predictions import TRAINING
from islr_py.errors import IslrError
from islr_py.numerics.random import stream, using
from islr_py.results.document import Grade
from islr_py.results.readable import percent, readable
from islr_py.results.wording import say

Simpler = Callable[[Any], Sequence[Mapping[str, Any]]]

_CAUTION_GAP, _PROBLEM_GAP = 0.05, 0.1
# Each simpler setting that is tried costs a cross-validation.
_MOST_ROWS_TRIED = 1_000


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
        own = fit.response.predictions(fit, fit.frame, scores=False).predicted[unseen.positions]
        losses = [
            fit.response.default_loss.of_rows(r) for r in (replace(rows, predicted=own), rows)
        ]
        scale = 1.0 if fit.response.classes else np.var(rows.observed) or np.inf
        gaps = (losses[1] - losses[0]) / scale

        def estimate(values: Floats) -> tuple[float, float]:
            """The mean and its standard error."""
            mean = unseen.mean(values)
            return mean, float(np.linalg.norm(rows.weights * (values - mean)) / rows.weights.sum())

        return cls(unseen.mean(losses[0]), *estimate(losses[1]), *estimate(gaps), len(gaps))

    @property
    def verdict(self) -> Grade:
        """Every fit is a little optimistic, so the test is of a gap above 0.05, not above 0."""
        if self.gap >= max(_PROBLEM_GAP, _CAUTION_GAP + 3 * self.gap_error):
            # In a small sample the gap varies much more than its standard error says.
            return "problem" if self.n_rows >= SMALL_SAMPLE else "caution"
        return "caution" if self.gap >= max(_CAUTION_GAP, 2.5 * self.gap_error) else "ok"


def overfitting(fit: Fit, simpler: Simpler | None) -> Finding:
    """How far the training error flatters the model."""
    unseen = performance(fit)
    if unseen.source == TRAINING:
        return not_assessed(say("checks.overfitting.no_refits", is_quick=fit.is_quick))
    loss = fit.response.default_loss
    name, shown = ("error rate", percent) if fit.response.classes else (loss.name, readable)
    remedy = str(unseen.code or remedies.validated(fit))
    said = {"measure": name, "how": how_measured(unseen)}
    if fit.fitted_rows != TRAINING:
        text = say("checks.overfitting.held_out", unseen=shown(unseen.error), **said)
        return Finding("ok", text, remedy)
    optimism, is_worse = Optimism.of(unseen), False
    if simpler and optimism.verdict != "ok" and (options := simpler(fit)):
        changes = _best_change(fit, options, optimism)
        remedy, is_worse = remedies.updated(None, **changes) if changes else remedy, not changes
    said |= {"training": shown(optimism.training), "unseen": shown(optimism.unseen)}
    text = say("checks.overfitting.finding", simpler_is_worse=is_worse, **said)
    errors = {"Training rows": optimism.training, "Unseen rows": optimism.unseen}
    chart = partial(charts.bars, errors, name.capitalize()) if optimism.verdict != "ok" else None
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
