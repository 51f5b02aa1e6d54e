"""Analysis of deviance: terms in order, terms given the others, nested fits, and single changes."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from islr_py.arguments import matched, number
from islr_py.arrays import Floats, Ints
from islr_py.errors import DataError, warn
from islr_py.formula.contrasts import Contrast
from islr_py.inference.family_outcome import family_outcome, problem_of
from islr_py.inference.glm_residuals import pearson_residuals
from islr_py.inference.influence import ratio
from islr_py.inference.labelling import change_heading, change_labels, numbered_models
from islr_py.inference.nesting import (
    Scope,
    columns_of,
    columns_without,
    droppable_terms,
    require_nested,
    widened_frame,
)
from islr_py.numerics.distributions import chi_squared_upper, f_upper
from islr_py.numerics.irls import Iterated, Problem, irls
from islr_py.numerics.least_squares import least_squares
from islr_py.results.tables import AnovaTable

if TYPE_CHECKING:
    from islr_py.models.glm.fit import GlmFit

_TESTS = ("none", "Chisq", "LRT", "F", "Rao")


class _Model(NamedTuple):
    """A fit to some of a problem's columns. ``result`` is kept only for a score test."""

    problem: Problem
    columns: Ints
    rank: int
    deviance: float
    result: Iterated | None


def sequential_table(fit: "GlmFit", test: str | None) -> AnovaTable:
    """Type I: what each term adds to those before it."""
    test, design = _chosen_test(fit, test), fit.design
    terms = design.terms.terms
    steps = [_submodel(fit, columns_of(design, terms[:k]), test) for k in range(len(terms) + 1)]
    table = _steps_table(fit, steps, test, ["NULL", *design.terms.labels])
    leading = ["Df", "Deviance", "Resid. Df", "Resid. Dev"]
    heading = (
        f"Analysis of Deviance Table\n\nModel: {fit.family.name}, link: {fit.family.link.name}\n\n"
        f"Response: {design.response}\n\nTerms added sequentially (first to last)\n\n"
    )
    return AnovaTable.of(table[[*leading, *table.columns[4:]]], fit.headed(heading))


def comparison_table(fits: Sequence["GlmFit"], test: str | None) -> AnovaTable:
    """Each model against the one before, on the dispersion of the largest."""
    if len({fit.family for fit in fits}) > 1:
        raise DataError("anova() compares only fits of one family and link. Use compare().")
    require_nested(fits)
    largest = max(fits, key=lambda fit: fit.rank)
    test = _chosen_test(largest, test)
    steps = [_submodel(fit, np.arange(fit.design.width), test) for fit in fits]
    table = _steps_table(largest, steps, test, [str(k + 1) for k in range(len(fits))])
    models = numbered_models(fits)
    return AnovaTable.of(table, largest.headed(f"Analysis of Deviance Table\n\n{models}"))


def marginal_table(fit: "GlmFit", type: int, test: str | None) -> AnovaTable:
    """Type II tests each term after all that do not contain it; type III after all the others."""
    test = matched("test", test or "LR", ["LR", "LRT", "Chisq", "F", "Wald"])
    design, problem = fit.design, fit.problem
    if type == 3:
        design = design.with_contrast(Contrast("sum"))
        problem = replace(problem, x=fit.frame.with_design(design).matrix)
    whole = irls(problem) if type == 3 else fit.iterated
    if type == 3 and len(whole.solution.aliased):
        raise DataError("Type III tests need every coefficient to be estimable. Use type=2.")
    gains = []
    for term, own in zip(design.terms.terms, design.term_columns.values(), strict=True):
        left_out = [term, *(design.terms.containing(term) if type == 2 else [])]
        others = columns_without(design, left_out)
        if test == "Wald":
            both = whole.solution.restricted_to(_kept_first(others, own, design.width))
            is_own = (both.kept >= len(others)) & (both.kept < len(others) + len(own))
            gains.append((float(np.sum(both.effects[is_own] ** 2)), int(is_own.sum())))
            continue
        small = irls(problem.with_columns(others))
        large = irls(problem.with_columns(np.union1d(others, own))) if len(left_out) > 1 else whole
        gains.append((small.deviance - large.deviance, large.solution.rank - small.solution.rank))
    gain, df = np.reshape(gains, (-1, 2)).T
    table = _marginal_tests(fit, np.where(df > 0, np.maximum(gain, 0), np.nan), df, test)
    basis = "\nError estimate based on Pearson residuals \n" if test == "F" else ""
    heading = f"Analysis of Deviance Table (Type {'I' * type} tests)\n\nResponse: "
    return AnovaTable.of(table, fit.headed(f"{heading}{design.response}{basis}"))


def deletions_table(fit: "GlmFit", scope: Scope, test: str | None, k: float) -> AnovaTable:
    """The fit without each term in turn."""
    test, design = _chosen_test(fit, test or "none"), fit.design
    terms = droppable_terms(design.terms, scope)
    choices = [columns_without(design, []), *(columns_without(design, [term]) for term in terms)]
    models = [_submodel(fit, columns, test) for columns in choices]
    table = _changes(fit, models, test, k).set_axis(change_labels(terms))
    return AnovaTable.of(table, fit.headed(change_heading(fit, "deletions")))


def additions_table(
    fit: "GlmFit", scope: str | Sequence[str], test: str | None, k: float
) -> AnovaTable:
    """The fit with each new term in turn."""
    test, present = _chosen_test(fit, test or "none"), fit.design.terms.terms
    frame, terms = widened_frame(fit, scope)
    problem = problem_of(frame, family_outcome(frame, fit.family), fit.family, fit.call.options)
    choices = [present, *((*present, term) for term in terms)]
    models = [_fitted(problem, columns_of(frame.design, choice), test) for choice in choices]
    table = _changes(fit, models, test, k).set_axis(change_labels(terms))
    return AnovaTable.of(table, fit.headed(change_heading(fit, "additions")))


def _chosen_test(fit: "GlmFit", test: str | None) -> str:
    is_estimated = fit.family.estimates_dispersion
    test = matched("test", test or ("F" if is_estimated else "Chisq"), _TESTS)
    if test == "F" and not is_estimated:
        warn(f'The {fit.family.name} family has a fixed dispersion, so use test="Chisq", not "F".')
    return test


def _submodel(fit: "GlmFit", columns: Ints, test: str) -> _Model:
    if len(columns) < fit.design.width:
        return _fitted(fit.problem, columns, test)
    return _Model(fit.problem, columns, fit.rank, fit.deviance(), fit.iterated)


def _fitted(problem: Problem, columns: Ints, test: str) -> _Model:
    result = irls(problem.with_columns(columns))
    kept = result if test == "Rao" else None
    return _Model(problem, columns, result.solution.rank, result.deviance, kept)


def _score(first: _Model, second: _Model) -> float:
    """Rao's statistic: what the larger model explains of the smaller's working residuals."""
    small, large = sorted((first, second), key=lambda model: model.rank)
    assert small.result is not None
    residuals, _ = small.problem.working(small.result.predictor, small.result.mean)
    weights = small.result.working_weights
    wider = large.problem.with_columns(large.columns)
    effects = least_squares(wider.x, residuals, weights, intercept=wider.intercept).effects
    return float(np.sum(effects[int(wider.intercept) :] ** 2))


def _kept_first(others: Ints, own: Ints, width: int) -> Ints:
    """A term's columns after those it is tested against, and before the rest."""
    leading = np.concatenate([others, own])
    return np.concatenate([leading, np.setdiff1d(np.arange(width), leading)])


def _steps_table(
    largest: "GlmFit", steps: Sequence[_Model], test: str, labels: Sequence[str]
) -> pd.DataFrame:
    residual_df = np.array([float(largest.nobs() - step.rank) for step in steps])
    deviance = np.array([step.deviance for step in steps])
    df, gain = (np.append(np.nan, -np.diff(values)) for values in (residual_df, deviance))
    columns = {"Resid. Df": residual_df, "Resid. Dev": deviance, "Df": df, "Deviance": gain}
    tested_df = np.where(df == 0, np.nan, np.abs(df))
    if test == "Rao":
        scores = [np.nan, *(_score(*pair) for pair in pairwise(steps))]
        columns["Rao"] = gain = np.sign(df) * scores
    scaled = ratio(gain * np.sign(df), largest.dispersion)
    if test == "F":
        columns["F"] = scaled / tested_df
    if test == "F" and largest.family.estimates_dispersion:
        columns["Pr(>F)"] = f_upper(columns["F"], tested_df, largest.df_residual)
    elif test != "none":
        columns["Pr(>F)" if test == "F" else "Pr(>Chi)"] = chi_squared_upper(scaled, tested_df)
    return pd.DataFrame(columns, index=list(labels))


def _marginal_tests(fit: "GlmFit", gain: Floats, df: Floats, test: str) -> pd.DataFrame:
    """The columns of ``car::Anova``."""
    labels = list(fit.design.terms.labels)
    if test == "F":
        pearson = float(np.sum(pearson_residuals(fit) ** 2))
        f = ratio(ratio(gain, df), ratio(pearson, fit.df_residual))
        columns = {
            "Sum Sq": gain,
            "Df": df,
            "F value": f,
            "Pr(>F)": f_upper(f, df, fit.df_residual),
        }
        table = pd.DataFrame(columns, labels)
        table.loc["Residuals"] = [pearson, fit.df_residual, np.nan, np.nan]
        return table
    scaled = ratio(gain, fit.dispersion)
    columns = {"Df": df, "Chisq": scaled} if test == "Wald" else {"LR Chisq": scaled, "Df": df}
    return pd.DataFrame(columns | {"Pr(>Chisq)": chi_squared_upper(scaled, df)}, labels)


def _changes(fit: "GlmFit", models: Sequence[_Model], test: str, k: float) -> pd.DataFrame:
    """Rows for a model and its neighbours. As in R, all share the fit's dispersion."""
    deviance = np.array([model.deviance for model in models])
    rank = np.array([float(model.rank) for model in models])
    n, family = np.count_nonzero(models[0].problem.weights), fit.family
    df = np.append(np.nan, np.abs(rank[1:] - rank[0]))
    tested_df = np.where(df > 0, df, np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        misfit = (
            n * np.log(deviance / n) if family.name == "gaussian" else deviance / fit.dispersion
        )
        change = misfit - misfit[0]
    columns = {"Df": df, "Deviance": deviance}
    if not family.is_quasi:
        base = -2 * fit.log_lik() + 2 * family.estimates_dispersion
        columns["AIC"] = base + change + number("k", k, 0) * rank
    if test == "F":
        residual_df = n - np.maximum(rank, rank[0])
        variance = ratio(np.minimum(deviance, deviance[0]), residual_df)
        f = ratio(np.abs(deviance - deviance[0]) / tested_df, variance)
        columns |= {"F value": f, "Pr(>F)": f_upper(f, tested_df, residual_df)}
    elif test != "none":
        names, statistic = ("LRT", "scaled dev."), np.append(np.nan, np.abs(change[1:]))
        if test == "Rao":
            scores = np.array([np.nan, *(_score(models[0], model) for model in models[1:])])
            names, statistic = ("Rao score", "scaled Rao sc."), ratio(scores, fit.dispersion)
        columns[names[family.estimates_dispersion]] = statistic
        columns["Pr(>Chi)"] = chi_squared_upper(statistic, tested_df)
    return pd.DataFrame(columns)
