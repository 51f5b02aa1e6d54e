"""``check``: every assumption of a fit, with a verdict and a remedy."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from islr_py.arguments import known_keywords, within_memory
from islr_py.arrays import Floats
from islr_py.assess.checks.classical.check import check_test
from islr_py.assess.checks.collinearity import collinearity, dimensionality, is_crowded
from islr_py.assess.checks.correlated_errors import ordered_rows
from islr_py.assess.checks.family_checks import separation
from islr_py.assess.checks.finding import Finding, not_assessed
from islr_py.assess.checks.grouped_rows import class_residuals, grouped_rows
from islr_py.assess.checks.missing_data import missing_data
from islr_py.assess.checks.nonconstant_variance import Driver, weight_factors
from islr_py.assess.checks.prediction_checks import class_imbalance, overfitting
from islr_py.assess.checks.residual_checks import residual_findings
from islr_py.assess.checks.result import Checks
from islr_py.assess.checks.scaling import predictor_scaling
from islr_py.assess.checks.stand_ins import residual_regression
from islr_py.assess.checks.topics import OF_DATA, OF_FORM, OF_USE, REGRESSION_CHECKS, topic_of
from islr_py.assess.checks.within_levels import small_levels
from islr_py.core.fit import Fit
from islr_py.core.model_info import Assumptions, ModelInfo
from islr_py.core.result import Result
from islr_py.errors import DataError, NotApplicableError, quietly
from islr_py.formula.inputs import PerRow
from islr_py.inference.capabilities import has_coefficients, has_family, has_least_squares
from islr_py.inference.classical.result import ClassicalTest
from islr_py.inference.effects.tukey_hsd import TukeyHSD
from islr_py.numerics.threads import one_blas_thread
from islr_py.results.document import Prose
from islr_py.results.wording import say

_ON_RESIDUALS = (*REGRESSION_CHECKS[:-1], "overdispersion", "response", "grouped_rows")
_OF_COUNTS = ("separation", "overdispersion")


@known_keywords
def check(fit: Result, order: PerRow = None) -> Checks:
    """Check a model's assumptions. A verdict needs both a test and an effect of some size.

    Parameters
    ----------
    fit : a fitted model, a test, or the result of ``prcomp``, ``kmeans`` or ``hclust``
    order : str, array or Series, optional
        The rows' order in time or place: a column, an R expression or a value for each row.
        By default it is a column named ``year``, ``time`` or the like, or a date in the model, if
        that has no ties and is sorted or evenly spaced. Failing that, the rows are taken as they
        stand, and correlated errors are at most a caution.

    Returns
    -------
    Checks
        It prints, plots and reports. Its ``table`` has a ``verdict``, a ``finding`` and a
        ``remedy`` for each check. A remedy is a Python expression in ``fit`` and ``data``.

    Notes
    -----
    Every figure is of the fit itself, or of the refit that its sentence names. A symptom that goes
    once a curve is fitted or the spread is evened out is said to be "probably caused by" that
    fault. For ``regsubsets``, ``glmnet``, ``pcr`` and ``plsr``, the verdicts are reached on the
    full model without shrinkage, so that the penalty's bias does not pass for a curve.

    Residuals are not assessed for an exact fit, or with fewer than 4 residual degrees of freedom or
    10 events. Beyond 20,000 rows, curves and changes of variance are sought in a fixed sample, and
    transformations in one of 2,000. Nothing is drawn from the ``set_seed`` stream. A model that is
    slow to refit is not assessed for overfitting. For a slow mixed model, the errors under a
    further term are approximate, and unusual rows and groups are at most a caution.

    A Cox model needs 10 events, and two for each coefficient, to be checked for proportional
    hazards, curves and influence. Its interactions are sought among the first six factors and
    straight lines. A search finds chance subgroups easily, so an interaction is advised only if it
    is a problem, with p < 0.0005.

    Advised terms are chosen by BIC, and usually take at most one column for every 8 rows, and 30 in
    all. Time gets a quadratic at most, since a spline would hide correlated errors. The powers
    tried for the response are the log, which is preferred, the square and cube roots, and the
    inverse.

    Bad rows can hide each other, so in a linear model of up to 30 columns they are also sought from
    a high-breakdown fit. A group of up to 40% of the rows counts if it stands clear of the rest,
    unless one more term would fit all the rows nearly as well.

    Any column may mark groups, in the model or not, if it looks like a label: it has at least 10
    levels, or a name such as ``id`` or ``school``. The remedy is a mixed model, with any nested
    groups or whole plots. It is a fixed term for a few groups that cross the others. It is
    clustered errors if the model has no mixed form, or if a slope has the other sign within the
    groups.

    In a binomial or Poisson model, whole weights count as that many rows if most cases share their
    predictors with another row. Weights are taken for sampling weights if the weighted residuals
    grow with them, or if they are fractions beside counts or a yes or no.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> table = check(lm("mpg ~ horsepower", load_data("Auto"))).table
    >>> table.verdict["nonlinearity"]
    'problem'
    """
    fit = fit.fit if isinstance(fit, TukeyHSD) else fit
    if isinstance(fit, ClassicalTest) and order is None:
        return check_test(fit)
    if isinstance(fit, Fit):
        fit = fit.sampled()
        ordered_rows(fit, order)  # A bad order= is an error even where no check would use it.
    elif not isinstance(fit, Result) or not fit.info:
        raise NotApplicableError(f"check() takes a fitted model, not {type(fit).__name__}.")
    elif order is not None:
        raise DataError("order= is for models of a response, which have residuals.")
    info = _declaration(fit)
    # Trial fits may overflow or be degenerate. A NaN passes no threshold, so it flags nothing.
    with quietly(), np.errstate(all="ignore"), one_blas_thread():
        findings = _findings(fit, info.assumptions, order)
        findings = fit.with_whole_table(findings, order) if isinstance(fit, Fit) else findings
    basis = fit.sample_note if isinstance(fit, Fit) else ""
    topics = {name: topic_of(name, info) for name in findings}
    return Checks(
        model=fit.title,
        _subject=fit.subject,
        _findings=findings,
        _topics=topics,
        notes=(basis,) * bool(basis),
        _quiet_notes=(basis,),
    )


@within_memory
def variance_weights(fit: Fit, by: Driver | Sequence[Driver] = None) -> Floats:
    """Weights that even out a fit's residual variance, for ``update(fit, weights=...)``.

    Each is the row's present weight over its estimated variance. The SD is estimated from the
    absolute residuals: level by level for a factor, and as a smooth curve for a number.

    Parameters
    ----------
    fit : a fitted regression
    by : str or list, optional
        The predictor that the variance depends on, or several. None means the fitted values.

    Returns
    -------
    ndarray
        A weight for each row of the data; NaN for a row that the fit did not use.

    Examples
    --------
    >>> from islr_py import lm, load_data, update
    >>> fit = lm("mpg ~ poly(weight, 2)", load_data("Auto"))
    >>> weighted = update(fit, weights=variance_weights(fit, "weight"))
    >>> check(weighted).table.verdict["nonconstant_variance"]
    'ok'
    """
    if not isinstance(fit, Fit):
        raise NotApplicableError(
            f"variance_weights() takes a fitted model, not {type(fit).__name__}."
        )
    model = (_declaration(fit).assumptions.stand_in or residual_regression)(fit)
    if isinstance(model, Prose):
        raise DataError(f"variance_weights() has no residuals to use. {model}")
    if model.family.is_discrete:
        raise DataError(
            "This family ties the variance to the mean. Use a quasi family or glm_nb()."
        )
    frame, drivers = fit.frame, [by] if isinstance(by, str | None) else list(by)
    own = frame.weights_or_ones.copy()
    with np.errstate(all="ignore"):
        own[model.rows] *= weight_factors(frame, model, drivers)
    weights = np.full(len(fit.inputs.data), np.nan)
    weights[frame.positions] = own
    return weights


def _declaration(fit: Result) -> ModelInfo:
    """What the model has declared. Without that, a check would find nothing and reassure."""
    if fit.info is None:
        raise DataError(
            f"{type(fit).__name__} has not declared its assumptions, so they cannot be checked. "
            "Call islr_py.interface.declare() for it."
        )
    return fit.info


def _findings(fit: Result, assumptions: Assumptions, order: PerRow) -> dict[str, Finding]:
    """A finding for each check that was declared, if only that it cannot be made."""
    undeclared = not_assessed(say("checks.skipped.undeclared"))
    found = dict.fromkeys(assumptions.checks, undeclared)
    if isinstance(fit, Fit):
        reason = assumptions.reason() if callable(assumptions.reason) else assumptions.reason
        skipped = not_assessed(reason) if reason else undeclared
        found = dict.fromkeys(REGRESSION_CHECKS, skipped) | found
        if has_family(fit) and not fit.family.is_discrete:
            found = {name: each for name, each in found.items() if name not in _OF_COUNTS}
        wanted = found.keys() & set(assumptions.checks)
        found |= _shared_findings(fit, assumptions, wanted, order)
    joint = assumptions.together(fit, order) if assumptions.together else {}
    found |= joint
    for name, run in assumptions.own.items():
        if (own := run(fit)) is None:
            found.pop(name, None)
        else:
            found[name] = replace(own, text=Prose(own.text))
    found = {k: each if each.is_flagged else replace(each, remedy="") for k, each in found.items()}
    listed = (
        *OF_FORM,
        *(name for name in [*joint, *assumptions.own] if name not in OF_USE + OF_DATA),
        *OF_USE,
        *OF_DATA,
    )
    return {name: found[name] for name in listed if name in found}


def _shared_findings(
    fit: Fit, assumptions: Assumptions, wanted: set[str], order: PerRow
) -> dict[str, Finding]:
    if fit.response.classes:
        wanted |= {"overfitting", "class_imbalance"}
    if is_crowded(fit):
        wanted.add("dimensionality")
    if has_least_squares(fit):
        wanted.add("response")
    if "correlated_errors" in wanted:
        wanted.add("grouped_rows")
    wanted = (wanted | {"missing_data"}) - assumptions.own.keys()
    others: dict[str, Callable[[], Finding]] = {
        "collinearity": lambda: collinearity(fit),
        "missing_data": lambda: missing_data(fit),
        "separation": lambda: separation(fit),
        "overfitting": lambda: overfitting(fit, assumptions.simpler),
        "class_imbalance": lambda: class_imbalance(fit, assumptions.balanced),
        "scaling": lambda: predictor_scaling(fit, assumptions.scaled_by),
        "dimensionality": lambda: dimensionality(fit, assumptions.is_regularised),
    }
    found = {name: run() for name, run in others.items() if name in wanted}
    if few := small_levels(fit):
        found["small_levels"] = few
    if on_residuals := wanted.intersection(_ON_RESIDUALS):
        model = (assumptions.stand_in or residual_regression)(fit)
        found |= residual_findings(fit, model, on_residuals, order, assumptions.more_flexible)
    if "grouped_rows" not in found and has_coefficients(fit) and not assumptions.together:
        model = class_residuals(fit) if fit.response.classes else residual_regression(fit)
        if not isinstance(model, Prose):
            found["grouped_rows"] = grouped_rows(fit, model)
    return found
