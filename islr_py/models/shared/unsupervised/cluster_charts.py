"""Rows on a plane, coloured by group."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.errors import count
from islr_py.models.shared.unsupervised.observations import Observations
from islr_py.numerics.components import principal_axes
from islr_py.numerics.kmeans import cluster_means
from islr_py.results.charts import Axis, Chart, Labels, Layer, Points
from islr_py.results.readable import percent

MOST_COLOURS = 8
MOST_GROUPS = 24
_MARKERS: tuple[Literal["dot", "triangle", "square"], ...] = ("dot", "triangle", "square")
_MOST_NUMBERED = 60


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
        layers.append(Labels(x, y, numbers, "centre", boxed=True, colour="ink"))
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
