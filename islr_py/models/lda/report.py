"""The plots and report of a linear discriminant analysis."""

from functools import partial

from islr_py.core.result import ChartMakers
from islr_py.inference.boundary_plots import points_by_class
from islr_py.models.lda.fit import LdaFit
from islr_py.models.shared.classifier_charts import prediction_makers
from islr_py.models.shared.discriminant.report import clearest, describe_discriminant
from islr_py.results.charts import Axis, Chart, Histogram
from islr_py.results.document import Block, Description, Headline, Panels, Tabular
from islr_py.results.printing import axis_labels
from islr_py.results.readable import percent
from islr_py.results.wording import say


def describe(fit: LdaFit) -> Description:
    """The report, with the discriminants' coefficients and scores."""
    shown, trace = clearest(fit, fit.scaling), fit.proportion_of_trace
    coefficients = say("discriminant.captions.coefficients", is_cut=len(shown) < len(fit.scaling))
    scores = say("discriminant.captions.scores")
    blocks: list[Block] = [Tabular(shown, coefficients), Panels(_score_charts(fit), scores)]
    first = Headline("First discriminant", percent(trace.iloc[0]), "of between-class variance")
    return describe_discriminant(fit, blocks, [first] if len(trace) > 1 else [])


def chart_makers(fit: LdaFit) -> ChartMakers:
    """What ``which=`` may name."""
    return {"scores": partial(_score_charts, fit), **prediction_makers(fit)}


def _score_charts(fit: LdaFit) -> list[Chart]:
    scores, codes = fit.predict(type="scores").to_numpy(), fit._codes
    labels, legend = axis_labels(fit.means.index), fit.design.response
    if scores.shape[1] == 1:
        across, up, alt = Axis("LD1"), Axis("Density"), "A histogram of each class's scores."
        layers = [
            Histogram(scores[codes == k, 0], density=True, label=label, colour=k)
            for k, label in enumerate(labels)
        ]
        return [Chart("Discriminant scores", across, up, layers, alt=alt, legend_title=legend)]
    shares = fit.proportion_of_trace.head(2).items()
    across, up = (Axis(f"{name} ({percent(share)} of the trace)") for name, share in shares)
    points = points_by_class(scores[:, 0], scores[:, 1], codes, labels)
    alt = "The training rows on the first two discriminants, by class."
    return [Chart("Discriminant scores", across, up, points, alt=alt, legend_title=legend)]
