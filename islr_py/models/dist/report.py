"""Plots of distances, and the report on them."""

import numpy as np
import pandas as pd

from islr_py.arrays import Ints
from islr_py.core.result import NamedCharts
from islr_py.models.dist.distances import Distances
from islr_py.models.shared.unsupervised.result import description
from islr_py.numerics.linkage import agglomerate, leaf_order
from islr_py.numerics.random import RandomStream
from islr_py.results.charts import Axis, Chart, Histogram, Surface
from islr_py.results.code import Statement
from islr_py.results.document import Block, Description, Headline, Panels, RowLabels, Section, Tabular
from islr_py.results.printing import axis_labels, label_text
from islr_py.results.readable import readable
from islr_py.results.wording import say

_MOST_ROWS, _MOST_LABELS, _MOST_PAIRS = 500, 50, 1_000_000
_CLOSEST = 8
_SEED = 1


def heat_map(d: Distances) -> list[Chart]:
    """The square of distances, ordered by average linkage so that like rows stand together."""
    n = min(d.size, _MOST_ROWS)
    rows = np.sort(RandomStream(_SEED).sample(d.size, n))
    children, _ = agglomerate(d._among(rows)[np.triu_indices(n, 1)], n, "average")
    rows = rows[leaf_order(children)]
    labels, is_labelled = axis_labels(d.labels[rows]), n <= _MOST_LABELS
    across, down = Axis(hidden=True), Axis(hidden=True, reverse=True)
    if is_labelled:
        across, down = Axis.of_rows("", labels), Axis.of_rows("", labels, reverse=True)
    chart = Chart(
        "Distances" + (f" among {n} sampled rows" if n < d.size else ""),
        across,
        down,
        [Surface(np.arange(n), np.arange(n), d._among(rows), label="Distance")],
        alt=f"A heat map of the distances among {n} rows, with like rows together.",
        size=(6.8, 7.2 if is_labelled and n > _MOST_LABELS / 2 else 5.4),
    )
    return [chart]


def histogram(d: Distances) -> list[Chart]:
    """The distribution of the distances."""
    values = d.values
    if len(d) > _MOST_PAIRS:
        values = values[RandomStream(_SEED).sample(len(d), _MOST_PAIRS, replace=True)]
    pairs = Axis("Pairs" if len(values) == len(d) else "Sampled pairs")
    alt = f"A histogram of {len(values):,} distances."
    return [
        Chart("Distribution of distances", Axis("Distance"), pairs, [Histogram(values)], alt=alt)
    ]


def describe(d: Distances) -> Description:
    """The range of the distances, the closest pairs, and both plots."""
    values, settings = d.values, {"Distance": d.method or "as given"}
    closest, farthest = _closest(d), np.array([values.argmax()])
    headlines = [
        Headline("Smallest", readable(values[closest[0]]), "between the closest two rows"),
        Headline("Mean", readable(values.mean()), f"over {len(d):,} pairs"),
        Headline("Largest", readable(values[farthest[0]]), "between the farthest two rows"),
    ]
    first, second = (axis_labels(d.labels[rows]) for rows in d._pair(closest))
    table = pd.DataFrame({"Row": first, "Other row": second, "Distance": values[closest]})
    blocks: list[Block] = [
        Panels(heat_map(d), say("clusters.captions.heat_map")),
        Panels(histogram(d), say("clusters.captions.histogram")),
        Tabular(table, say("clusters.captions.closest_pairs"), show_index=False, names_rows=True),
    ]
    findings = []
    for which, places in {"closest": closest, "farthest": farthest}.items():
        one, other = (label_text(d.labels[rows[0]]) for rows in d._pair(places))
        pair = {"first": RowLabels(one, "one row"), "second": RowLabels(other, "another")}
        findings.append(say(f"clusters.dist.{which}", **pair))
    content = headlines, findings, [Section("distances", "The distances", blocks)]
    code = Statement(d.python_code, "d"), d.r_code
    return description(d, d.observations or d.size, settings, content, code)


def _closest(d: Distances) -> Ints:
    """The places of the smallest distances. A bound from the first few spares sorting them all."""
    bound = np.sort(d.values[:_MOST_PAIRS])[:_CLOSEST][-1]
    ties = np.flatnonzero(d.values[:_MOST_PAIRS] == bound)[:_CLOSEST]
    places = np.append(np.flatnonzero(d.values < bound), ties)
    return places[np.argsort(d.values[places], kind="stable")[:_CLOSEST]]




CHARTS: NamedCharts = {"heatmap": heat_map, "histogram": histogram}
