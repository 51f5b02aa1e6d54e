"""Analysis of variance for linear models. Sub-models are solved from the fit's own triangle."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from islr_py.arguments import matched, number
from islr_py.arrays import Floats, Ints
from islr_py.core.response_checks import numeric_response
from islr_py.errors import DataError
from islr_py.formula.contrasts import Contrast
from islr_py.formula.design import INTERCEPT
from islr_py.formula.frame import ModelFrame
from islr_py.inference.influence import ratio
from islr_py.inference.labelling import (
    change_heading,
    change_labels,
    numbered_models,
    numbered_rows,
)
from islr_py.inference.nesting import (
    Scope,
    columns_of,
    columns_without,
    droppable_terms,
    require_nested,
    widened_frame,
)
from islr_py.numerics.distributions import chi_squared_upper, f_upper
from islr_py.numerics.least_squares import LeastSquares, least_squares
from islr_py.results.tables import AnovaTable

if TYPE_CHECKING:
    from islr_py.models.lm.fit import LinearFit


def solve_frame(frame: ModelFrame) -> LeastSquares:
    """The least-squares fit of a frame's response, less its offset."""
    y = numeric_response(frame, "lm")
    y = y if frame.offset is None else y - frame.offset
    solution = least_squares(frame.matrix, y, frame.weights, intercept=frame.design.terms.intercept)
    return solution.refined(frame.matrix, y, frame.weights)


def sequential_table(fit: "LinearFit") -> AnovaTable:
    """Type I: what each term adds to those before it."""
    owners = fit.design.assign[fit.solution.kept] + 1
    size = len(fit.design.terms.terms) + 1
    df = np.bincount(owners, minlength=size)[1:]
    squares = np.bincount(owners, fit.solution.effects**2, minlength=size)[1:].astype(np.float64)
    labels = [label for label, k in zip(fit.design.terms.labels, df, strict=True) if k]
    table = _tested(fit, labels, squares[df > 0], df[df > 0])
    table["Mean Sq"] = ratio(table["Sum Sq"].to_numpy(), table["Df"].to_numpy())
    heading = f"Analysis of Variance Table\n\nResponse: {fit.design.response}"
    return AnovaTable.of(table[["Df", "Sum Sq", "Mean Sq", "F value", "Pr(>F)"]], heading)


def marginal_table(fit: "LinearFit") -> AnovaTable:
    """Type II: what each term adds to all the terms that do not contain it."""
    design = fit.design
    gains = []
    for term, own in zip(design.terms.terms, design.term_columns.values(), strict=True):
        others = columns_without(design, [term, *design.terms.containing(term)])
        gains.append(_gain(fit.solution, others, own))
    squares, df = np.reshape(gains, (-1, 2)).T
    heading = f"Anova Table (Type II tests)\n\nResponse: {design.response}"
    return AnovaTable.of(_tested(fit, design.terms.labels, squares, df), heading)


def partial_table(fit: "LinearFit") -> AnovaTable:
    """Type III: what each term adds to all the others, under sum contrasts."""
    design = fit.design.with_contrast(Contrast("sum"))
    solution = solve_frame(fit.frame.with_design(design))
    if len(solution.aliased) or solution.rank != fit.rank:
        raise DataError("Type III tests need every coefficient to be estimable. Use type=2.")
    constant = {INTERCEPT: np.array([0])} if design.terms.intercept else {}
    groups = constant | design.term_columns
    gains = [_gain(solution, np.delete(solution.kept, own), own) for own in groups.values()]
    squares, df = np.reshape(gains, (-1, 2)).T
    heading = f"Anova Table (Type III tests)\n\nResponse: {design.response}"
    return AnovaTable.of(_tested(fit, list(groups), squares, df), heading)


def comparison_table(fits: Sequence["LinearFit"], test: str | None) -> AnovaTable:
    """Each model against the one before, on the error variance of the largest."""
    test = matched("test", test or "F", ["F", "Chisq", "LRT", "none"])
    require_nested(fits)
    residual_df = np.array([float(fit.df_residual) for fit in fits])
    rss = np.array([fit.deviance() for fit in fits])
    df, squares = (np.append(np.nan, values[:-1] - values[1:]) for values in (residual_df, rss))
    columns = {"Res.Df": residual_df, "RSS": rss, "Df": df, "Sum of Sq": squares}
    largest = fits[int(residual_df.argmin())]
    f = ratio(ratio(squares, np.where(df == 0, np.nan, df)), largest.dispersion)
    if test == "F":
        columns |= {"F": f, "Pr(>F)": f_upper(f, np.abs(df), largest.df_residual)}
    elif test != "none":
        columns["Pr(>Chi)"] = chi_squared_upper(f * np.abs(df), np.abs(df))
    heading = f"Analysis of Variance Table\n\n{numbered_models(fits)}"
    return AnovaTable.of(numbered_rows(columns), heading)


def deletions_table(fit: "LinearFit", scope: Scope, test: str | None, k: float) -> AnovaTable:
    """The fit without each term in turn."""
    terms = droppable_terms(fit.design.terms, scope)
    smaller = [fit.solution.restricted_to(columns_without(fit.design, [term])) for term in terms]
    table = _changes(fit.solution, smaller, fit.nobs(), test, k)
    return AnovaTable.of(table.set_axis(change_labels(terms)), change_heading(fit, "deletions"))


def additions_table(
    fit: "LinearFit", scope: str | Sequence[str], test: str | None, k: float
) -> AnovaTable:
    """The fit with each new term in turn."""
    frame, terms = widened_frame(fit, scope)
    solution, present = solve_frame(frame), fit.design.terms.terms
    base = solution.restricted_to(columns_of(frame.design, present))
    larger = [solution.restricted_to(columns_of(frame.design, [*present, term])) for term in terms]
    table = _changes(base, larger, frame.n_weighted, test, k)
    return AnovaTable.of(table.set_axis(change_labels(terms)), change_heading(fit, "additions"))


def _gain(solution: LeastSquares, base: Ints, added: Ints) -> tuple[float, int]:
    """The sum of squares and degrees of freedom that some columns add to others."""
    both = solution.restricted_to(np.concatenate([base, added]))
    effects = both.effects[both.kept >= len(base)]
    return float(effects @ effects) if len(effects) else np.nan, len(effects)


def _tested(
    fit: "LinearFit", labels: Sequence[str], squares: Floats, df: Floats | Ints
) -> pd.DataFrame:
    f = ratio(ratio(squares, df.astype(np.float64)), fit.dispersion)
    return pd.DataFrame(
        {
            "Sum Sq": np.append(squares, fit.deviance()),
            "Df": np.append(df, fit.df_residual).astype(np.int64),
            "F value": np.append(f, np.nan),
            "Pr(>F)": np.append(f_upper(f, df, fit.df_residual), np.nan),
        },
        index=[*labels, "Residuals"],
    )


def _changes(
    base: LeastSquares, others: Sequence[LeastSquares], n: int, test: str | None, k: float
) -> pd.DataFrame:
    """Rows for a model and its neighbours. AIC is n log(RSS / n) + k p, as R's ``extractAIC``."""
    test = matched("test", test or "none", ["none", "F", "Chisq", "LRT"])
    rss = np.array([solution.rss for solution in (base, *others)])
    rank = np.array([float(solution.rank) for solution in (base, *others)])
    df, squares = np.abs(rank - base.rank), np.abs(rss - base.rss)
    df[0] = squares[0] = np.nan
    with np.errstate(divide="ignore", invalid="ignore"):
        misfit = n * np.log(rss / n)
        likelihood_ratio = np.abs(misfit - misfit[0])
    columns = {"Df": df, "Sum of Sq": squares, "RSS": rss, "AIC": misfit + number("k", k, 0) * rank}
    tested_df = np.where(df > 0, df, np.nan)
    if test == "F":
        residual_df = n - np.maximum(rank, base.rank)
        f = ratio(squares / tested_df, ratio(np.minimum(rss, base.rss), residual_df))
        columns |= {"F value": f, "Pr(>F)": f_upper(f, tested_df, residual_df)}
    elif test != "none":
        columns["Pr(>Chi)"] = chi_squared_upper(likelihood_ratio, tested_df)
    return pd.DataFrame(columns)
