"""Likelihood ratio tests of mixed models: against each other, and without each random term."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import matched
from islr_py.data.vectors import Numeric
from islr_py.errors import DataError, quietly
from islr_py.formula.groups import as_groups, crossed
from islr_py.formula.r_source import broken_as_r
from islr_py.inference import nesting
from islr_py.inference.coefficient_model import REFITTED_BY_ML
from islr_py.inference.mixed_model import MixedModel
from islr_py.inference.random_terms import RandomTerm, random_terms
from islr_py.models.shared.mixed.notes import formula_with
from islr_py.numerics.distributions import chi_squared_upper
from islr_py.numerics.families import family_named
from islr_py.numerics.group_codes import are_same_groups
from islr_py.numerics.least_squares import least_squares
from islr_py.results.tables import AnovaTable

_AT_BOUNDARY = "A variance cannot be below 0, so a test that removes one has too large a p-value."


def comparison_table(fits: Sequence[Any], test: str | None) -> AnovaTable:
    """lme4's table: the fits by ML, smallest first, each against the one before."""
    matched("test", test or "Chisq", ["Chisq", "LRT"])
    kinds = {getattr(fit, "family", family_named("gaussian")) for fit in fits}
    if len(kinds) > 1 or not all(f.can("mixed") or f.can("least_squares") for f in fits):
        raise DataError("anova() compares only fits of one family and link. Use compare().")
    for fit in fits:
        fit._refuse_curves()
    nesting.require_same_rows(fits, "anova")
    ordered = sorted(enumerate(fits, 1), key=lambda pair: pair[1].log_lik().df)
    for (first, small), (second, large) in pairwise(ordered):
        if not (nesting.lies_within(small.frame, large.frame) and _varies_within(small, large)):
            raise DataError(
                f"Models {first} and {second} are not nested: neither is a special case of the "
                "other, so the test would mean nothing. Use compare() or aic()."
            )
    refits = [fit.by_maximum_likelihood() for _, fit in ordered]
    rows = [(f.log_lik().df, f.aic(), f.bic(), f.log_lik(), -2 * f.log_lik()) for f in refits]
    headers = ["npar", "AIC", "BIC", "logLik", "-2*log(L)"]
    table = pd.DataFrame(rows, [str(k) for k, _ in ordered], headers, dtype=float)
    table["Chisq"], table["Df"] = (-table["-2*log(L)"].diff()).clip(0), table["npar"].diff()
    table["Pr(>Chisq)"] = chi_squared_upper(table["Chisq"], table["Df"].replace(0, np.nan))
    variances = {_count_of_variances(fit) for fit in fits}
    return AnovaTable.of(table, fits[0].headed(nesting.numbered_models(fits))).with_footer(
        REFITTED_BY_ML * any(fit.is_reml for fit in fits), _AT_BOUNDARY * (len(variances) > 1)
    )


def _count_of_variances(fit: Any) -> int:
    """Correlations are not counted: unlike a variance, one of 0 is not at the end of its range."""
    return sum(len(part.columns) for part in fit.components) if fit.can("mixed") else 0


def _varies_within(small: Any, large: Any) -> bool:
    """Whether some term of the larger fit can make the effects of each term of the smaller."""

    def holds(term: RandomTerm, wider: RandomTerm) -> bool:
        own, others = term.groups(small.frame), wider.groups(large.frame)
        z, columns = term.matrix(small.frame), wider.matrix(large.frame)
        # (f | g) holds (1 | g:f), whose groups each take one of its columns' patterns.
        if len(own.levels) > len(others.levels):
            part = np.unique(columns, axis=0, return_inverse=True)[1].ravel()
            if part.max() >= columns.shape[1]:
                return False
            z = np.hstack([z * (part == k)[:, None] for k in range(part.max() + 1)])
            others = crossed([others, as_groups(Numeric(part.astype(np.float64)))])
        ranks = {least_squares(x, z[:, 0]).rank for x in (columns, np.hstack([columns, z]))}
        return len(ranks) == 1 and are_same_groups(own.codes, others.codes)

    terms, wider = (random_terms(fit.design.terms) for fit in (small, large))
    return all(any(holds(term, other) for other in wider) for term in terms)


def _without_each_effect(fit: MixedModel, term: RandomTerm) -> dict[str, list[str]]:
    """What is left of a term, as text, without each effect that no other contains."""
    effects = term.effects
    if term.matrix(fit.frame).shape[1] == 1:
        return {"".join(f"{label} in " for label in effects.labels) + term.text: []}
    others = {lost: [kept for kept in effects.terms if kept != lost] for lost in effects.terms}
    return {
        f"{':'.join(lost)} in {term.text}": [term.keeping(kept, effects.intercept or not kept).text]
        for lost, kept in others.items()
        if not effects.containing(lost)
    }


def random_term_table(fit: MixedModel, plain: Callable[[], float]) -> AnovaTable:
    """lmerTest's ``ranova``. ``plain`` gives -2 log L of the fit without any random term."""
    terms = random_terms(fit.design.terms)
    rows = {"<none>": (fit.log_lik().df, float(fit.log_lik()))}
    for k, term in enumerate(terms):
        for label, left in _without_each_effect(fit, term).items():
            if not left and len(terms) == 1:
                rows[label] = fit.rank + fit.family.estimates_dispersion, -plain() / 2
                continue
            formula = formula_with(fit.design.terms, {k: left})
            with quietly():
                refit = fit.call.again(fit.inputs, formula=formula, subset=fit.frame.positions)
            rows[label] = refit.log_lik().df, float(refit.log_lik())
    table = pd.DataFrame(rows.values(), list(rows), ["npar", "logLik"], dtype=float)
    table["AIC"] = 2 * (table["npar"] - table["logLik"])
    table["LRT"] = (2 * (table["logLik"].iloc[0] - table["logLik"].iloc[1:])).clip(0)
    table["Df"] = table["npar"].iloc[0] - table["npar"].iloc[1:]
    table["Pr(>Chisq)"] = chi_squared_upper(table["LRT"], table["Df"].replace(0, np.nan))
    heading = "ANOVA-like table for random-effects: Single term deletions\n\nModel:\n"
    return AnovaTable.of(table, heading + broken_as_r(fit.formula)).with_footer(_AT_BOUNDARY)
