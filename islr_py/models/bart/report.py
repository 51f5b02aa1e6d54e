"""The plots and the report of a BART model."""

from islr_py.core.result import NamedCharts
from islr_py.models.bart.fit import BartFit
from islr_py.models.shared import ensemble_report as ensemble
from islr_py.results.charts import Axis, Chart, Guide
from islr_py.results.document import Description, Headline, Panels, Section
from islr_py.results.readable import readable
from islr_py.results.wording import say


def describe(fit: BartFit) -> Description:
    """The variables that matter, and the course of the fitting."""
    predicted, weights = fit._predicted(fit.frame), fit.frame.weights_or_ones
    headlines = ensemble.r_squared_headlines(fit, "on the training rows", predicted, weights)
    if fit.classes is None:
        headlines.append(Headline("σ", readable(fit.sigma()), "posterior mean error SD"))
    draws = Headline("Draws", f"{fit.ndpost:,}", "kept from the posterior")
    measure = say("ensembles.captions.shuffled_predictions")
    figure = Panels(_trace_charts(fit), say("ensembles.captions.trace"))
    course = Section("trace", "Has the sampler settled?", [figure])
    headlines += [Headline("Trees", f"{fit.ntree:,}", "summed in each draw"), draws]
    return ensemble.description(fit, headlines, measure, course)


def _trace_charts(fit: BartFit) -> list[Chart]:
    label = "σ" if fit.classes is None else "Mean deviance"
    layers = [
        *ensemble.curve_lines({label: fit.trace.to_numpy()}),
        Guide(x=fit._chain.schedule.nskip),
    ]
    alt = f"{label} after each sweep of the sampler."
    return [Chart("Trace", Axis("Sweep", integers=True), Axis(label), layers, alt=alt)]


CHARTS: NamedCharts = {"trace": _trace_charts, **ensemble.CHARTS}
