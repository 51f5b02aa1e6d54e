"""An additive model's report, which is a glm's with each term's curve and test; and its lesson."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from islr_py.assess.teaching.arithmetic import Lessons, Number, lesson, line
from islr_py.inference.effect_plots import effect_panels
from islr_py.inference.sentences import curve_shape
from islr_py.models.gam.fit import GamFit
from islr_py.models.gam.summary import CURVATURE
from islr_py.models.glm.report import GlmReport
from islr_py.models.shared import regression_report as shared
from islr_py.models.shared.training_error import r_squared_headline
from islr_py.results.document import Block, Headline, Panels, Part, Prose, Section, Tabular
from islr_py.results.readable import readable
from islr_py.results.wording import say

_CLEAR = 0.05
_MOST_DOTS = 600
_MOST_LINES = 6


class GamReport(GlmReport):
    """The parts of a Description, which share one set of intervals and tests."""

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

    def sections(self) -> list[Section]:
        fit = self.fit
        if not fit.design.terms.terms:
            return super().sections()
        linear = " A smooth term's row is only its linear part; its curve is plotted above."
        coefficients = shared.coefficient_table(fit, self._intervals, self._interval_kind)
        has_interaction = any(len(term) > 1 for term in fit.design.terms.terms)
        blocks: list[Block] = [
            self._term_panels(),
            *self._smooth_tables(),
            *shared.sentence_blocks(self._sentences),
            replace(coefficients, caption=Prose(coefficients.caption, linear * bool(fit.smooths))),
            *self._test_tables(),
            *(effect_panels(fit) if has_interaction or not fit.is_least_squares else []),
        ]
        return [Section("estimates", "Estimates", blocks, Part.ESTIMATES), *self._row_sections()]

    def _term_panels(self) -> Panels:
        fit = self.fit
        has_dots = fit.is_least_squares and len(fit.frame) <= _MOST_DOTS
        charts = fit.charts("terms", residuals=has_dots)
        counts = {"shown": len(charts), "total": len(fit.design.terms.terms)}
        facts = {"has_dots": has_dots, "is_separated": fit.unbounded.any()}
        caption = say("regression.captions.terms", left=self._left_side, **facts, **counts)
        return Panels(charts, caption)

    @cached_property
    def _smooth_terms(self) -> pd.DataFrame:
        return self.fit.summary().smooth_terms

    def _smooth_tables(self) -> list[Tabular]:
        if not self.fit.smooths:
            return []
        caption = say("regression.captions.smooth_terms")
        return [Tabular(self._smooth_terms.rename_axis("Term"), caption, [CURVATURE])]

    @cached_property
    def _intervals(self) -> pd.DataFrame:
        return self.fit.confint() if self._is_wald else super()._intervals

    @property
    def _interval_kind(self) -> str:
        return "confidence intervals" if self._is_wald else super()._interval_kind

    @property
    def _is_wald(self) -> bool:
        return bool(self.fit.smooths) or self.fit.is_least_squares

    @cached_property
    def _tests(self) -> pd.DataFrame:
        if not self.fit.smooths:
            return super()._tests
        return pd.DataFrame(self.fit.anova(type=2)).rename_axis("Term")

    def _test_tables(self) -> list[Tabular]:
        if not self.fit.smooths:
            return super()._test_tables()
        caption = say("regression.captions.linear_part_tests")
        return [Tabular(self._tests, caption, [str(self._tests.columns[-1])])]

    @cached_property
    def _sentences(self) -> dict[str, Prose]:
        sentences, p_values = dict(super()._sentences), self._tests.iloc[:, -1].copy()
        for label, curved in self._smooth_terms[CURVATURE].items():
            sentences[str(label)] = self._curve_sentence(str(label), curved, p_values[str(label)])
            p_values[str(label)] = np.fmin(curved, p_values[str(label)])
        clearest = p_values.sort_values(kind="stable").index
        return {label: sentences[label] for label in clearest if label in sentences}

    def _curve_sentence(self, label: str, curved: float, linear: float) -> Prose:
        term, design = self.fit.smooths[label], self.fit.design
        facts = {"term": label, "p_curved": curved, "p_linear": linear}
        if np.isnan(linear):
            return say("regression.gam.repeated", **facts)
        if not (curved < _CLEAR or linear < _CLEAR):
            return say("regression.gam.flat", **facts)
        sources = design.sources_of(design.terms.variables[label])
        shape = curve_shape(self.fit, sources[0]) if len(sources) == 1 else None
        simple = say("regression.gam.simple", degree=term.degree, n_columns=term.width)
        name = "regression.gam.curved" if curved < _CLEAR else "regression.gam.straight"
        return say(name, shape=shape, simple=simple, **facts)


def curves_lesson(fit: GamFit) -> Lessons:
    lines = [
        line(f"df of {label}", Number(len(fit.design.term_columns[str(label)])) + extra, df)
        for (label, extra), df in zip(fit.nl_df.items(), fit.df, strict=True)
    ]
    formula = "df = straight-line columns + nonparametric df"
    return lesson("flexibility", "gam_flexibility", formula, lines[:_MOST_LINES])
