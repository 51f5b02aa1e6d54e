"""Decision regions of any classifier, in the plane of two predictors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from islr_py.arguments import one_of
from islr_py.arrays import Floats
from islr_py.core.fit import Fit
from islr_py.data.vectors import Numeric
from islr_py.errors import DataError
from islr_py.formula.frame import ModelFrame
from islr_py.formula.values import UnseenLevelError
from islr_py.inference import predictor_grids as grids
from islr_py.results.charts import Axis, Chart, Contour, Layer, Points, Regions
from islr_py.results.document import Name, Panels, Prose

_GRID_POINTS = 150
_Marker = Literal["dot", "triangle", "square", "diamond"]
_MARKERS: tuple[_Marker, ...] = get_args(_Marker)


@dataclass(frozen=True, eq=False)
class Plane:
    """A grid across two predictors. ``rows`` has its points, with other predictors typical."""

    names: tuple[str, str]
    x: Floats
    y: Floats
    rows: ModelFrame
    training: ModelFrame

    def on_grid(self, values: np.ndarray) -> Floats:
        """A value for each of ``rows``, with [i, j] at (x[j], y[i]); NaN where there is none."""
        grid = np.full(len(self.y) * len(self.x), np.nan)
        grid[self.rows.positions] = values
        return grid.reshape(len(self.y), len(self.x))

    def coordinates(self) -> tuple[Floats, Floats]:
        """Where the training rows lie."""
        across, up = (_numbers(self.training, name) for name in self.names)
        return across.values, up.values

    def chart(self, title: str, layers: Sequence[Layer], legend_title: str | None = None) -> Chart:
        """These layers on the plane's axes."""
        columns = ((name, _numbers(self.training, name)) for name in self.names)
        across, up = (Axis(name, dates=x.kind == "date", zone=x.zone) for name, x in columns)
        alt = f"{title} in {self.names[0]} and {self.names[1]}, with the training rows."
        return Chart(title, across, up, layers, alt=alt, legend_title=legend_title)


def continuous_predictors(frame: ModelFrame) -> list[str]:
    """The predictors that can be an axis of a plane."""
    return [x for x in grids.plottable_predictors(frame) if not grids.is_discrete(frame, x)]


def has_boundary(fit: Fit) -> bool:
    """Whether there are classes to tell apart, and two continuous predictors to draw them in."""
    return bool(fit.response.class_labels) and len(continuous_predictors(fit.frame)) > 1


def plane_of(
    frame: ModelFrame, variables: Sequence[str] | None = None, points: int = _GRID_POINTS
) -> Plane:
    """The plane of two named predictors; by default, the first two that are continuous."""
    known = continuous_predictors(frame)
    if len(known) < 2:
        raise DataError(
            f"A boundary plot needs two continuous predictors, but the model has {len(known)}."
        )
    names = known[:2] if variables is None else variables
    if not isinstance(names, list | tuple) or len(names) != 2 or names[0] == names[1]:
        raise DataError(f"variables= must name two predictors, such as {known[:2]!r}.")
    first, second = (one_of("variables", name, known) for name in names)
    across, up = grids.grid_of(frame, first, points), grids.grid_of(frame, second, points)
    assert isinstance(across, Numeric)
    assert isinstance(up, Numeric)
    i, j = np.divmod(np.arange(points * points), points)
    rows = grids.typical_frame(frame, {first: across.take(j), second: up.take(i)})
    return Plane((first, second), across.values, up.values, rows, frame)


def class_points(fit: Fit, plane: Plane) -> list[Layer]:
    """The training rows, with a colour and a shape for each class."""
    x, y = plane.coordinates()
    codes = np.where(fit.frame.weights_or_ones > 0, fit.observed(fit.frame), -1)
    return points_by_class(x, y, codes, fit.response.class_labels)


def points_by_class(x: Floats, y: Floats, codes: np.ndarray, labels: Sequence[str]) -> list[Layer]:
    """A scatter for each class."""
    return [
        Points(x[codes == k], y[codes == k], _MARKERS[k % len(_MARKERS)], label=label, colour=k)
        for k, label in enumerate(labels)
    ]


def class_regions(fit: Fit, plane: Plane) -> list[Layer]:
    """The plane tinted by predicted class, with a line round each region."""
    codes = plane.on_grid(fit.predict_codes(plane.rows))
    present = np.unique(codes[codes >= 0])
    edges = (Contour(plane.x, plane.y, codes == k, [0.5], colour="muted") for k in present[1:])
    return [Regions(plane.x, plane.y, codes), *edges]


def boundary_charts(fit: Fit, variables: Sequence[str] | None = None) -> list[Chart]:
    """The class predicted across two predictors, under the training rows."""
    if not fit.response.class_labels:
        raise DataError("A boundary plot is for classifiers, but this model predicts numbers.")
    plane = plane_of(fit.frame, variables)
    layers = [*class_regions(fit, plane), *class_points(fit, plane)]
    return [plane.chart("Decision regions", layers, fit.design.response)]


def boundary_panels(fit: Fit, variables: Sequence[str] | None = None) -> list[Panels]:
    """The decision regions as a report's figure; nothing without two continuous predictors."""
    if not has_boundary(fit):
        return []
    try:
        charts = boundary_charts(fit, variables)
    except UnseenLevelError:
        return []  # Typical values can form a cell of interaction(a, b) that no row has.
    caption = Prose(
        "The tint is the predicted class of ",
        Name(fit.design.response),
        "; the points are the training rows, by their true class.",
        " The other predictors are held at their median or commonest level, so a point on the "
        "wrong tint may still be classified correctly."
        if len(fit.design.predictors) > 2
        else "",
    )
    return [Panels(charts, caption)]


def _numbers(frame: ModelFrame, name: str) -> Numeric:
    source = frame.sources[name]
    assert isinstance(source, Numeric)
    return source
