"""What sets each cluster apart: in the data's own units, and on a plane."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints
from islr_py.errors import count
from islr_py.models.shared.unsupervised.observations import Observations
from islr_py.numerics.components import principal_axes
from islr_py.numerics.kmeans import cluster_means
from islr_py.numerics.ranking import largest
from islr_py.results.charts import Axis, Chart, Labels, Layer, Points
from islr_py.results.document import Block, Bullets, Panels, Prose, Tabular
from islr_py.results.printing import axis_labels, label_text
from islr_py.results.readable import digits_apart, percent
from islr_py.results.wording import say

_ON_THE_FIRST_PAGE = 4
_MOST_CLUSTERS, _MOST_VARIABLES, _TRAITS, _TYPICAL_ROWS = 30, 6, 2, 3
# In standard deviations from the overall mean.
_NOTABLE = 0.5
MOST_COLOURS = 8
MOST_GROUPS = 24
_MARKERS: tuple[Literal["dot", "triangle", "square"], ...] = ("dot", "triangle", "square")
_MOST_NUMBERED = 60


def size_range(codes: Ints) -> str:
    """The clusters' sizes, for a headline: "of 8 to 21 rows"."""
    sizes = np.bincount(codes)
    fewest = "" if sizes.min() == sizes.max() else f"{sizes.min():,} to "
    return f"of {fewest}{count(int(sizes.max()), 'row')}"


class Profiles:
    """Each cluster's means, beside those of all the rows. ``codes`` count from 0."""

    def __init__(self, observations: Observations, codes: Ints) -> None:
        self.observations, self.codes, self.sizes = observations, codes, np.bincount(codes)
        values = observations.values
        self.means = cluster_means(values, codes, len(self.sizes))
        self.overall = values.mean(axis=0)
        spreads = np.where(np.ptp(values, axis=0) > 0, values.std(axis=0, ddof=1), np.inf)
        self.departures = (self.means - self.overall) / spreads
        self.shown = np.sort(largest(self.sizes, _MOST_CLUSTERS))

    def findings(self) -> list[Prose]:
        """For the first few clusters, the variables in which each is most unusual."""
        return [self._sentence(cluster) for cluster in self.shown[:_ON_THE_FIRST_PAGE]]

    def blocks(self) -> list[Block]:
        """The tables, the plot, and the same sentences for the other clusters."""
        rest = [self._sentence(cluster) for cluster in self.shown[_ON_THE_FIRST_PAGE:]]
        caption = say("clusters.captions.scatter", n_variables=len(self.observations.columns))
        return [
            self._means_table(),
            *([Bullets(rest)] if rest else []),
            Panels(scatter(self.observations, self.codes), caption),
            self._typical_rows(),
        ]

    def _sentence(self, cluster: int) -> Prose:
        distances, n = np.abs(self.departures[cluster]), int(self.sizes[cluster])
        notable = [j for j in largest(distances, _TRAITS) if distances[j] >= _NOTABLE]
        traits = [self._trait(cluster, variable) for variable in notable]
        return say("clusters.profile", cluster=cluster + 1, n=n, traits=traits)

    def _trait(self, cluster: int, variable: int) -> Prose:
        """Both means, with enough digits to tell them apart."""
        own, overall = self.means[cluster, variable], self.overall[variable]
        digits = digits_apart(own, overall)
        name = label_text(self.observations.columns[variable])
        return say("clusters.trait", variable=name, mean=own, overall=overall, digits=digits)

    def _means_table(self) -> Tabular:
        names = self.observations.columns
        variables = np.sort(largest(self.sizes @ self.departures**2, _MOST_VARIABLES))
        means = np.vstack([self.means[self.shown], self.overall])[:, variables]
        index = pd.Index([*map(str, self.shown + 1), "All"], name="Cluster")
        table = pd.DataFrame(means, index, names[variables])
        sizes = np.append(self.sizes[self.shown], len(self.codes))
        table.insert(0, "Rows", sizes, allow_duplicates=True)
        columns = {"variables_shown": len(variables), "n_variables": len(names)}
        rows = {"clusters_shown": len(self.shown), "n_clusters": len(self.sizes)}
        caption = say("clusters.captions.means", **columns, **rows)
        return Tabular(table, caption)

    def _typical_rows(self) -> Tabular:
        matrix, index = self.observations.matrix, self.observations.index
        centres = self.observations.standardised(self.means)
        distances = np.square(matrix - centres[self.codes]).sum(axis=1)
        members = (np.flatnonzero(self.codes == cluster) for cluster in self.shown)
        nearest = (rows[largest(-distances[rows], _TYPICAL_ROWS)] for rows in members)
        texts = {"Typical rows": [", ".join(axis_labels(index[rows])) for rows in nearest]}
        table = pd.DataFrame(texts, pd.Index(self.shown + 1, name="Cluster"))
        return Tabular(table, say("clusters.captions.typical_rows"), names_rows=True)


def grouped_points(x: Floats, y: Floats, codes: Ints, names: Sequence[str]) -> list[Layer]:
    """A colour and marker for each group. With too many for a legend, they repeat."""
    styles = codes % MOST_GROUPS
    return [
        Points(
            x[styles == style],
            y[styles == style],
            _MARKERS[style // MOST_COLOURS],
            colour=style % MOST_COLOURS,
            label=names[style] if len(names) <= MOST_GROUPS else None,
        )
        for style in range(min(len(names), MOST_GROUPS))
    ]


def scatter(observations: Observations, codes: Ints) -> list[Chart]:
    """The clusters on the variables themselves, or past two, on two principal components."""
    k = int(codes.max()) + 1
    plane, x_axis, y_axis = _plane(observations, codes)
    numbers = [str(code + 1) for code in range(k)]
    layers = grouped_points(plane[:, 0], plane[:, 1], codes, numbers)
    if k <= _MOST_NUMBERED and len(observations.columns) > 1:
        x, y = cluster_means(plane, codes, k).T
        layers.append(Labels(x, y, numbers, boxed=True, colour="ink"))
    alt = f"The rows in {count(k, 'cluster')}, on {x_axis.label} and {y_axis.label}."
    return [Chart("Clusters", x_axis, y_axis, layers, alt=alt, legend_title="Cluster")]


def _plane(observations: Observations, codes: Ints) -> tuple[Floats, Axis, Axis]:
    names = observations.columns
    if len(names) == 1:
        plane = np.column_stack([observations.values, codes + 1])
        return plane, Axis(names[0]), Axis("Cluster", integers=True)
    if len(names) == 2:
        return observations.values, Axis(names[0]), Axis(names[1])
    matrix = observations.matrix
    centred = matrix - matrix.mean(axis=0)
    sizes, axes = principal_axes(centred)
    shares = sizes**2 / (np.square(sizes).sum() or 1)
    x_axis, y_axis = (Axis(f"PC{j + 1} ({percent(shares[j])} of variance)") for j in (0, 1))
    return centred @ axes[:, :2], x_axis, y_axis
