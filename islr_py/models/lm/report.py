"""A linear model's report: its headline figures, equation and unusual rows."""

from dataclasses import replace

import numpy as np

from islr_py.inference import diagnostic_plots as charts
from islr_py.inference.long_factors import folded_columns
from islr_py.models.lm.fit import LinearFit
from islr_py.models.shared import regression_report as shared
from islr_py.results.document import Description, Headline, Panels, Part, Prose, Section
from islr_py.results.readable import readable
from islr_py.results.wording import say

_MOST_ADDED = 3


def describe(fit: LinearFit) -> Description:
    """All but the findings, which a report adds with their tables and plots."""
    summary, response, intercept = fit.summary(), fit.design.response, fit.design.terms.intercept
    about = "variance" if intercept else "variation about zero"
    unit = "at weight 1" if fit.frame.weights is not None else "typical error"
    share = f"of {about}, training rows; adjusted {readable(summary.adj_r_squared)}"
    headlines = [
        Headline("R²", readable(summary.r_squared), f"share {share}"),
        Headline("Residual SE", readable(summary.sigma), f"{unit}, on {fit.df_residual:,} df"),
    ]
    if (f := summary.fstatistic) is not None and fit.df_residual:
        meaning = f"{f.numdf:,} and {f.dendf:,} df"
        headlines.append(Headline("F", readable(f.value), meaning, f.p_value))
    if f is None or not np.isfinite(f.value):
        overall = say("regression.lm.untestable", response=response)
    else:
        terms = {"has_intercept": intercept, "has_offset": fit.frame.offset is not None}
        figures = {"response": response, "r_squared": summary.r_squared}
        overall = say("regression.lm.overall", **figures, **terms)
        overall = Prose(overall, *_within_levels(fit))
    equation = shared.fitted_equation(fit, f"predicted {response}", fit.coef())
    sections = [Section("estimates", "Estimates", [equation], Part.ESTIMATES)]
    if fit.df_residual >= 2:
        sections += [_added_variable_plots(fit), shared.unusual_rows(fit)]
    return fit.description(headlines, [overall], sections)


def _within_levels(fit: LinearFit) -> list[Prose | str]:
    """Many levels raise R² by themselves, so the other terms are judged on what they leave."""
    design = fit.design
    is_level = folded_columns(design) | (design.assign < 0)
    if not design.long_terms or is_level.all():
        return []
    gain, _ = fit.solution.gain(np.flatnonzero(is_level), np.flatnonzero(~is_level))
    share = gain / (gain + fit.deviance())
    return [" ", say("regression.folded.within", terms=design.long_terms, share=share)]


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
