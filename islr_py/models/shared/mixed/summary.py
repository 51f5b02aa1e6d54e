"""A mixed model as lme4 and lmerTest print, summarise and call it."""

import re

import numpy as np
import pandas as pd

from islr_py.arrays import ratio
from islr_py.core.summaries import missingness_lines
from islr_py.inference.estimates import Covariance, interval_table
from islr_py.inference.mixed_model import MixedModel
from islr_py.models.shared.coefficient_summary import CoefficientSummary
from islr_py.models.shared.mixed.variances import VarCorr
from islr_py.results.coefficient_text import coefficient_text
from islr_py.results.layout import grid_text
from islr_py.results.numbers import zap_small
from islr_py.results.printing import vector_text
from islr_py.results.summary import with_notes

_MOST_CORRELATED = 12


def variances_of(fit: MixedModel) -> VarCorr:
    """A family with a fixed dispersion has no residual SD."""
    sc = fit.residual_sd if fit.family.estimates_dispersion else None
    return VarCorr(components=fit.components, sc=sc)


class MixedSummary(CoefficientSummary[MixedModel]):
    """lmerTest's summary, or for ``glmer`` lme4's."""

    def __init__(self, fit: MixedModel, vcov: Covariance, level: float | None) -> None:
        super().__init__(fit, vcov, None)
        estimates = self._estimates
        table = estimates.tests()
        if np.isfinite(estimates.df):
            table.insert(2, "df", estimates.df_of())
        self.coefficients = table.iloc[estimates.kept]
        if level is not None:
            self.conf_int = interval_table(
                estimates.intervals(level), pd.Index(estimates.names), level
            )
        self.varcor, self.sigma, self.ngrps = variances_of(fit), fit.residual_sd, fit.n_groups
        self.log_lik = fit.log_lik()

    @property
    def residuals(self) -> pd.Series:
        """Pearson residuals over σ, for the rows with some weight."""
        fit = self._fit
        return fit.frame.series(fit.pearson_residuals() / self.sigma)[fit.prior_weights > 0]

    def __str__(self) -> str:
        fit = self._fit
        method = ". t-tests use Satterthwaite's method" * (
            self._estimates.satterthwaite is not None
        )
        blocks = [_heading(fit, method), _criteria(fit, 1)]
        if fit.training or fit._is_loaded:
            quartiles = zap_small(fit.residual_quartiles, 5)
            shown = pd.Series(quartiles, ["Min", "1Q", "Median", "3Q", "Max"])
            blocks.append(f"Scaled residuals: \n{vector_text(shown, 4)}")
        blocks.append(_random_effects(fit, with_variance=True))
        if fit.rank:
            blocks.append(f"Fixed effects:\n{coefficient_text(self.coefficients)}")
            blocks[-1] += self._under_coefficients()
        if 1 < fit.rank <= _MOST_CORRELATED:
            blocks.append(f"Correlation of Fixed Effects:\n{self._correlations()}")
        return with_notes("\n\n".join(blocks), self.notes)

    def _correlations(self) -> str:
        estimates, names = self._estimates, list(self.coefficients.index)
        errors = estimates.standard_errors[estimates.kept]
        covariance = estimates.covariance[np.ix_(estimates.kept, estimates.kept)]
        values = ratio(covariance, np.outer(errors, errors)).round(3) + 0.0
        columns = [
            [_abbreviated(name), *[""] * j, *(f"{value:6.3f}" for value in values[j + 1 :, j])]
            for j, name in enumerate(names[:-1])
        ]
        return grid_text(names[1:], columns, right=False)


def fit_text(fit: MixedModel) -> str:
    """What R prints for the fit itself."""
    fixed = pd.Series(fit.fixed, list(fit.design.columns)).dropna()
    shown = f"Fixed Effects:\n{vector_text(fixed, 4, gap=2)}" if fit.rank else "No fixed effects"
    return "\n".join([_heading(fit), _criteria(fit, 4), _random_effects(fit, False), shown])


def _heading(fit: MixedModel, ending: str = "") -> str:
    opening = f"Linear mixed model fit by {'REML' if fit.is_reml else 'maximum likelihood'}{ending}"
    if not fit.family.estimates_dispersion:
        opening = (
            "Generalized linear mixed model fit by maximum likelihood (Laplace Approximation)\n"
            f" Family: {fit.family.name}  ( {fit.link_name} )"
        )
    given = fit.call.r_per_row.items()
    lines = [opening, f"Formula: {fit.formula}", *(f"{k.title():>7}: {v}" for k, v in given)]
    return "\n".join(filter(None, [*lines, fit.headed()]))


def _criteria(fit: MixedModel, decimals: int) -> str:
    if fit.is_reml:
        return f"REML criterion at convergence: {round(fit.criterion, decimals):.7g}"
    figures = [fit.aic(), fit.bic(), fit.log_lik(), fit.criterion]
    cells = [*(f"{value:.{decimals}f}" for value in figures), str(fit.df_residual)]
    return vector_text(pd.Series(cells, ["AIC", "BIC", "logLik", "-2*log(L)", "df.resid"]))


def _random_effects(fit: MixedModel, with_variance: bool) -> str:
    groups = "; ".join(f"{group}, {n}" for group, n in fit.n_groups.items())
    lines = [
        f"Random effects:\n{variances_of(fit).text(4, with_variance)}",
        f"Number of obs: {fit.nobs()}, groups:  {groups}",
        *(missingness_lines(fit, "  ") if fit.training or fit._is_loaded else []),
    ]
    return "\n".join(lines)


def _abbreviated(name: str, length: int = 6) -> str:
    """From the right, lose lower-case vowels, then lower-case letters, then anything."""
    for kind in ("[aeiou]", "[a-z]", "."):
        while (
            len(name) > length and (shorter := re.sub(f"(.+){kind}", r"\1", name, count=1)) != name
        ):
            name = shorter
    return name
