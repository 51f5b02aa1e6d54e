"""Likelihood ratio tests of multinomial models."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from islr_py.arguments import matched, number
from islr_py.arrays import Floats
from islr_py.errors import warn
from islr_py.formula.terms import Term
from islr_py.inference.labelling import change_heading, change_labels, numbered_models
from islr_py.inference.nesting import Scope, columns_of, droppable_terms, require_nested
from islr_py.numerics.distributions import chi_squared_upper
from islr_py.numerics.softmax import fit_softmax
from islr_py.results.tables import AnovaTable

if TYPE_CHECKING:
    from islr_py.models.multinom.fit import MultinomFit


def sequential_table(fit: "MultinomFit") -> AnovaTable:
    """Type I: the deviance that each term removes from those before it."""
    terms = fit.design.terms
    sizes, deviances = _submodels(fit, [terms.terms[:k] for k in range(len(terms.terms) + 1)])
    df, gains = np.diff(sizes, prepend=np.nan), -np.diff(deviances, prepend=np.nan)
    columns = {
        "Df": df,
        "Deviance": gains,
        "Resid. Df": fit.df_residual + fit.edf - sizes,
        "Resid. Dev": deviances,
        "Pr(>Chi)": _p_values(gains, df),
    }
    heading = (
        f"Analysis of Deviance Table\n\nResponse: {fit.design.response}\n\n"
        "Terms added sequentially (first to last)\n"
    )
    return AnovaTable.of(pd.DataFrame(columns, ["NULL", *terms.labels]), heading)


def marginal_table(fit: "MultinomFit") -> AnovaTable:
    """Type II: the deviance that each term removes from all those that do not contain it."""
    terms = fit.design.terms
    larger = [[t for t in terms.terms if t not in terms.containing(term)] for term in terms.terms]
    smaller = [[t for t in ts if t != term] for ts, term in zip(larger, terms.terms, strict=True)]
    df, losses = _submodels(fit, larger) - _submodels(fit, smaller)
    columns = {"LR Chisq": -losses, "Df": df, "Pr(>Chisq)": _p_values(-losses, df)}
    heading = f"Analysis of Deviance Table (Type II tests)\n\nResponse: {fit.design.response}"
    return AnovaTable.of(pd.DataFrame(columns, list(terms.labels)), heading)


def deletions_table(fit: "MultinomFit", scope: Scope, test: str | None, k: float) -> AnovaTable:
    """The fit without each term in turn."""
    terms = fit.design.terms
    is_tested = matched("test", test or "none", ["none", "Chisq", "LRT"]) != "none"
    dropped = droppable_terms(terms, scope)
    kept = [[term for term in terms.terms if term != out] for out in dropped]
    sizes, deviances = _submodels(fit, [terms.terms, *kept])
    df, losses = (np.append(np.nan, v[1:]) for v in (fit.edf - sizes, deviances - fit.deviance()))
    columns = {"Df": df, "Deviance": deviances, "AIC": deviances + number("k", k, 0) * sizes}
    if is_tested:
        columns |= {"LRT": losses, "Pr(>Chi)": _p_values(losses, df)}
    table = pd.DataFrame(columns, change_labels(dropped))
    return AnovaTable.of(table, change_heading(fit, "deletions"))


def comparison_table(fits: Sequence["MultinomFit"]) -> AnovaTable:
    """Each of several nested fits against the one before, from the smallest up, as nnet does."""
    require_nested(fits)
    fits = sorted(fits, key=lambda fit: fit.edf)
    deviances = np.array([fit.deviance() for fit in fits])
    df = np.diff([fit.edf for fit in fits], prepend=np.nan)
    gains = -np.diff(deviances, prepend=np.nan)
    columns = {
        "Resid. df": [fit.df_residual for fit in fits],
        "Resid. Dev": deviances,
        "Df": df,
        "LR stat.": gains,
        "Pr(Chi)": _p_values(gains, df),
    }
    heading = f"Likelihood ratio tests of Multinomial Models\n\n{numbered_models(fits)}"
    return AnovaTable.of(pd.DataFrame(columns, range(1, len(fits) + 1)), heading)


def _submodels(fit: "MultinomFit", models: Sequence[Sequence[Term]]) -> Floats:
    """Two rows: the number of coefficients, and the deviance, with each set of terms alone."""
    frame, figures = fit.frame, []
    for terms in models:
        solution = fit.solution
        if len(terms) < len(fit.design.terms.terms):
            solution = fit_softmax(
                frame.matrix[:, columns_of(fit.design, terms)],
                fit.observed(frame),
                len(fit.classes or ()),
                frame.weights,
                intercept=fit.design.terms.intercept,
                maxit=fit.call.options["maxit"],
            )
        if not solution.converged:
            warn("A model in this table did not converge, so its test is unreliable. Raise maxit=.")
        figures.append((solution.slopes.size, solution.deviance))
    return np.reshape(figures, (-1, 2)).astype(np.float64).T


def _p_values(statistics: Floats, df: Floats) -> Floats:
    return np.where(df > 0, chi_squared_upper(statistics, np.maximum(df, 1)), np.nan)
