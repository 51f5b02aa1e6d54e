"""A linear model's report: its headline figures, findings, estimates and unusual rows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from islr_py.inference import diagnostic_plots as charts
from islr_py.inference.sentences import response_scale, term_sentences
from islr_py.models.lm.fit import LinearFit
from islr_py.models.lm.summary import LinearSummary
from islr_py.models.shared import regression_report as shared
from islr_py.results.document import Description, Headline, Panels, Part, Prose, Section, Tabular
from islr_py.results.readable import p_phrase, readable
from islr_py.results.wording import say

_MOST_ADDED = 3


def describe(fit: LinearFit) -> Description:
    """The whole report."""
    tests = pd.DataFrame(fit.anova(type=2)).rename_axis("Term")
    p_values, summary = tests["Pr(>F)"].iloc[:-1], fit.summary()
    sentences = term_sentences(fit, response_scale(fit.design), p_values, fit.confint())
    sections = [_estimates(fit, tests, sentences)]
    if fit.df_residual >= 2:
        sections += [_added_variable_plots(fit), shared.unusual_rows(fit)]
    return fit.description(_headlines(fit, summary), _findings(fit, summary, sentences), sections)


def _headlines(fit: LinearFit, summary: LinearSummary) -> list[Headline]:
    about = "variance" if fit.design.terms.intercept else "variation about zero"
    unit = "at weight 1" if fit.frame.weights is not None else "typical error"
    share = f"of {about}, training rows; adjusted {readable(summary.adj_r_squared)}"
    headlines = [
        Headline("R²", readable(summary.r_squared), f"share {share}"),
        Headline("Residual SE", readable(summary.sigma), f"{unit}, on {fit.df_residual:,} df"),
    ]
    if (f := summary.fstatistic) is not None and fit.df_residual:
        meaning = f"{f.numdf:,} and {f.dendf:,} df, {p_phrase(f.p_value)}"
        headlines.append(Headline("F", readable(f.value), meaning))
    return headlines


def _findings(fit: LinearFit, summary: LinearSummary, sentences: dict[str, Prose]) -> list[Prose]:
    if summary.fstatistic is None or not np.isfinite(summary.fstatistic.value):
        return [say("regression.lm.untestable", response=fit.design.response)]
    overall = say(
        "regression.lm.overall",
        response=fit.design.response,
        r_squared=summary.r_squared,
        p=summary.fstatistic.p_value,
        has_intercept=fit.design.terms.intercept,
        has_offset=fit.frame.offset is not None,
    )
    return [overall, *shared.leading_findings(fit, sentences)]


def _estimates(fit: LinearFit, tests: pd.DataFrame, sentences: dict[str, Prose]) -> Section:
    caption = say("regression.captions.term_tests", kind="An F", is_wald_only=False)
    curve = say("regression.captions.lm_curve", is_weighted=fit.frame.weights is not None)
    blocks = [
        shared.fitted_equation(fit, f"predicted {fit.design.response}", fit.coef()),
        shared.coefficient_table(fit, fit.confint()),
        *shared.sentence_blocks(sentences),
        *([] if _repeats_coefficients(fit) else [Tabular(tests, caption, ["Pr(>F)"])]),
        *shared.coefficient_panels(fit),
        *shared.prediction_panels(fit, curve, sentences),
    ]
    return Section("estimates", "Estimates", blocks, Part.ESTIMATES)


def _repeats_coefficients(fit: LinearFit) -> bool:
    """Whether a table of F tests would take pages to give the p-values of the t tests again."""
    terms = fit.design.terms
    is_plain = fit.design.width == len(terms.terms) + terms.intercept
    return is_plain and len(terms.terms) > shared.MANY_TERMS and max(map(len, terms.terms)) == 1


def _added_variable_plots(fit: LinearFit) -> Section:
    """What the checks do not show: how single rows pull on the clearest slopes."""
    design, statistics = fit.design, fit.coefficient_table().iloc[:, 2]
    slopes = statistics.filter([label for label in design.terms.labels if label in design.codings])
    slopes = slopes.dropna()
    clearest = slopes.abs().nlargest(_MOST_ADDED).index
    caption = say("regression.captions.added_variables", total=len(slopes), most=_MOST_ADDED)
    is_useful = len(design.predictors) > 1
    names = [name for name in slopes.index if name in clearest and is_useful]
    panels = Panels([replace(c, title="") for c in charts.added_variables(fit, names)], caption)
    return Section("added_variable_plots", "Added-variable plots", [panels], Part.CHECKS)
