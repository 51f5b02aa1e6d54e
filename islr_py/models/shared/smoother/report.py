"""The report of a smoothing spline or loess fit."""

from typing import TYPE_CHECKING

import numpy as np

from islr_py.inference import effect_plots as effects
from islr_py.inference.predictor_grids import value_labels
from islr_py.models.shared.smoother.charts import are_continuous, fitted_smooth
from islr_py.models.shared.training_error import r_squared_headline
from islr_py.results.document import Headline, Name, Panels, Part, Prose, Section
from islr_py.results.readable import percent, readable

if TYPE_CHECKING:
    from islr_py.models.shared.smoother.fit import SmootherFit


def headlines(fit: "SmootherFit") -> list[Headline]:
    """The flexibility, and the fit to the training rows."""
    unit = "typical error" if fit.frame.weights is None else "at weight 1"
    linear_df = len(fit.design.terms.variables) + 1
    return [
        Headline("Degrees of freedom", readable(fit.df), f"a linear fit has {linear_df}"),
        r_squared_headline(fit.r_squared),
        Headline("Residual SE", readable(fit.sigma()), unit),
    ]


def findings(fit: "SmootherFit") -> list[Prose]:
    """How much the fit accounts for, and where it is lowest and highest."""
    if not np.isfinite(fit.r_squared):
        return []
    share = Prose(
        f"The fit accounts for {percent(fit.r_squared)} of the variance of ",
        Name(fit.design.response),
        " in the rows it was fitted to.",
    )
    return [share, *_extremes_sentences(fit)]


def estimates(fit: "SmootherFit") -> Section:
    """The fitted curve or surface."""
    return Section("estimates", "Estimates", [_fit_panels(fit)], Part.ESTIMATES)


def _fit_panels(fit: "SmootherFit") -> Panels:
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


def _extremes_sentences(fit: "SmootherFit") -> list[Prose]:
    """Where a single curve is lowest and highest, if it varies."""
    frame, names = fit.frame, fit.design.predictors
    fitted = fit.predict_mean(frame)
    if len(names) != 1 or not are_continuous(frame, names) or not fit.r_squared > 0:
        return []
    rows = np.array([fitted.argmin(), fitted.argmax()])
    places = value_labels(frame.sources[names[0]].take(rows))
    low, high = (readable(value) for value in fitted[rows])
    return [
        Prose(
            "The fitted ", Name(fit.design.response), f" is lowest, {low}, where ", Name(names[0]),
            f" is {places[0]}, and highest, {high}, where it is {places[1]}. This is an "
            "association, not a proof of cause.",
        )
    ]  # fmt: skip
