"""Average predictions, comparisons and slopes, on the scale of the response."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import scipy

from islr_py.arguments import as_list, known_keywords, one_of, proportion
from islr_py.arrays import Floats, ratio
from islr_py.core.fit import Fit
from islr_py.data.frames import Data
from islr_py.errors import DataError, listing
from islr_py.formula.inputs import PerRow
from islr_py.inference.capabilities import has_coefficients, has_random_effects
from islr_py.inference.effects.average_effects import AverageEffects, Measure, estimate_names
from islr_py.inference.effects.averaged_rows import (
    AveragedRows,
    column_name,
    grouped,
    label_column,
    require_model,
)
from islr_py.inference.effects.back_transforms import power_of
from islr_py.inference.effects.changes import (
    Change,
    Variables,
    asked_variables,
    change_of,
    has_levels,
    values_of,
)
from islr_py.inference.effects.engine import Quantities, stacked
from islr_py.inference.effects.slope_steps import slope_ends
from islr_py.inference.estimates import Covariance
from islr_py.inference.long_factors import long_factors
from islr_py.inference.predictor_grids import crossed, logged_column
from islr_py.numerics.distributions import t_multiplier
from islr_py.results.code import Code, PythonCall, without_none

_SLOPE = "dY/dX"
_MOST_UNASKED = 1_000_000
_UNWEIGHTED = "not used as weights. To count each trial, give weights=True"
_OWN_EFFECTS = "those of each row's own groups, taken as known"
_NO_EFFECTS = "0, as in a typical group"
_COMPARISONS: dict[str, Measure] = {
    "difference": "difference",
    "ratio": "ratio",
    "lnratio": "log ratio",
}


@known_keywords
def avg_predictions(
    fit: Fit,
    variables: Variables = None,
    *,
    by: str | Sequence[str] | None = None,
    vcov: Covariance = None,
    level: float = 0.95,
    newdata: Data | None = None,
    weights: PerRow | bool = None,
) -> AverageEffects:
    """The mean prediction, Σ wᵢ f(xᵢ) / Σ wᵢ, where f is a mean or a probability.

    Parameters
    ----------
    fit : Fit
        Any model fitted from a formula. One with coefficients gives delta-method errors.
    variables : str, list or dict, optional
        Predictors to set, in every row, to each combination of their values in turn. A factor
        takes its levels and a number Tukey's five numbers, unless a dict gives values,
        ``{"age": [30, 60]}``, or "threenum" (mean and mean ± SD), "quartile" or "minmax".
    by : str or list of str, optional
        Columns of the data within whose groups to average. By default, ``variables``.
    vcov : optional
        A covariance other than the model's own, such as "HC3".
    level : float
        The intervals' confidence level.
    newdata : table, optional
        The rows to average over, in place of those that the model was fitted to.
    weights : column name, array or bool, optional
        The wᵢ. By default a row counts once, or for its cases if the fit has frequency weights.
        False counts every row once. True uses the fit's weights, times any binomial trials.

    Notes
    -----
    The standard errors treat the rows averaged over as fixed. For a response such as ``log(y)``,
    predictions, differences and slopes are of ``log(y)``. An average that needs an empty cell or an
    aliased column is NA; use ``by`` to get the groups that have an answer.

    A call may have 10,000 combinations of values, 100,000 estimates and 10⁹ predictions.

    Examples
    --------
    >>> from islr_py import glm, load_data
    >>> fit = glm("default ~ balance + student", load_data("Default"), family="binomial")
    >>> avg_predictions(fit, by="student").coef().round(4)
    student = No     0.0292
    student = Yes    0.0431
    dtype: float64
    """
    require_model(fit, "avg_predictions")
    fit = fit.sampled()
    asked = {} if variables is None else asked_variables(fit.frame, variables)
    grids = {name: values_of(fit.frame, name, given) for name, given in asked.items()}
    keys = list(grids) if by is None else _names(by)
    rows = AveragedRows.of(fit, [k for k in keys if k not in grids], newdata, weights, vcov)
    level, n_settings = proportion("level", level), math.prod(map(len, grids.values()))
    rows.refuse_too_many(list(grids), n_settings)
    cells = crossed(grids)
    settings = ({k: v.take(np.array([j])) for k, v in cells.items()} for j in range(n_settings))
    found = stacked([rows.averages(setting) for setting in settings])
    assigned = {column_name(fit, k): label_column(v) for k, v in cells.items()}
    labels = _labels(rows, pd.DataFrame(assigned, range(n_settings)))
    order = [*["group"] * bool(fit.several_classes), *(column_name(fit, k) for k in keys)]
    # Estimates that share their labels get their plain mean.
    groups, labels = grouped({name: labels[name] for name in order}, n := len(found.raw))
    shares = scipy.sparse.csr_array((1 / np.bincount(groups)[groups], (groups, np.arange(n))))
    found = found.combined(shares, labels)
    given = without_none(variables=variables, by=by, vcov=vcov, newdata=newdata, weights=weights)
    return _result(_Request("avg_predictions", given, level, rows, "prediction"), found, [*grids])


@known_keywords
def avg_comparisons(
    fit: Fit,
    variables: Variables = None,
    *,
    by: str | Sequence[str] | None = None,
    comparison: Literal["difference", "ratio", "lnratio"] = "difference",
    vcov: Covariance = None,
    level: float = 0.95,
    newdata: Data | None = None,
    weights: PerRow | bool = None,
) -> AverageEffects:
    """The average difference or ratio in predictions when one predictor changes.

    The difference is mean f(b, xᵢ) - mean f(a, xᵢ), where xᵢ is the rest of row i.

    Parameters
    ----------
    fit : Fit
    variables : str, list or dict, optional
        The predictors to change, one at a time; by default, all but a long factor in a large
        table. Levels are compared with the first, and a number goes up by 1. A dict asks for
        something else. For a factor that is "pairwise", "sequential", one of those or "reference"
        with "rev" before it, or two levels. For a number it is a step, two values, "sd", "2sd",
        "iqr" or "minmax".
    comparison : {"difference", "ratio", "lnratio"}
        For a probability, the risk difference, the risk ratio or its logarithm. A ratio is tested
        against 1. If the response is ``log(y)``, it is the ratio of geometric means of y.
    by, vcov, level, newdata, weights : optional
        As in ``avg_predictions``.

    Examples
    --------
    >>> from islr_py import glm, load_data
    >>> fit = glm("default ~ balance + student", load_data("Default"), family="binomial")
    >>> avg_comparisons(fit, "student").tidy().iloc[:, :4].round(5)
         term contrast estimate std.error
    0 student Yes - No -0.01462   0.00286
    """
    require_model(fit, "avg_comparisons")
    fit = fit.sampled()
    # R's "ratioavg" and the like mean the same once the rows are averaged.
    kind = one_of("comparison", str(comparison).removesuffix("avg"), _COMPARISONS)
    asked = _varied(fit, variables)
    changes = {name: change_of(fit.frame, name, given) for name, given in asked.items()}
    given = without_none(variables=variables, by=by, vcov=vcov, newdata=newdata, weights=weights)
    given |= {} if kind == "difference" else {"comparison": kind}
    rows = AveragedRows.of(fit, _names(by), newdata, weights, vcov)
    return _effects(_Request("avg_comparisons", given, level, rows, _COMPARISONS[kind]), changes)


@known_keywords
def avg_slopes(
    fit: Fit,
    variables: str | Sequence[str] | None = None,
    *,
    by: str | Sequence[str] | None = None,
    vcov: Covariance = None,
    level: float = 0.95,
    newdata: Data | None = None,
    weights: PerRow | bool = None,
) -> AverageEffects:
    """The average marginal effect: the mean over the rows of ∂f/∂x, the prediction's slope.

    A factor, a logical or a column of 0 and 1 has no slope, and gets its ``avg_comparisons``.

    Parameters
    ----------
    fit : Fit
        A model whose predictions change smoothly, and so not a tree.
    variables : str or list of str, optional
        By default, every predictor but a long factor in a large table.
    by, vcov, level, newdata, weights : optional
        As in ``avg_predictions``.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> fit = lm("mpg ~ poly(horsepower, 2)", load_data("Auto"))
    >>> avg_slopes(fit).tidy().iloc[:, :4].round(4)
            term contrast estimate std.error
    0 horsepower    dY/dX  -0.2091    0.0077
    """
    require_model(fit, "avg_slopes")
    fit = fit.sampled()
    if isinstance(variables, Mapping):
        raise DataError("avg_slopes() takes names. For steps or values, use avg_comparisons().")
    frame = fit.frame
    changes = {
        name: change_of(frame, name) if has_levels(frame, name) else None
        for name in _varied(fit, variables)
    }
    given = without_none(variables=variables, by=by, vcov=vcov, newdata=newdata, weights=weights)
    rows = AveragedRows.of(fit, _names(by), newdata, weights, vcov)
    return _effects(_Request("avg_slopes", given, level, rows, "slope"), changes)


def _varied(fit: Fit, variables: Variables) -> dict[str, Any]:
    asked, left_out = asked_variables(fit.frame, variables), _left_out(fit, variables)
    return {name: given for name, given in asked.items() if name not in left_out}


def _left_out(fit: Fit, variables: Variables) -> list[str]:
    """Unless it is named or alone, a factor whose levels would take very many predictions."""
    if variables is not None:
        return []
    factors, most = long_factors(fit.design), _MOST_UNASKED / len(fit.frame)
    names = [factor.source for factor in factors if factor.source and len(factor.columns) > most]
    return names if set(fit.design.predictors) - set(names) else []


class _Request(NamedTuple):
    verb: str
    given: dict[str, Any]
    level: float
    rows: AveragedRows
    measure: Measure


def _effects(request: _Request, changes: Mapping[str, Change | None]) -> AverageEffects:
    """Each variable's comparisons, or its slope where it has no Change, in R's order."""
    rows, measure, logged = request.rows, request.measure, _logged_response(request.rows.fit)
    proportion("level", request.level)
    rows.refuse_too_many(
        list(changes),
        sum(len(c.labels) if c and c.labels else 2 for c in changes.values()),
        sum(len(c.pairs) if c else 1 for c in changes.values()),
    )
    mean = ("geomean" if logged else "mean") if "ratio" in measure else None
    parts, names, ends = [], [], {}
    for name, change in changes.items():
        if change is None:
            parts.append(_slope(rows, name))
            names.append((name, _SLOPE))
            continue
        at = [rows.averages({name: setting}) for setting in change.settings(rows.frame)]
        for low, high in change.pairs:
            part = _ratio(at[high], at[low]) if mean == "mean" else at[high].minus(at[low])
            part = part.transformed(power_of(logged[1])) if mean and logged else part
            parts.append(part.transformed(_logarithm) if measure == "log ratio" else part)
            names.append((name, change.contrast(low, high, mean, measure == "log ratio")))
            ends[names[-1]] = change.ends(low, high)
    labels = _labels(rows, pd.DataFrame(names, columns=["term", "contrast"]))
    group = ["group"] if rows.fit.several_classes else []
    order = ["term", *rows.labels, *group, "contrast"]
    if mean and any(contrast.startswith(mean) for _, contrast in names):
        order = [*group, "term", "contrast", *rows.labels]
    at_rows = labels.sort_values(order).index.to_numpy()
    labels = labels[["term", *group, "contrast", *rows.labels]]
    found = replace(stacked(parts), labels=labels).take(at_rows)
    return _result(request, found, list(changes), ends)


def _slope(rows: AveragedRows, name: str) -> Quantities:
    fit, source = rows.fit, rows.frame.numbers(name)
    lower, upper = slope_ends(fit, rows.frame, name)
    per_unit = 1 / (upper - lower)
    high, low = (rows.averages({name: source.with_values(x)}, per_unit) for x in (upper, lower))
    slope = high.minus(low)
    if not has_coefficients(fit):
        return slope
    # So small a step can pass for an estimable row. The change over a whole SD cannot.
    is_known = fit.estimable(np.nan_to_num(slope.gradient) * np.std(source.values))
    return replace(slope, raw=np.where(is_known, slope.raw, np.nan))


def _ratio(top: Quantities, bottom: Quantities) -> Quantities:
    values = ratio(top.raw, bottom.raw)
    gradient = ratio(top.gradient - values[:, None] * bottom.gradient, bottom.raw[:, None])
    return replace(top, raw=values, gradient=gradient)


def _logarithm(ratios: Floats) -> tuple[Floats, Floats]:
    positive = np.where(ratios > 0, ratios, np.nan)
    return np.log(positive), 1 / positive


def _logged_response(fit: Fit) -> tuple[str, float] | None:
    """The column and the base, if the model predicts the mean of a logarithm."""
    node = fit.design.terms.formula.response
    return logged_column(node) if node and fit.response.kind == "numeric" else None


def _names(by: Any) -> list[str]:
    names = [] if by is None or by is True else as_list(by)
    if not all(isinstance(name, str) for name in names):
        raise DataError("by= takes the name of a column of the data, or a list of names.")
    return list(dict.fromkeys(names))


def _labels(rows: AveragedRows, questions: pd.DataFrame) -> pd.DataFrame:
    """A row for each question, within it each group of rows, and within that each class."""
    parts = [questions, rows.labels]
    if classes := rows.fit.several_classes:
        parts.append(pd.DataFrame({"group": pd.Categorical(classes, classes)}))
    picks = np.indices([len(part) for part in parts]).reshape(len(parts), -1)
    taken = (part.take(at).reset_index(drop=True) for part, at in zip(parts, picks, strict=True))
    return pd.concat(taken, axis=1)


def _result(
    request: _Request, found: Quantities, varied: Sequence[str], ends: Any = None
) -> AverageEffects:
    verb, given, level, rows, measure = request
    fit, outcome = rows.fit, rows.fit.response.outcome
    facts = {"Response": outcome, "Averaged over": str(rows)}
    if logged := _logged_response(fit):
        outcome = logged[0] if "ratio" in measure else outcome
        facts["Response"] = (
            f"the geometric mean of {outcome}"
            if "ratio" in measure
            else f"{outcome}, not {logged[0]} itself"
        )
    assigned = [column_name(fit, name) for name in varied if measure == "prediction"]
    if pooled := [name for name in assigned if name not in found.labels]:
        facts["Averaged over"] += f", and equally over the values set for {listing(pooled)}"
    if measure != "prediction" and (long := _left_out(fit, given.get("variables"))):
        facts["Left out"] = f"the many levels of {listing(long)}; to compare them, use variables="
    if has_random_effects(fit):
        facts["Random effects"] = _OWN_EFFECTS if rows.frame.groups else _NO_EFFECTS
    facts |= {"Estimates": "logarithms of ratios"} if measure == "log ratio" else {}
    facts |= {"Binomial trials": _UNWEIGHTED} if rows.ignores_trials else {}
    if (parameters := found.parameters) is not None:
        facts |= {"Standard errors": parameters.method} if parameters.method else {}
        df = "Satterthwaite's" if parameters.satterthwaite else f"{parameters.df:,.6g}"
        facts |= {} if np.isinf(found.df).all() else {"Degrees of freedom": df}
        facts |= {"Tests": "against a ratio of 1"} if measure == "ratio" else {}
    call = PythonCall(verb, [Code("fit")], given | ({} if level == 0.95 else {"level": level}))
    again = replace(call, leading=[Code("f")])
    advice = f"This model has no standard errors. For intervals, use boot(fit, lambda f: {again})."
    return AverageEffects(
        notes=(*_notes(request, found, varied), *[advice] * (parameters is None)),
        _quiet_notes=[advice],
        fit=fit,
        measure=measure,
        quantities=found,
        level=float(level),
        outcome=outcome,
        facts=facts,
        call=call,
        by=list(rows.labels.columns),
        assigned=assigned,
        ends=ends or {},
    )


def _notes(request: _Request, found: Quantities, varied: Sequence[str]) -> list[str]:
    fit, measure, level = request.rows.fit, request.measure, request.level
    design, notes, values = fit.design, [], found.values

    def named(rows: Any) -> str:
        return listing(estimate_names(found.labels[rows]), 3)

    if (lost := np.isnan(values)).any():
        notes.append(
            f"There is no estimate for {named(lost)}. The model has no prediction for some of the "
            "rows that it needs: an empty cell, an aliased column, or a value out of range."
            + " Or the two averages differ in sign."
            * (measure == "log ratio")
        )
    if measure == "ratio" and (signed := values <= 0).any():
        notes.append(
            f"The two averages in {named(signed)} are not of the same sign, so their ratio means "
            'little. Use comparison="difference".'
        )
    if exposures := [name for name in varied if name in design.sources_of(*design.offsets)]:
        notes.append(
            f"The offset changes with {listing(exposures)}, so the figures include the effect of "
            "a different exposure, and not only of a different rate."
        )
    if found.parameters is None:
        return notes
    reach = t_multiplier(level, found.df) * found.standard_errors
    if measure == "ratio" and (past := (values > 0) & (values <= reach)).any():
        notes.append(
            f"The interval for {named(past)} reaches 0. For one made on the log scale, which stays "
            'above 0, use comparison="lnratio" and then tidy(result, exponentiate=True).'
        )
    is_chance = measure == "prediction" and fit.response.kind != "numeric"
    if is_chance and (past := reach > np.minimum(values, 1 - values) + 1e-12).any():
        notes.append(
            f"The interval for {named(past)} passes 0 or 1, which a probability cannot. There "
            "are too few cases for the normal approximation, so take it as rough."
        )
    if fit.procedure:
        notes.append(
            "A search chose this model on the same rows, so the intervals are too narrow and the "
            "p-values too small."
        )
    return notes
