"""Tests of an additive model's terms."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from islr_py.arrays import Ints, ratio
from islr_py.errors import quietly
from islr_py.inference.anova import marginal_table, sums_of_squares
from islr_py.inference.generalised_model import GeneralisedModel
from islr_py.inference.submodels import WaldSubmodels
from islr_py.models.gam.smooth_terms import SmoothTerm
from islr_py.numerics.distributions import f_or_chi_squared_upper, f_upper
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
        pearson = float(fit.iterated.working_weights @ fit.working_residuals**2)
        table = sums_of_squares(fit.design, fit.solution, pearson, fit.df_residual)
        return AnovaTable.of(table.astype({"Df": float}), "Anova for Parametric Effects")

    def marginal_table(self) -> AnovaTable:
        """Wald tests of each term's linear part, after all the terms that do not contain it."""
        fit = self.fit
        refits = _LinearParts(fit.frame, fit.estimates, fit)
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
        f = ratio(self.additive.backfit.curve_squares() / df, self.fit.dispersion)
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
        squares, df = np.reshape(self.additive.backfit.linearity_tests(j), (-1, 2)).T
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
