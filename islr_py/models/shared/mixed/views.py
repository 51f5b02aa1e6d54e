"""How a mixed model prints and plots."""

from islr_py.arguments import one_of
from islr_py.core.result import NamedCharts
from islr_py.errors import DataError
from islr_py.inference.group_plots import group_lines
from islr_py.inference.mixed_model import MixedModel
from islr_py.inference.predictor_grids import plottable_predictors
from islr_py.interface import Views
from islr_py.models.shared.mixed.group_effects import caterpillar_charts
from islr_py.models.shared.mixed.report import describe
from islr_py.models.shared.mixed.summary import fit_text
from islr_py.results.charts import Axis, Chart, Guide, Points, Trend


def residual_charts(fit: MixedModel) -> list[Chart]:
    """lme4's plot: Pearson residuals against fitted values, both with the groups' effects."""
    used = fit.prior_weights > 0
    points = fit.predict_mean(fit.frame)[used], fit.pearson_residuals()[used]
    layers = [Guide(), Points(*points), Trend(*points, robust=False, colour="accent")]
    axes, alt = (Axis("Fitted value"), Axis("Pearson residual")), "Residuals against fitted values."
    return [Chart("Residuals within the groups", *axes, layers, alt=alt)]


def group_charts(fit: MixedModel, level: float = 0.95) -> list[Chart]:
    """The groups' effects, with their intervals."""
    return caterpillar_charts(fit.components, level)


def line_charts(fit: MixedModel, variable: str | None = None) -> list[Chart]:
    """Each group's fitted line, along a predictor that varies within the groups."""
    names = plottable_predictors(fit.frame)
    if not (
        found := group_lines(fit, [one_of("variable", variable, names)] if variable else names)
    ):
        raise DataError(
            "The groups have no lines to draw: that needs a predictor that varies within them."
        )
    return list(found.charts)


_CHARTS: NamedCharts = {"residuals": residual_charts, "ranef": group_charts, "groups": line_charts}
VIEWS = Views(fit_text, charts=_CHARTS, report=describe)
