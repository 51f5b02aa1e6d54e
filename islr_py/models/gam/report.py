"""An additive model's plots, report and lesson: a glm's, with each term's curve and its test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from islr_py.arguments import flag, one_of
from islr_py.arrays import Floats
from islr_py.assess.teaching.arithmetic import Lessons, Number, lesson, line
from islr_py.core.result import ChartMakers
from islr_py.data.vectors import Vector
from islr_py.errors import DataError
from islr_py.formula.frame import ModelFrame
from islr_py.formula.values import as_factor, numbers
from islr_py.inference import effect_plots as effects
from islr_py.inference import predictor_grids as grids
from islr_py.inference.confidence import Confidence
from islr_py.inference.estimates import Covariance
from islr_py.inference.mean_intervals import mean_at, mean_limits
from islr_py.models.gam.fit import GamFit
from islr_py.models.gam.summary import CURVATURE
from islr_py.models.glm.report import GlmReport, makers_for
from islr_py.models.shared.smoother.report import CURVE_POINTS, are_continuous, surface_chart
from islr_py.models.shared.training_error import r_squared_headline
from islr_py.numerics.distributions import t_multiplier
from islr_py.results.charts import Axis, Band, Chart, Guide, Intervals, Layer, Line, Points, Rug
from islr_py.results.document import Block, Headline, Tabular
from islr_py.results.readable import readable
from islr_py.results.wording import say

_MOST_LINES = 6
_MOST_CURVES = 6
_GOLDEN = 0.618034


class GamReport(GlmReport):
    """A glm's, with a table of the smooth terms in place of an equation."""

    fit: GamFit

    def headlines(self) -> list[Headline]:
        fit = self.fit
        size = Headline("Degrees of freedom", readable(fit.rank), "of all the terms together")
        if not fit.is_least_squares:
            return [*super().headlines()[:3], size]
        unit = "typical error" if fit.frame.weights is None else "at weight 1"
        return [
            r_squared_headline(self._explained),
            Headline("Residual SE", readable(fit.sigma()), unit),
            Headline("AIC", readable(fit.aic()), "lower is better"),
            size,
        ]

    def estimates(self) -> list[Block]:
        if not self.fit.smooths:
            return super().estimates()
        table = pd.DataFrame(self.fit.summary().smooth_terms).rename_axis("Term")
        return [Tabular(table, say("regression.captions.smooth_terms"), [CURVATURE])]


def curves_lesson(fit: GamFit) -> Lessons:
    lines = [
        line(f"df of {label}", Number(len(fit.design.term_columns[str(label)])) + extra, df)
        for (label, extra), df in zip(fit.nl_df.items(), fit.df, strict=True)
    ]
    formula = "df = straight-line columns + nonparametric df"
    return lesson("flexibility", "gam_flexibility", formula, lines[:_MOST_LINES])


def chart_makers(fit: GamFit) -> ChartMakers:
    """Each term's curve, and then those of a glm's plots that still mean something."""
    of_slopes = ("added_variable", "coefficients") if fit.smooths else ()
    makers = {name: maker for name, maker in makers_for(fit).items() if name not in of_slopes}
    return {"terms": partial(term_charts, fit), **makers} if fit.design.terms.terms else makers


def term_charts(
    fit: GamFit,
    terms: str | Sequence[str] | None = None,
    *,
    se: bool = True,
    rug: bool = True,
    residuals: bool = False,
    scale: str = "link",
    level: float | None = None,
    vcov: Covariance = None,
) -> list[Chart]:
    """A chart for each named term; by default, for the first twelve that can be drawn.

    On the "response" scale a term is added to the average of the others, then transformed.
    """
    on_link = one_of("scale", scale, ["link", "response"]) == "link"
    if flag("residuals", residuals) and not (on_link or fit.is_least_squares):
        raise DataError('Partial residuals are drawn on scale="link".')
    known = [label for label in fit.design.terms.labels if _sources(fit, label)]
    names = known[: effects.MOST_PANELS] if terms is None else terms
    confidence = Confidence.of(fit, level, vcov)
    drawer = _Drawer(fit, flag("se", se), flag("rug", rug), residuals, on_link, confidence)
    chosen = [names] if isinstance(names, str) else names
    charts = [drawer.chart(one_of("terms", name, known)) for name in chosen]
    return confidence.noted(charts) or effects.effect_charts(fit, level=level, vcov=vcov)


def _sources(fit: GamFit, label: str) -> list[str]:
    """The one or two columns that a term can be drawn against, with a continuous one first."""
    design, frame = fit.design, fit.frame
    term = design.terms.terms[design.terms.labels.index(label)]
    names = design.sources_of(*(design.terms.variables[part] for part in term))
    if len(names) > 2 or not set(names) <= set(grids.plottable_predictors(frame)):
        return []
    names.sort(key=lambda name: grids.is_discrete(frame, name))
    if len(names) == 2 and grids.is_discrete(frame, names[1]):
        # The cells of interaction(a, b) need not all have been seen.
        has_few_levels = len(grids.grid_of(frame, names[1])) <= _MOST_CURVES
        return names if len(term) > 1 and has_few_levels else []
    return names


@dataclass(frozen=True)
class _Drawer:
    fit: GamFit
    se: bool
    rug: bool
    residuals: bool
    on_link: bool
    confidence: Confidence

    def chart(self, label: str) -> Chart:
        frame, names = self.fit.frame, _sources(self.fit, label)
        outcome, link = self.fit.response.outcome, self.fit.family.link.name
        scale = outcome if link == "identity" else link
        measure = f"Contribution to {scale}" if self.on_link else outcome
        if len(names) == 2 and are_continuous(frame, names):
            return surface_chart(
                frame, names, lambda rows: self._heights(rows, label), label, measure
            )
        grid = grids.grid_of(frame, names[0], CURVE_POINTS)
        axis, x = effects.axis_of(frame, names[0], grid)
        layers: list[Layer] = [Guide()] if self.on_link else []
        if self.residuals and len(names) == 1:
            layers.append(self._partial_residuals(label, names[0], grid, axis))
        if len(names) == 1:
            layers += self._curve(label, {names[0]: grid}, x, axis)
        else:
            levels = grids.grid_of(frame, names[1])
            for k, text in enumerate(grids.value_labels(levels)):
                varied = {names[0]: grid, names[1]: levels.take(np.full(len(grid), k))}
                shift = 0 if axis.ticks is None else effects.sidestep(k, len(levels))
                *band, line = self._curve(label, varied, x + shift, axis)
                layers += [
                    *(replace(b, colour=k) for b in band),
                    replace(line, colour=k, label=text),
                ]
        if self.rug and axis.ticks is None:
            layers.append(Rug(numbers(frame.sources[names[0]]), colour="muted"))
        alt, legend = f"The contribution of {label}.", names[1] if names[1:] else None
        term = self.fit.smooths.get(label)
        title = f"{label}, {self.fit.df[label]:.1f} df" if term and term.set_by != "df" else label
        return Chart(title, axis, Axis(measure), layers, alt=alt, legend_title=legend)

    def _predictor(self, rows: ModelFrame, label: str) -> Floats:
        effect = self.fit.term_effect(rows, label)
        if self.on_link:
            return effect
        fit, has_constant = self.fit, self.fit.design.terms.intercept
        constant = fit.frame.matrix.mean(axis=0) @ np.nan_to_num(fit.solution.coefficients)
        own = 0.0 if has_constant else fit.term_effect(fit.frame, label).mean()
        return np.asarray(effect + constant - own + fit.frame.offset_or_zeros.mean())

    def _heights(self, rows: ModelFrame, label: str) -> Floats:
        eta = self._predictor(rows, label)
        return eta if self.on_link else mean_at(self.fit.family, eta)

    def _curve(
        self, label: str, varied: Mapping[str, Vector], x: Floats, axis: Axis
    ) -> list[Layer]:
        fit, rows = self.fit, grids.typical_frame(self.fit.frame, varied)
        x, eta, centre = x[rows.positions], self._predictor(rows, label), self._heights(rows, label)
        errors = fit.term_errors(rows, label, not self.on_link, self.confidence.other)
        margin = t_multiplier(self.confidence.level, fit.test_df) * errors
        limits = (
            (eta - margin, eta + margin) if self.on_link else mean_limits(fit.family, eta, margin)
        )
        is_unbounded = fit.unbounded[fit.design.term_columns[label]].any()
        has_band = self.se and not is_unbounded and (self.on_link or not fit.unbounded.any())
        if axis.ticks is not None:
            return [Intervals(x, centre, *(limits if has_band else (centre, centre)))]
        return [Band(x, *limits), Line(x, centre)] if has_band else [Line(x, centre)]

    def _partial_residuals(self, label: str, name: str, grid: Vector, axis: Axis) -> Points:
        frame = self.fit.frame
        y = self._predictor(frame, label) + self.fit.working_residuals
        if axis.ticks is None:
            return Points(numbers(frame.sources[name]), y, size=0.6, colour="muted")
        shown = as_factor(grid).without_unused_levels().levels
        codes = as_factor(frame.sources[name]).with_levels(shown).codes
        jitter = 0.5 * (np.arange(len(y)) * _GOLDEN % 1 - 0.5)
        return Points((codes + jitter)[codes >= 0], y[codes >= 0], size=0.6, colour="muted")
