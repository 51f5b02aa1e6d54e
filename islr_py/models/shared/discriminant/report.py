"""The report of a discriminant analysis."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from islr_py.inference.classical.result import HypothesisTest
from islr_py.models.shared.classifier_charts import prediction_sections, training_headline
from islr_py.models.shared.discriminant.fit import Discriminant
from islr_py.models.shared.discriminant.summary import DiscriminantSummary, mean_tests
from islr_py.numerics.distributions import chi_squared_upper
from islr_py.numerics.ranking import largest
from islr_py.results.document import Block, Description, Headline, Part, Prose, Section, Tabular
from islr_py.results.printing import axis_labels
from islr_py.results.readable import digits_apart, p_phrase, readable
from islr_py.results.wording import say

_MOST_COLUMNS = 30
_MOST_FINDINGS = 2
_UNUSUAL_ROWS = 6
_RARE = 0.001


def describe_discriminant(
    fit: Discriminant, own: Sequence[Block], own_headlines: Sequence[Headline] = ()
) -> Description:
    """The whole report. Its estimates end with the model's ``own`` blocks."""
    summary, headlines = fit.summary(), [training_headline(fit)]
    if test := summary.wilks:
        meaning = f"0 is full separation; {p_phrase(test.p_value)}"
        headlines.append(Headline("Wilks' Λ", readable(test.statistic), meaning))
    blocks = [*_tables(fit, summary), *own]
    if box := summary.equal_covariance:
        figures = {"statistic": box.statistic, "df": int(box.parameters["df"]), "p": box.p_value}
        blocks.append(say("discriminant.equal_covariance", **figures))
    estimates = Section("estimates", "Estimates", blocks, Part.ESTIMATES)
    sections = [estimates, _unusual_rows(fit), *prediction_sections(fit, list(_ranked(fit).index))]
    return fit.description([*headlines, *own_headlines], _findings(fit, test), sections)


def clearest(fit: Discriminant, table: pd.DataFrame) -> pd.DataFrame:
    """Of a table with a row for each column, the rows that a report has room for."""
    return table[table.index.isin(_ranked(fit).index[:_MOST_COLUMNS])].rename_axis("Predictor")


def _ranked(fit: Discriminant) -> pd.DataFrame:
    """The columns' tests, from the column that alone separates the classes best."""
    return mean_tests(fit.groups).sort_values("Wilks", kind="stable")


def _findings(fit: Discriminant, wilks: HypothesisTest | None) -> list[Prose]:
    if wilks and wilks.p_value >= 0.05:
        return [say("discriminant.chance", p=wilks.p_value)]
    findings: list[Prose] = []
    tests = _ranked(fit).head(_MOST_FINDINGS)
    for column, within in tests["Wilks"][tests["Pr(>F)"] < 0.05].items():
        means = fit.means[column].set_axis(axis_labels(fit.means.index))
        low = {"lowest": means.min(), "lowest_class": means.idxmin()}
        high = {"highest": means.max(), "highest_class": means.idxmax()}
        words = {
            "column": column,
            "is_first": not findings,
            "digits": digits_apart(means.min(), means.max()),
        }
        findings.append(say("discriminant.means", share=1 - within, **words, **low, **high))
    return findings


def _tables(fit: Discriminant, summary: DiscriminantSummary) -> list[Block]:
    labels = axis_labels(fit.means.index)
    counts = {"total": len(fit.groups.columns), "most": _MOST_COLUMNS}
    classes = pd.DataFrame(
        {"Rows": fit.groups.counts, "Prior": fit.shares}, pd.Index(labels, name="Class")
    )
    means = clearest(fit, fit.means.T.set_axis(labels, axis=1))
    tests = clearest(fit, pd.DataFrame(summary.predictors))
    return [
        Tabular(classes, say("discriminant.captions.classes", response=fit.design.response)),
        Tabular(means, say("discriminant.captions.means", **counts)),
        Tabular(tests, say("discriminant.captions.tests", **counts), p_values=["Pr(>F)"]),
    ]


def _unusual_rows(fit: Discriminant) -> Section:
    distances, rank = fit.mahalanobis().to_numpy(), fit._pooled.rank
    rows = largest(distances, _UNUSUAL_ROWS)
    labels, furthest = np.array(axis_labels(fit.means.index)), fit.frame.take(rows)
    table = pd.DataFrame(
        {
            "Observed": labels[fit._codes[rows]],
            "Predicted": labels[fit.predict_codes(furthest)],
            "Squared distance": distances[rows],
        },
        pd.Index(axis_labels(furthest.index), name="Row"),
    )
    n_rare = int((chi_squared_upper(distances, rank) < _RARE).sum())
    by_chance = len(distances) * _RARE
    text = say("discriminant.unusual_rows", n=n_rare, by_chance=by_chance)
    caption = say("discriminant.captions.unusual_rows")
    return Section(
        "unusual_rows", "Unusual rows", [text, Tabular(table, caption)], Part.UNUSUAL_ROWS
    )
