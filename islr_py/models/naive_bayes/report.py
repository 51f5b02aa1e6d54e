"""The plots and report of naive Bayes."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from islr_py.arguments import one_of
from islr_py.core.result import ChartMakers
from islr_py.inference.effect_plots import MOST_PANELS
from islr_py.models.naive_bayes.conditionals import Normal, Shares
from islr_py.models.naive_bayes.fit import NaiveBayesFit
from islr_py.models.shared import classifier_charts as shared
from islr_py.models.shared.priors import posterior
from islr_py.numerics.ranking import largest
from islr_py.results.charts import Axis, Bars, Chart, Layer, Line, Rug
from islr_py.results.document import Description, Headline, Panels, Part, Section, Tabular
from islr_py.results.printing import axis_labels
from islr_py.results.wording import say

_MOST_TABLE_ROWS = 60
_MOST_BARS = 20


def describe(fit: NaiveBayesFit) -> Description:
    """The whole report."""
    ranked = _clearest_first(fit)
    size = Headline("Predictors", f"{len(ranked):,}", "each taken alone")
    findings = [say("naive_bayes.best", predictor=ranked[0]), say("naive_bayes.independence")]
    sections = [_estimates(fit, ranked), *shared.prediction_sections(fit, ranked)]
    headlines = [shared.training_headline(fit), size]
    return fit.description(headlines, findings if len(ranked) > 1 else [], sections)


def chart_makers(fit: NaiveBayesFit) -> ChartMakers:
    """What ``which=`` may name."""
    return {"distributions": partial(_distributions, fit), **shared.prediction_makers(fit)}


def _clearest_first(fit: NaiveBayesFit) -> list[str]:
    """The predictors, by the Brier score of a model with each alone."""
    truth, prior = np.eye(len(fit.levels))[fit.observed(fit.frame)], fit.prior.to_numpy()
    alone = (posterior(c.log_densities(fit.frame), prior) for c in fit._conditionals)
    scores = [np.sum((probabilities - truth) ** 2) for probabilities in alone]
    return [fit._conditionals[j].name for j in np.argsort(scores, kind="stable")]


def _estimates(fit: NaiveBayesFit, ranked: list[str]) -> Section:
    tables = fit.tables
    parts = [fit.prior.to_frame("Prior").T]
    parts += [tables[name].add_prefix(f"{name}: ").T for name in ranked[:_MOST_TABLE_ROWS]]
    whole = pd.concat(parts).set_axis(axis_labels(fit.prior.index), axis=1)
    caption = say("naive_bayes.captions.estimates", total=len(whole), most=_MOST_TABLE_ROWS)
    overlap = say("naive_bayes.captions.distributions", total=len(ranked), most=MOST_PANELS)
    table = Tabular(whole.head(_MOST_TABLE_ROWS).rename_axis("Estimate"), caption)
    panels = Panels(_distributions(fit, ranked[:MOST_PANELS]), overlap)
    return Section("estimates", "Estimates", [table, panels], Part.ESTIMATES)


def _distributions(fit: NaiveBayesFit, variables: str | Sequence[str] | None = None) -> list[Chart]:
    known = {c.name: c for c in fit._conditionals}
    names = [variables] if isinstance(variables, str) else variables or [*known][:MOST_PANELS]
    chosen = (known[one_of("variables", name, known)] for name in names)
    return [_densities(fit, c) if isinstance(c, Normal) else _bars(fit, c) for c in chosen]


def _densities(fit: NaiveBayesFit, normal: Normal) -> Chart:
    """Each class's fitted density. A class without spread has none to draw."""
    values, name = normal.values_in(fit.frame), normal.name
    values = values[~np.isnan(values)]
    x = np.linspace(values.min(), values.max(), 200)
    densities = np.exp(normal.log_densities_at(x))
    layers: list[Layer] = [
        Line(x, densities[:, k], label=label, colour=k)
        for k, label in enumerate(axis_labels(fit.prior.index))
        if normal.sds[k] > 0
    ]
    layers.append(Rug(values, colour="muted"))
    alt, legend = f"The normal density of {name} in each class.", fit.design.response
    return Chart(name, Axis(name), Axis("Density"), layers, alt=alt, legend_title=legend)


def _bars(fit: NaiveBayesFit, factor: Shares) -> Chart:
    """The probabilities of the commonest levels, with a bar for each class."""
    shown, name = np.sort(largest(factor.shares.sum(axis=0), _MOST_BARS)), factor.name
    width = 0.8 / len(fit.levels)
    first = np.arange(len(shown)) - 0.4 + width / 2
    layers = [
        Bars(first + k * width, factor.shares[k, shown], width=width, label=label, colour=k)
        for k, label in enumerate(axis_labels(fit.prior.index))
    ]
    axis = Axis.of_levels(name, [factor.levels[level] for level in shown])
    alt, legend = f"The probability of each level of {name} in each class.", fit.design.response
    return Chart(name, axis, Axis("Probability"), layers, alt=alt, legend_title=legend)
