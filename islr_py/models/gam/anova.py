"""Tests of an additive model's terms, and of nested additive models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from islr_py.arguments import matched
from islr_py.arrays import Ints, ratio
from islr_py.errors import DataError, quietly, warn
from islr_py.inference.anova import marginal_table, steps_table, sums_of_squares
from islr_py.inference.capabilities import has_family, has_least_squares
from islr_py.inference.generalised_model import GeneralisedModel
from islr_py.inference.linear_model import LinearModel
from islr_py.inference.nesting import numbered_models, require_nested
from islr_py.inference.submodels import Submodel, WaldSubmodels
from islr_py.models.gam.smooth_terms import SmoothTerm
from islr_py.numerics.distributions import f_or_chi_squared_upper, f_upper
from islr_py.numerics.families import family_named
from islr_py.numerics.local_scoring import Additive
from islr_py.results.tables import AnovaTable

NO_CURVE = 1e-4


@dataclass(frozen=True, eq=False)
class GamTests:
    """The tests of a fit whose ``smooths`` have the curves in ``additive``."""

    fit: GeneralisedModel
    smooths: Mapping[str, SmoothTerm]
    additive: Additive

    def parametric_table(self) -> AnovaTable:
        """R's sequential F tests of the linear parts, with the curves held as fitted."""
        fit = self.fit
        table = sums_of_squares(fit.design, fit.solution, fit.pearson_squares, fit.df_residual)
        return AnovaTable.of(table.astype({"Df": float}), "Anova for Parametric Effects")

    def marginal_table(self) -> AnovaTable:
        """Wald tests of each term's linear part, after all the terms that do not contain it."""
        fit = self.fit
        refits = _LinearParts(fit.frame, fit.estimates, fit.frame, fit)
        table = marginal_table(refits, 2, "Wald")
        table["Df"] = df = table["Df"].where(table["Df"] > 0)
        if fit.family.estimates_dispersion:
            f = (table["Chisq"] / df).to_numpy()
            tests = {"F value": f, "Pr(>F)": f_upper(f, df.to_numpy(), fit.test_df)}
            table = table[["Df"]].assign(**tests)
        heading = fit.headed("Type II tests; of a smooth term, only the linear part")
        return AnovaTable.of(table, heading)

    def nonparametric_table(self) -> AnovaTable:
        """R's approximate test of each curve (Hastie, 1992).

        It needs fixed df, so a REML term has only the p-value of ``curvature_tests``.
        """
        is_fixed = np.array([term.set_by != "REML" for term in self.smooths.values()], dtype=bool)
        df = np.where(is_fixed & (self.additive.df > NO_CURVE), self.additive.df, np.nan)
        f = ratio(self.additive.curve_squares / df, self.fit.dispersion)
        p = f_or_chi_squared_upper(f, df, self.fit.test_df)
        p[~is_fixed] = [self._curvature_test(int(j)) for j in np.flatnonzero(~is_fixed)]
        columns = {"Npar Df": np.round(self.additive.df, 1)}
        is_estimated = self.fit.family.estimates_dispersion
        columns |= (
            {"Npar F": f, "Pr(F)": p} if is_estimated else {"Npar Chisq": f * df, "P(Chi)": p}
        )
        labels = [*["(Intercept)"] * self.fit.design.terms.intercept, *self.fit.design.terms.labels]
        table = pd.DataFrame(columns, list(self.smooths)).reindex(labels)
        return AnovaTable.of(table, "Anova for Nonparametric Effects")

    def curvature_tests(self) -> pd.Series:
        """For each smooth term, the p-value of the hypothesis that it is only linear."""
        p_values = [self._curvature_test(j) for j in range(len(self.smooths))]
        return pd.Series(p_values, list(self.smooths), dtype=float)

    def _curvature_test(self, j: int) -> float:
        """The least p-value of term j's tests, with Bonferroni's correction."""
        squares, df = self.additive.linearity_tests[j].T
        p = f_or_chi_squared_upper(ratio(squares, self.fit.dispersion), df, self.fit.test_df)
        return float(np.minimum(len(p) * p.min(), 1)) if len(p) else np.nan


@dataclass(frozen=True, eq=False)
class _LinearParts(WaldSubmodels):
    """Wald's tests, but a refit for any term whose separation makes them useless."""

    fit: GeneralisedModel

    def gain(self, base: Ints, added: Ints) -> tuple[float, float]:
        gain, df = super().gain(base, added)
        if self.fit.unbounded[added].any():
            lost = self._deviance_with(base) - self._deviance_with(np.union1d(base, added))
            gain = lost / self.fit.dispersion
        return gain, df

    def _deviance_with(self, columns: Ints) -> float:
        fit, terms = self.fit, self.fit.design.terms
        if len(columns) == fit.design.width:
            return fit.deviance()
        kept = terms.keeping(
            terms.terms[k] for k in np.unique(fit.design.assign[columns]) if k >= 0
        )
        with quietly():
            return fit.fitted_again(kept.text, subset=fit.frame.positions).deviance()


def comparison_table(fits: Sequence[LinearModel], test: str | None) -> AnovaTable:
    """Each model against the one before, on the dispersion of the largest."""
    if not all(has_least_squares(fit) for fit in fits):
        raise DataError("anova() compares a gam only with lm, glm and gam fits. Name test=.")
    test = matched("test", test or "Chisq", ["Chisq", "LRT", "F", "none"])
    if len({fit.family if has_family(fit) else family_named("gaussian") for fit in fits}) > 1:
        raise DataError("anova() compares only fits of one family and link. Use compare().")
    require_nested(fits, [fit.rank for fit in fits])
    _require_nested_curves(fits)
    models = [Submodel(fit.rank, fit.deviance(), fit.df_residual) for fit in fits]
    df = np.abs(np.diff([fit.df_residual for fit in fits], prepend=np.nan))
    tested_df = np.where(df > NO_CURVE, df, np.nan)
    if any(term.set_by == "REML" for fit in fits for term in _smooths(fit).values()):
        # REML can leave a curve next to no df, against which any gain would look large.
        tested_df = np.maximum(df, 1)
        warn(
            "These p-values ignore that REML chose some smoothness from the same data, so they can "
            "be too small. To test a curve, read its line in summary()."
        )
    largest = min(fits, key=lambda fit: fit.df_residual)
    table = steps_table(models, test, largest.dispersion, largest.test_df, tested_df=tested_df)
    return AnovaTable.of(table, f"Analysis of Deviance Table\n\n{numbered_models(fits)}")


def _smooths(fit: LinearModel) -> Mapping[str, SmoothTerm]:
    return getattr(fit, "smooths", {})


def _require_nested_curves(fits: Sequence[LinearModel]) -> None:
    """Refuse unless each curve of a model has one at least as flexible in its larger neighbour."""
    for k, pair in enumerate(pairwise(fits), start=1):
        if not any(_curves_lie_within(*order) for order in (pair, pair[::-1])):
            raise DataError(
                f"Models {k} and {k + 1} are not nested: each has a curve or term that the other "
                "cannot follow, so the test would mean nothing. Use compare() or aic()."
            )


def _curves_lie_within(small: LinearModel, large: LinearModel) -> bool:
    def covers(outer: SmoothTerm, inner: SmoothTerm) -> bool:
        wide, narrow = outer.points(large.frame).T, inner.points(small.frame).T
        if not all(any(np.array_equal(x, z) for z in wide) for x in narrow):
            return False
        if outer.df is not None and inner.df is not None:
            return outer.df >= inner.df
        if outer.span is None or inner.span is None or outer.width > inner.width:
            return True
        return outer.span <= inner.span or outer.degree > inner.degree

    has_fewer = small.solution.rank <= large.solution.rank
    outers = _smooths(large).values()
    return has_fewer and all(
        any(covers(o, inner) for o in outers) for inner in _smooths(small).values()
    )
