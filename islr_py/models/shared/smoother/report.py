"""The report of a smoothing spline or loess fit."""

from collections.abc import Mapping

import numpy as np

from islr_py.inference import effect_plots as effects
from islr_py.inference.predictor_grids import value_labels
from islr_py.models.shared.smoother.charts import are_continuous, fitted_smooth
from islr_py.models.shared.smoother.fit import SmootherFit
from islr_py.models.shared.training_error import r_squared_headline
from islr_py.results.document import Description, Headline, Panels, Part, Prose, Section
from islr_py.results.readable import readable
from islr_py.results.wording import say


def smoother_description(
    fit: SmootherFit, method: Prose, settings: Mapping[str, str], *particulars: Section
) -> Description:
    """The report, given a sentence on how the smoothness was set."""
    sections = [Section("estimates", "Estimates", [_fit_panels(fit)], Part.ESTIMATES), *particulars]
    return fit.description(_headlines(fit), [*_findings(fit), method], sections, settings)


def _headlines(fit: SmootherFit) -> list[Headline]:
    """The flexibility, and the fit to the training rows."""
    unit = "typical error" if fit.frame.weights is None else "at weight 1"
    linear_df = len(fit.design.terms.variables) + 1
    return [
        Headline("Degrees of freedom", readable(fit.df), f"a linear fit has {linear_df}"),
        r_squared_headline(fit.r_squared),
        Headline("Residual SE", readable(fit.sigma()), unit),
    ]


def _findings(fit: SmootherFit) -> list[Prose]:
    """How much the fit accounts for, and where it is lowest and highest."""
    frame, names, response = fit.frame, fit.design.predictors, fit.design.response
    if not np.isfinite(r_squared := fit.r_squared):
        return []
    overall = say("smoothers.overall", r_squared=r_squared, response=response)
    if len(names) != 1 or not are_continuous(frame, names) or r_squared <= 0:
        return [overall]
    fitted = fit.predict_mean(frame)
    rows = np.array([fitted.argmin(), fitted.argmax()])
    lowest, highest = value_labels(frame.sources[names[0]].take(rows))
    figures = {"low": fitted.min(), "high": fitted.max(), "lowest": lowest, "highest": highest}
    return [overall, say("smoothers.extremes", response=response, column=names[0], **figures)]


def _fit_panels(fit: SmootherFit) -> Panels:
    """The fit as a report's figure."""
    names, drawn = fit.design.predictors, fitted_smooth(fit)
    band = "The band is a 95% confidence interval for the mean at each value."
    if len(names) == 1:
        return Panels(drawn, Prose(f"The fitted curve. {band}"))
    slices = f"The fit along each predictor, with the others at their median. {band}"
    if len(drawn) > 1:
        return Panels(drawn, Prose(slices))
    surface = "The fitted surface, left blank far from the rows, which are dots."
    return Panels([*drawn, *effects.effect_charts(fit)], Prose(f"{surface} {slices}"))
