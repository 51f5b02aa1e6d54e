"""A generalised linear model's report, and its charts: those of ``lm``, and binned residuals."""

import math
from contextlib import suppress
from functools import cached_property, partial

import numpy as np
import pandas as pd

from islr_py.arrays import ratio
from islr_py.core.result import ChartMakers
from islr_py.errors import quietly
from islr_py.inference import diagnostic_plots as charts
from islr_py.inference.generalised_model import GeneralisedModel
from islr_py.inference.sentences import Scale, natural_step, term_sentences
from islr_py.models.shared import regression_report as shared
from islr_py.numerics.distributions import f_or_chi_squared_upper
from islr_py.numerics.families import NegativeBinomial
from islr_py.numerics.irls import NoValidFitError
from islr_py.results.charts import Axis, Band, Chart, Guide, Points
from islr_py.results.document import Description, Headline, Part, Prose, Section, Tabular
from islr_py.results.readable import percent, readable
from islr_py.results.wording import say

# A profile takes about 14 least-squares steps for each coefficient. This much takes a few seconds.
_MOST_PROFILE_WORK = 5e8
_MOST_BINS = 50


class GlmReport:
    """The parts of a Description, which share one set of intervals and tests."""

    def __init__(self, fit: GeneralisedModel) -> None:
        self.fit = fit
        n, p = len(fit.frame), fit.rank
        self.can_refit = p * (n * (p**2 + 200) + 1e6) <= _MOST_PROFILE_WORK
        self.n_slopes = fit.df_null - fit.df_residual

    def description(self) -> Description:
        """The whole report."""
        fit = self.fit
        settings = {"Family": f"{fit.family.name}, {fit.family.link.name} link"}
        settings |= {"Modelled": f"P({fit.event})"} if fit.event else {}
        return fit.description(self.headlines(), self.findings(), self.sections(), settings)

    def headlines(self) -> list[Headline]:
        """The deviance and the share of it explained, any dispersion, and AIC."""
        fit = self.fit
        df = f"on {readable(round(fit.df_residual, 1))} df"
        deviance = Headline("Residual deviance", readable(fit.deviance()), df)
        share = Headline("Deviance explained", percent(self._explained), "training rows")
        headlines = [share, deviance] if np.isfinite(self._explained) else [deviance]
        if isinstance(fit.family, NegativeBinomial):
            headlines.append(Headline("θ", readable(fit.family.theta), "variance is μ + μ² / θ"))
        elif fit.family.estimates_dispersion:
            headlines.append(Headline("Dispersion", readable(fit.dispersion), "Pearson's X² / df"))
        if np.isfinite(fit.aic()):
            headlines.append(Headline("AIC", readable(fit.aic()), "lower is better"))
        return headlines

    def findings(self) -> list[Prose]:
        """What is modelled, how much of it the model accounts for, and the clearest terms."""
        fit = self.fit
        opening = say("regression.glm.modelled", event=fit.event, response=fit.design.response)
        if self.n_slopes < 1 or not np.isfinite((p := self._overall_p) + self._explained):
            return [Prose(opening, " ", say("regression.glm.untestable"))]
        is_plain = fit.family.name == "gaussian" and fit.design.terms.intercept
        is_variance = is_plain and fit.frame.offset is None
        share = say("regression.glm.overall", share=self._explained, is_variance=is_variance, p=p)
        return [Prose(opening, " ", share), *shared.leading_findings(fit, self._sentences)]

    def sections(self) -> list[Section]:
        """The estimates and the unusual rows."""
        fit = self.fit
        is_finite = fit.separation is None
        blocks = [
            shared.fitted_equation(fit, self._left_side, fit.coef()),
            shared.coefficient_table(fit, self._intervals, self._interval_kind),
            *self._ratio_tables(),
            *shared.sentence_blocks(self._sentences),
            *self._test_tables(),
            *(shared.coefficient_panels(fit) if is_finite else []),
            *shared.prediction_panels(fit, say("regression.captions.glm_curve"), self._sentences),
        ]
        return [Section("estimates", "Estimates", blocks, Part.ESTIMATES), *self._row_sections()]

    def _row_sections(self) -> list[Section]:
        fit = self.fit
        if fit.df_residual < 2 or (fit.separation is not None and fit.separation.is_complete):
            return []
        return [shared.unusual_rows(fit, fit.classes is None)]

    @cached_property
    def _explained(self) -> float:
        null = self.fit.null_deviance
        return round(1 - self.fit.deviance() / null, 8) if 0 < null < np.inf else np.nan

    @cached_property
    def _overall_p(self) -> float:
        fit = self.fit
        gain = ratio(fit.null_deviance - fit.deviance(), fit.dispersion)
        return float(f_or_chi_squared_upper(gain / self.n_slopes, self.n_slopes, fit.test_df))

    @cached_property
    def _intervals(self) -> pd.DataFrame:
        with quietly():
            return self.fit.confint(method="profile" if self.can_refit else "wald")

    @property
    def _interval_kind(self) -> str:
        if self.can_refit:
            return "profile-likelihood intervals"
        return "Wald intervals (profiling a fit this large is slow; confint() does it)"

    @cached_property
    def _tests(self) -> pd.DataFrame:
        fit, tests = self.fit, None
        if self.can_refit:
            with suppress(NoValidFitError):
                tests = fit.anova(type=2, test="F" if fit.family.estimates_dispersion else "LR")
        if tests is None:
            tests = fit.anova(type=2, test="Wald")
            tests.loc[self._separated_terms, ["Chisq", "Pr(>Chisq)"]] = np.nan
        table = pd.DataFrame(tests).iloc[: len(fit.design.terms.terms)]
        return table.rename(columns={"Sum Sq": "Deviance"}).rename_axis("Term")

    @cached_property
    def _separated_terms(self) -> list[str]:
        columns = self.fit.design.term_columns
        return [label for label, at in columns.items() if self.fit.unbounded[at].any()]

    @cached_property
    def _sentences(self) -> dict[str, Prose]:
        fit = self.fit
        sentences = term_sentences(fit, self._scale, self._tests.iloc[:, -1], self._intervals)
        for label in self._separated_terms:
            sentences[label] = say("regression.glm.separated", term=label)
        return sentences

    @property
    def _scale(self) -> Scale:
        fit, link, response = self.fit, self.fit.family.link.name, self.fit.design.response
        if link == "logit":
            return Scale(say("regression.glm.subject.odds", event=fit.event), math.e)
        if link == "cloglog":
            return Scale(say("regression.glm.subject.hazard", event=fit.event), math.e)
        if fit.event:
            mean = say("terms.subject.probability", event=fit.event)
        elif link == "log" and fit.family.is_discrete and fit.frame.offset is not None:
            mean = say("regression.glm.subject.rate", response=response)
        else:
            mean = say("terms.subject.average", response=response)
        return Scale(mean, math.e) if link == "log" else Scale(mean, has_sizes=link == "identity")

    @property
    def _left_side(self) -> str:
        fit, link = self.fit, self.fit.family.link.name
        mean = f"P({fit.event})" if fit.event else f"mean {fit.design.response}"
        forms = {"identity": mean, "inverse": f"1 / {mean}", "1/mu^2": f"1 / ({mean})²"}
        return forms.get(link, f"{link}({mean})")

    def _ratio_tables(self) -> list[Tabular]:
        fit = self.fit
        if fit.family.link.name not in ("logit", "log") or self.n_slopes < 1:
            return []
        steps = np.array([natural_step(column) for column in fit.frame.matrix.T])
        ratios = fit.ratio_table(self._intervals, steps)
        table = pd.DataFrame(ratios).set_axis([ratios.columns[0], "Lower", "Upper"], axis=1)
        table.insert(0, "Step", [readable(step, 1) for step in steps])
        caption = say("regression.captions.ratios", subject=self._scale.subject)
        slopes = table.iloc[int(fit.design.terms.intercept) :]
        return [Tabular(slopes.rename_axis("Coefficient"), caption)]

    def _test_tables(self) -> list[Tabular]:
        if self._tests.empty:
            return []
        kinds = {"F value": "An F", "LR Chisq": "A likelihood-ratio", "Chisq": "A Wald"}
        kind = next(kind for column, kind in kinds.items() if column in self._tests)
        caption = say("regression.captions.term_tests", kind=kind, is_wald_only=not self.can_refit)
        return [Tabular(self._tests, caption, p_values=[str(self._tests.columns[-1])])]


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
