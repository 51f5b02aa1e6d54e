"""Checks on a model's predictions: overfitting, and a rare class that is seldom found."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from islr_py.arrays import Floats
from islr_py.assess.checks import charts, remedies
from islr_py.assess.checks.finding import Finding, not_assessed
from islr_py.assess.resampling.cross_validation import cv
from islr_py.data.vectors import level_label
from islr_py.errors import IslrError, count
from islr_py.models.fit import Fit
from islr_py.models.generalised.fit import GlmFit
from islr_py.results.document import Grade, Name, Prose
from islr_py.results.readable import percent, readable

Simpler = Callable[[Any], Sequence[Mapping[str, Any]]]

_FOLDS, _SEED = 5, 1
_CAUTION_GAP, _PROBLEM_GAP = 0.05, 0.1
_RARE_OF_TWO = 0.1
_NEGLECTED, _IGNORED = 0.75, 0.1
_FEWEST_TO_IGNORE = 10


@dataclass(frozen=True, eq=False)
class Unseen:
    """For each row, the value or class position predicted by a model that did not use it."""

    method: str
    predicted: Floats


def unseen_predictions(fit: Fit) -> Unseen | None:
    """Those that fitting made, or else cross-validated ones, if the model is quick to refit."""
    if (held := fit.held_out()) is not None:
        method, values = held
        if values.ndim == 2:
            values = np.where(np.isnan(values[:, 0]), np.nan, values.argmax(axis=1))
        return Unseen(method, values)
    if isinstance(fit, GlmFit) and fit.separation is None and fit.procedure is None:
        return _one_step(fit)
    if not fit.is_quick or fit.nobs() < 2 * _FOLDS:
        return None
    try:
        result = cv(fit, _FOLDS, seed=_SEED, n_jobs=1)
    except IslrError:
        return None
    predicted = np.full(len(fit.frame), np.nan)
    for fold in range(len(result.splits)):
        predicted[result.splits.test(fold)] = result.held_out.predicted[result.splits.span(fold)]
    return Unseen(f"{_FOLDS}-fold cross-validation", predicted)


def _one_step(fit: GlmFit) -> Unseen:
    """Leaving a row out moves its η by about h / (1 - h) times its working residual."""
    influence, eta = fit.influence, fit.iterated.predictor.copy()
    rows = influence.rows
    eta[rows] -= influence.leverage / influence.remainder * fit.working_residuals[rows]
    predicted = np.where(np.isnan(eta), np.nan, fit.family.link.mean(eta) > 0.5)
    return Unseen("approximate leave-one-out", predicted)


@dataclass(frozen=True)
class Optimism:
    """Errors on the training rows and on unseen ones, and their gap on a scale of 0 to 1."""

    training: float
    unseen: float
    gap: float
    gap_error: float

    @classmethod
    def of(cls, fit: Fit, unseen: Unseen) -> "Optimism":
        """A classifier's gap is in error rate; a regression's is a share of the variance."""
        frame, y = fit.frame, fit.observed(fit.frame)
        known = ~np.isnan(unseen.predicted)
        shares = frame.weights_or_ones[known] / frame.weights_or_ones[known].sum()
        if fit.classes is None:
            losses = [
                (y - guess)[known] ** 2 for guess in (fit.predict_mean(frame), unseen.predicted)
            ]
        else:
            losses = [
                (y != guess)[known] * 1.0 for guess in (fit.predict_codes(frame), unseen.predicted)
            ]
        gaps = (losses[1] - losses[0]) / (1.0 if fit.classes else np.var(y) or np.inf)
        gap = float(shares @ gaps)
        error = float(np.linalg.norm(shares * (gaps - gap)))
        return cls(float(shares @ losses[0]), float(shares @ losses[1]), gap, error)

    @property
    def verdict(self) -> Grade:
        """Every fit is a little optimistic, so the test is of a gap above 0.05, not above 0."""
        if self.gap >= max(_PROBLEM_GAP, _CAUTION_GAP + 3 * self.gap_error):
            return "problem"
        return "caution" if self.gap >= max(_CAUTION_GAP, 2.5 * self.gap_error) else "ok"


def overfitting(fit: Fit, unseen: Unseen | None, simpler: Simpler | None) -> Finding:
    """How far the training error flatters the model."""
    if unseen is None or not fit.frame.weights_or_ones[~np.isnan(unseen.predicted)].any():
        why = "cannot be refitted on parts of these rows" if fit.is_quick else "is slow to refit"
        return not_assessed(
            f"The model {why}. Use ", Name("cv()"), " or ", Name("test_error()"), "."
        )
    optimism = Optimism.of(fit, unseen)
    name, shown = ("error rate", percent) if fit.classes else ("mean squared error", readable)
    if unseen.method in fit.fitted_rows:
        text = f"The {name} of {shown(optimism.unseen)} is {unseen.method}, so it does not flatter."
        return Finding("ok", Prose(text), "cv(fit)")
    text = (
        f"The {name} is {shown(optimism.training)} on the training rows and "
        f"{shown(optimism.unseen)} by {unseen.method}."
    )
    changes = _best_change(fit, simpler(fit)) if simpler and optimism.verdict != "ok" else None
    remedy = remedies.updated(None, **changes) if changes else "cv(fit)"
    errors = {"Training rows": optimism.training, "Unseen rows": optimism.unseen}
    return Finding(
        optimism.verdict, Prose(text), remedy, partial(charts.bars, errors, name.capitalize())
    )


def _best_change(fit: Fit, options: Sequence[Mapping[str, Any]]) -> Mapping[str, Any] | None:
    """The first of ever simpler settings to clear the verdict; failing that, the most accurate."""
    if not fit.is_quick:
        return options[0] if options else None
    errors = []
    for changes in options:
        try:
            simple = fit.update(
                **changes, **({"seed": _SEED} if "seed" in fit.call.options else {})
            )
        except IslrError:
            continue
        if (unseen := unseen_predictions(simple)) is not None:
            optimism = Optimism.of(simple, unseen)
            if optimism.verdict == "ok":
                return changes
            errors.append((optimism.verdict == "problem", optimism.unseen, changes))
    return min(errors, key=lambda entry: entry[:2])[2] if errors else None


def class_imbalance(fit: Fit, unseen: Unseen | None) -> Finding:
    """Whether the rarest class is both rare and found less often than the others."""
    assert fit.classes is not None
    frame, n_classes = fit.frame, len(fit.classes)
    y, weights = fit.observed(frame), frame.weights_or_ones
    totals = np.bincount(y, weights, n_classes)
    shares, labels = totals / totals.sum(), [level_label(level) for level in fit.classes]
    rare = int(np.where(totals > 0, totals, np.inf).argmin())
    n_rare = int(np.count_nonzero(weights[y == rare]))
    text = Prose(
        "The rarest class, ",
        Name(labels[rare]),
        f", has {count(n_rare, 'row')} ({percent(shares[rare])}).",
    )
    verdict: Grade = "ok"
    if shares[rare] < _RARE_OF_TWO * 2 / n_classes:
        predicted = fit.predict_codes(frame) if unseen is None else unseen.predicted
        is_found = predicted == y
        own, others = (
            np.average(is_found, weights=weights * side) for side in (y == rare, y != rare)
        )
        rows = fit.fitted_rows if unseen is None else unseen.method
        text = Prose(
            text,
            f" The model finds {percent(own)} of them, and {percent(others)} of the rest ({rows}).",
        )
        verdict = "caution" if own < _NEGLECTED * others else "ok"
        # A likelihood's probabilities are right as they are: only the threshold is in question.
        has_likelihood = hasattr(type(fit), "log_lik")
        if own < _IGNORED * others and n_rare >= _FEWEST_TO_IGNORE and not has_likelihood:
            verdict = "problem"
    ascending = dict(sorted(zip(labels, shares.tolist(), strict=True), key=lambda item: item[1]))
    chart = partial(charts.bars, ascending, "Share of the rows")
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
