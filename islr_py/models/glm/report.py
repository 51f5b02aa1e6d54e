"""A generalised linear model's report, and its charts: those of ``lm``, and binned residuals."""

from functools import cached_property, partial

import numpy as np

from islr_py.arrays import ratio
from islr_py.core.result import ChartMakers
from islr_py.inference import diagnostic_plots as charts
from islr_py.inference.generalised_model import GeneralisedModel
from islr_py.models.shared import regression_report as shared
from islr_py.numerics.distributions import f_or_chi_squared_upper
from islr_py.numerics.families import NegativeBinomial
from islr_py.results.charts import Axis, Band, Chart, Guide, Points
from islr_py.results.document import Block, Description, Headline, Part, Prose, Section
from islr_py.results.readable import percent, readable
from islr_py.results.wording import say

_MOST_BINS = 50


class GlmReport:
    """The parts of a Description. A report adds the findings, with their tables and plots."""

    def __init__(self, fit: GeneralisedModel) -> None:
        self.fit = fit

    def description(self) -> Description:
        """The whole report."""
        fit = self.fit
        settings = {"Family": f"{fit.family.name}, {fit.family.link.name} link"}
        settings |= {"Modelled": f"P({fit.event})"} if fit.event else {}
        sections = [Section("estimates", "Estimates", self.estimates(), Part.ESTIMATES)]
        if fit.df_residual >= 2 and (fit.separation is None or not fit.separation.is_complete):
            sections.append(shared.unusual_rows(fit, fit.classes is None))
        return fit.description(self.headlines(), [self._overall()], sections, settings)

    def headlines(self) -> list[Headline]:
        """The deviance and the share of it explained, any dispersion, and AIC."""
        fit = self.fit
        df = f"on {readable(round(fit.df_residual, 1))} df"
        deviance = Headline("Residual deviance", readable(fit.deviance()), df)
        share = Headline("Deviance explained", percent(self._explained), "training rows", self._p)
        headlines = [share, deviance] if np.isfinite(self._explained) else [deviance]
        if isinstance(fit.family, NegativeBinomial):
            headlines.append(Headline("θ", readable(fit.family.theta), "variance is μ + μ² / θ"))
        elif fit.family.estimates_dispersion:
            headlines.append(Headline("Dispersion", readable(fit.dispersion), "Pearson's X² / df"))
        if np.isfinite(fit.aic()):
            headlines.append(Headline("AIC", readable(fit.aic()), "lower is better"))
        return headlines

    def _overall(self) -> Prose:
        fit = self.fit
        opening = say("regression.glm.modelled", event=fit.event, response=fit.design.response)
        if self._p is None:
            return Prose(opening, " ", say("regression.glm.untestable"))
        is_plain = fit.family.name == "gaussian" and fit.design.terms.intercept
        is_variance = is_plain and fit.frame.offset is None
        share = say("regression.glm.overall", share=self._explained, is_variance=is_variance)
        return Prose(opening, " ", share)

    def estimates(self) -> list[Block]:
        """What comes before the table of coefficients."""
        fit, link = self.fit, self.fit.family.link.name
        mean = f"P({fit.event})" if fit.event else f"mean {fit.design.response}"
        forms = {"identity": mean, "inverse": f"1 / {mean}", "1/mu^2": f"1 / ({mean})²"}
        return [shared.fitted_equation(fit, forms.get(link, f"{link}({mean})"), fit.coef())]

    @cached_property
    def _explained(self) -> float:
        null = self.fit.null_deviance
        return round(1 - self.fit.deviance() / null, 8) if 0 < null < np.inf else np.nan

    @cached_property
    def _p(self) -> float | None:
        """The test of all the terms together, if there is one."""
        fit, df = self.fit, self.fit.df_null - self.fit.df_residual
        if df < 1:
            return None
        gain = ratio(fit.null_deviance - fit.deviance(), fit.dispersion)
        p = float(f_or_chi_squared_upper(gain / df, df, fit.test_df))
        return p if np.isfinite(p + self._explained) else None


def binned_residuals(fit: GeneralisedModel) -> list[Chart]:
    """Average residuals in groups of like fitted value (Gelman and Hill, 2007, section 5.6).

    Each is divided by its standard error, so that rare and common outcomes share one band.
    """
    rows = fit.influence.rows
    y, weights = fit.outcome.y[rows], fit.outcome.weights[rows]
    eta, mu = fit.iterated.predictor[rows], fit.iterated.mean[rows]
    information = weights * fit.family.variance(mu)
    # Bins of equal variance keep each total near normal, even where events are rare.
    order = np.argsort(eta, kind="stable")
    shares = np.cumsum(information[order] if fit.classes else np.ones(len(y)))
    n_bins = int(np.clip(np.sqrt(4 * shares[-1] if fit.classes else len(y)), 4, _MOST_BINS))
    edges = eta[order][np.searchsorted(shares, shares[-1] * np.arange(1, n_bins) / n_bins)]
    _, bins = np.unique(np.searchsorted(edges, eta), return_inverse=True)
    centres = np.bincount(bins, weights * mu) / np.bincount(bins, weights)
    errors = np.sqrt(fit.dispersion * np.bincount(bins, information))
    scores = np.bincount(bins, weights * (y - mu)) / np.where(errors > 0, errors, np.nan)
    span = [mu.min(), mu.max()]
    layers = [Band(span, [-2, -2], [2, 2], colour="muted"), Guide(), Points(centres, scores)]
    axes = Axis(f"Fitted {fit.response.outcome}"), Axis("Mean residual / SE")
    alt = "The average residual in groups of similar fitted value, with a band at ±2."
    return [Chart("Binned residuals", *axes, layers, alt=alt)]


def class_diagnostics(fit: GeneralisedModel) -> list[Chart]:
    """For two classes, binned residuals take the place of the scale-location plot."""
    return binned_residuals(fit) + [
        chart for maker in ("residuals", "qq", "leverage") for chart in charts.MAKERS[maker](fit)
    ]


def makers_for(fit: GeneralisedModel) -> ChartMakers:
    """What ``which=`` may name."""
    makers = {**charts.MAKERS, "fit": charts.fitted_curve, "binned": binned_residuals}
    makers |= {} if fit.classes is None else {"diagnostics": class_diagnostics}
    return {which: partial(maker, fit) for which, maker in makers.items()}
