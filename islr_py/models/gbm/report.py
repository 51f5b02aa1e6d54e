"""The plots and the report of a boosted model."""

from islr_py.core.result import NamedCharts
from islr_py.errors import count
from islr_py.models.gbm.fit import GbmFit
from islr_py.models.shared import ensemble_report as ensemble
from islr_py.results.charts import Axis, Chart, Guide
from islr_py.results.document import Description, Headline, Panels, Section
from islr_py.results.readable import readable
from islr_py.results.wording import say


def describe(fit: GbmFit) -> Description:
    """The variables that matter, and the course of the fitting."""
    settings, held_out = fit._trees.settings, fit.held_out()
    if held_out is None:
        where, predicted = "on the training rows", fit._predicted(fit.frame)
        curve = say("ensembles.captions.training_error", is_tuned=bool(fit.procedure))
    else:
        where, predicted = "in cross-validation", held_out[1]
        curve = say("ensembles.captions.validated_error")
    headlines = ensemble.r_squared_headlines(fit, where, predicted, fit.frame.weights_or_ones)
    choice = f"the best of {fit.n_trees:,} by cross-validation" if held_out else "all are used"
    splits = Headline("Splits", f"{settings.interaction_depth:,}", "in each tree")
    figure = Panels(_error_charts(fit), curve)
    course = Section("number_of_trees", "How many trees?", [figure])
    headlines += [Headline("Trees", f"{fit._n_used:,}", choice), splits]
    tree = f"{count(settings.interaction_depth, 'split')}, shrunk by {readable(settings.shrinkage)}"
    facts = {"Loss": fit.distribution, "Each tree": tree}
    return ensemble.description(fit, headlines, say("ensembles.captions.influence"), course, facts)


def _error_charts(fit: GbmFit) -> list[Chart]:
    errors = {"Training": fit.train_error, "Cross-validated": fit.cv_error}
    layers = ensemble.curve_lines({k: v.to_numpy() for k, v in errors.items() if v is not None})
    if fit.best_n_trees is not None:
        layers.append(Guide(x=fit.best_n_trees))
    title = "Training error" if fit.best_n_trees is None else "Error as trees are added"
    loss = Axis("Mean squared error" if fit.classes is None else "Mean deviance")
    alt = f"{loss.label} against the number of trees."
    return [Chart(title, Axis("Trees", integers=True), loss, layers, alt=alt)]


CHARTS: NamedCharts = {
    "importance": ensemble.CHARTS["importance"],
    "error": _error_charts,
    **ensemble.CHARTS,
}
