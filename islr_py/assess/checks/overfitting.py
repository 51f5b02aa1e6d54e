"""Checks on a model's predictions: overfitting, and a rare class that is seldom found."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from islr_py.arrays import Floats
from islr_py.assess.checks import charts, remedies
from islr_py.assess.checks.finding import SMALL_SAMPLE, Finding, not_assessed
from islr_py.assess.performance import SEED, Performance, performance
from islr_py.core.fit import Fit
from islr_py.core.predictions import TRAINING
from islr_py.errors import IslrError, count
from islr_py.results.document import Grade, Name, Prose
from islr_py.results.readable import percent, readable

Simpler = Callable[[Any], Sequence[Mapping[str, Any]]]

_CAUTION_GAP, _PROBLEM_GAP = 0.05, 0.1
_RARE_OF_TWO = 0.1
_NEGLECTED, _IGNORED = 0.75, 0.1
_FEWEST_TO_IGNORE = 10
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
        own = fit.predict_codes(fit.frame) if fit.classes else fit.predict_mean(fit.frame)
        misses = rows.observed - np.array([own[unseen.positions], rows.predicted])
        losses = (misses != 0) * 1.0 if fit.classes else misses**2
        gaps = (losses[1] - losses[0]) / (1.0 if fit.classes else np.var(rows.observed) or np.inf)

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
        why = "cannot be refitted on parts of these rows" if fit.is_quick else "is slow to refit"
        return not_assessed(
            f"The model {why}. Use ", Name("cv()"), " or ", Name("test_error()"), "."
        )
    name, shown = ("error rate", percent) if fit.classes else ("mean squared error", readable)
    remedy = str(unseen.code or remedies.validated(fit))
    if fit.fitted_rows != TRAINING:
        text = (
            f"The {name} is {shown(unseen.error)} {_how(unseen)}, each unseen by what predicts it."
        )
        return Finding("ok", Prose(text), remedy)
    optimism = Optimism.of(unseen)
    text = (
        f"The {name} is {shown(optimism.training)} on the training rows and "
        f"{shown(optimism.unseen)} {_how(unseen)}."
    )
    if simpler and optimism.verdict != "ok" and (options := simpler(fit)):
        changes = _best_change(fit, options, optimism)
        remedy = remedies.updated(None, **changes) if changes else remedy
        text += "" if changes else " The simpler settings that were tried predict less well."
    errors = {"Training rows": optimism.training, "Unseen rows": optimism.unseen}
    chart = partial(charts.bars, errors, name.capitalize()) if optimism.verdict != "ok" else None
    return Finding(optimism.verdict, Prose(text), remedy, chart)


def _how(found: Performance) -> str:
    return f"by {found.method}" if found.method else f"on the {found.source}"


def _best_change(
    fit: Fit, options: Sequence[Mapping[str, Any]], present: Optimism
) -> Mapping[str, Any] | None:
    """The first of ever simpler settings to clear the verdict; failing that, the most accurate.

    None that predicts clearly worse is offered, since any model stops overfitting if crude enough.
    """
    if not fit.is_quick or len(fit.frame) > _MOST_ROWS_TRIED:
        return options[0]
    seed, errors = {"seed": SEED} if "seed" in fit.call.options else {}, []
    for changes in options:
        try:
            unseen = performance(fit.update(None, **changes, **seed))
        except IslrError:
            continue
        if unseen.source == TRAINING or unseen.error > present.unseen + present.unseen_error:
            break
        verdict = Optimism.of(unseen).verdict
        if verdict == "ok":
            return changes
        errors.append((verdict == "problem", unseen.error, changes))
    return min(errors, key=lambda entry: entry[:2])[2] if errors else None


def class_imbalance(fit: Fit) -> Finding:
    """Whether the rarest class is both rare and found less often than the others."""
    assert fit.classes is not None
    frame, n_classes = fit.frame, len(fit.classes)
    y, weights = fit.observed(frame), frame.weights_or_ones
    totals = np.bincount(y, weights, n_classes)
    shares, labels = totals / totals.sum(), fit.response.class_labels
    rare = int(np.where(totals > 0, totals, np.inf).argmin())
    n_rare = int(np.count_nonzero(weights[y == rare]))
    text = Prose(
        "The rarest class, ",
        Name(labels[rare]),
        f", has {count(n_rare, 'row')} ({percent(shares[rare])}).",
    )
    verdict: Grade = "ok"
    found = performance(fit)
    rows, is_rare = found.rows, found.rows.observed == rare
    if shares[rare] < _RARE_OF_TWO * 2 / n_classes and 0 < is_rare.sum() < len(is_rare):
        own, others = (
            np.average(rows.predicted == rows.observed, weights=rows.weights * side)
            for side in (is_rare, ~is_rare)
        )
        text = Prose(
            text,
            f" The model finds {percent(own)} of them, and {percent(others)} of the rest, "
            f"{_how(found)}.",
        )
        verdict = "caution" if own < _NEGLECTED * others else "ok"
        # A likelihood's probabilities are right as they are: only the threshold is in question.
        has_likelihood = hasattr(type(fit), "log_lik")
        if own < _IGNORED * others and n_rare >= _FEWEST_TO_IGNORE and not has_likelihood:
            verdict = "problem"
    ascending = dict(sorted(zip(labels, shares.tolist(), strict=True), key=lambda item: item[1]))
    chart = partial(charts.bars, ascending, "Share of the rows") if verdict != "ok" else None
    return Finding(verdict, text, _balancing(fit, shares), chart)


def _balancing(fit: Fit, shares: Floats) -> str:
    n_classes = len(shares)
    if "prior" in fit.call.options:
        return f"update(fit, prior=[1 / {n_classes}] * {n_classes})"
    if "class_weights" in fit.call.options:
        return remedies.updated(class_weights="inverse")
    if n_classes > 2:
        return "confusion(fit)"
    digits = 1 - int(np.floor(np.log10(max(shares.min(), 1e-9))))
    return remedies.called("confusion", "fit", threshold=round(float(shares[1]), digits))
