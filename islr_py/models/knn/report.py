"""The report and lesson of K-nearest neighbours."""

from islr_py.assess.teaching.arithmetic import Lessons, Number, lesson, line
from islr_py.models.knn.fit import KnnFit
from islr_py.models.knn.summary import distance_table
from islr_py.models.shared.classifier_charts import prediction_sections
from islr_py.results.document import Description, Headline, Part, Section, Tabular
from islr_py.results.wording import say

_MOST_COLUMNS = 20


def describe(fit: KnnFit) -> Description:
    """The rule, how distance is measured, and the predictions."""
    table, scaled = distance_table(fit).rename_axis("Column"), fit._metric.scaled
    table = table.sort_values("Share of distance", ascending=False)
    units = "scaled to unit variance" if scaled else "in their own units"
    headlines = [
        Headline("k", f"{fit.k:,}", "neighbours, and any that tie"),
        Headline("Training rows", f"{fit.nobs():,}", "from which neighbours come"),
        Headline("Columns", f"{len(table):,}", units),
    ]
    response, votes = fit.design.response, bool(fit.classes)
    rule = say("knn.rule", response=response, votes=votes, k=fit.k, scaled=scaled)
    caption = say("knn.captions.distance", total=len(table), most=_MOST_COLUMNS)
    shown = Tabular(table.head(_MOST_COLUMNS), caption)
    distance = Section("distance", "How distance is measured", [shown], Part.ESTIMATES)
    sections = [distance, *prediction_sections(fit, list(table.index))]
    return fit.description(headlines, [rule, say("knn.own_neighbour")], sections)


def neighbourhoods_lesson(fit: KnnFit) -> Lessons:
    n = fit.nobs()
    lines = [line("effective parameters", Number(n) / fit.k, n / fit.k)]
    return lesson("flexibility", "knn_flexibility", "effective parameters = n / k", lines, k=fit.k)
