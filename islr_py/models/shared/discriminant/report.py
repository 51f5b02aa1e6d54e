"""The report of a discriminant analysis."""

import numpy as np
import pandas as pd

from islr_py.errors import count
from islr_py.models.shared.classifier_charts import prediction_sections, training_headline
from islr_py.models.shared.discriminant.fit import Discriminant
from islr_py.models.shared.discriminant.summary import DiscriminantSummary
from islr_py.numerics.distributions import chi_squared_upper
from islr_py.numerics.ranking import largest
from islr_py.results.document import Block, Headline, Name, Part, Prose, Section, Tabular
from islr_py.results.printing import axis_labels
from islr_py.results.readable import p_phrase, percent, readable

MOST_COLUMNS = 30
_MOST_FINDINGS = 2
_UNUSUAL_ROWS = 6
_RARE = 0.001


def clearest_first(fit: Discriminant) -> list[str]:
    """The columns, from that which alone separates the classes best."""
    return list(fit.tidy().sort_values("wilks", kind="stable")["term"])


def discriminant_overview(
    fit: Discriminant, summary: DiscriminantSummary
) -> tuple[list[Headline], list[Prose]]:
    """The first page's headlines and findings."""
    headlines, findings = [training_headline(fit)], []
    if test := summary.wilks:
        meaning = f"0 is full separation; {p_phrase(test.p_value)}"
        headlines.append(Headline("Wilks' Λ", readable(test.statistic), meaning))
        if test.p_value >= 0.05:
            chance = "Taken together, the class means differ by no more than chance could explain"
            return headlines, [Prose(f"{chance} ({p_phrase(test.p_value)}).")]
    clearest = fit.tidy().sort_values("wilks", kind="stable").head(_MOST_FINDINGS)
    labels = axis_labels(fit.means.index)
    for _, row in clearest[clearest["p.value"] < 0.05].iterrows():
        means = fit.groups.means[:, fit.frame.predictor_columns.index(row["term"])]
        sentence = Prose(
            "The mean of ",
            Name(row["term"]),
            f" runs from {readable(means.min())} in class ",
            Name(labels[means.argmin()]),
            f" to {readable(means.max())} in class ",
            Name(labels[means.argmax()]),
            f"; the classes account for {percent(1 - row['wilks'])} of its variance.",
        )
        findings.append(sentence)
    return headlines, findings


def discriminant_sections(
    fit: Discriminant, summary: DiscriminantSummary, own: list[Block]
) -> list[Section]:
    """The estimates, which end with the model's ``own`` blocks; unusual rows; predictions."""
    ranked, labels = clearest_first(fit), axis_labels(fit.means.index)
    shown = np.isin(fit.frame.predictor_columns, ranked[:MOST_COLUMNS])
    cut = "" if shown.all() else f" The {MOST_COLUMNS} clearest of {len(shown):,} are shown."
    classes = pd.DataFrame(
        {"Rows": fit.groups.counts, "Prior": fit.shares}, pd.Index(labels, name="Class")
    )
    means = fit.means.T[shown].set_axis(labels, axis=1).rename_axis("Predictor")
    tests = pd.DataFrame(summary.predictors)[shown].rename_axis("Predictor")
    reading = (
        "Each predictor alone. Wilks' lambda is the share of its variance that lies within the "
        "classes, so smaller separates better; F tests that its class means are equal. A VIF of 1 "
        "means no overlap with the other terms."
    )
    blocks = [
        Tabular(classes, Prose("The classes of ", Name(fit.design.response), ".")),
        Tabular(means, Prose(f"The mean in each class.{cut}")),
        Tabular(tests, Prose(reading + cut), p_values=["Pr(>F)"]),
        *own,
        *_covariance_sentence(summary),
    ]
    estimates = Section("estimates", "Estimates", blocks, Part.ESTIMATES)
    return [estimates, _unusual_rows(fit), *prediction_sections(fit, ranked)]


def _covariance_sentence(summary: DiscriminantSummary) -> list[Prose]:
    if (test := summary.equal_covariance) is None:
        return []
    sentence = (
        f"Box's M test that the classes share one covariance gives χ² = {readable(test.statistic)} "
        f"on {test.parameters['df']:,.0f} df, {p_phrase(test.p_value)}. LDA assumes that they do "
        "and QDA does not. The test also reacts to non-normal predictors, so choose between the "
        "two by cross-validated error."
    )
    return [Prose(sentence)]


def _unusual_rows(fit: Discriminant) -> Section:
    distances, rank = fit.mahalanobis().to_numpy(), fit.pooled.rank
    rows = largest(distances, _UNUSUAL_ROWS)
    labels, furthest = np.array(axis_labels(fit.means.index)), fit.frame.take(rows)
    table = pd.DataFrame(
        {
            "Class": labels[fit.groups.codes[rows]],
            "Predicted": labels[fit.predict_codes(furthest)],
            "Squared distance": distances[rows],
        },
        pd.Index(axis_labels(furthest.index), name="Row"),
    )
    n_rare = int((chi_squared_upper(distances, rank) < _RARE).sum())
    text = Prose(
        "The squared Mahalanobis distance measures how far a row lies from its class's mean. Here "
        f"it averages {readable(distances.mean(), 2)}, and {count(n_rare, 'row lies', 'rows lie')} "
        "beyond the 1-in-1,000 mark for normal predictors, where chance alone would give about "
        f"{readable(len(distances) * _RARE, 2)}. Check such rows for mistakes before removing any."
    )
    caption = Prose("The rows furthest from their class's mean, labelled by the data's index.")
    return Section(
        "unusual_rows", "Unusual rows", [text, Tabular(table, caption)], Part.UNUSUAL_ROWS
    )
