"""Decision regions of any classifier, along one predictor or in the plane of two."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pandas as pd

from islr_py.arguments import known_keywords, one_of
from islr_py.arrays import Floats, Ints
from islr_py.core.fit import Fit
from islr_py.data.vectors import Numeric
from islr_py.errors import DataError
from islr_py.formula.frame import ModelFrame
from islr_py.formula.values import UnseenLevelError
from islr_py.inference import predictor_grids as grids
from islr_py.inference.bayes_boundary import Truth, bayes_error_note, true_probabilities
from islr_py.results.charts import Axis, Chart, Contour, Guide, Histogram, Layer, Points, Regions
from islr_py.results.document import Name, Panels, Prose
from islr_py.results.tables import Table

_GRID_POINTS = 150
_LINE_POINTS, _HALVINGS = 2_000, 42
_BAYES = "Bayes boundary"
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
        across, up = (self.training.numbers(name) for name in self.names)
        return across.values, up.values

    def chart(
        self, title: str, layers: Sequence[Layer], legend_title: str | None = None, note: str = ""
    ) -> Chart:
        """These layers on the plane's axes."""
        columns = ((name, self.training.numbers(name)) for name in self.names)
        across, up = (Axis(name, dates=x.kind == "date", zone=x.zone) for name, x in columns)
        alt = f"{title} in {self.names[0]} and {self.names[1]}, with the training rows."
        return Chart(title, across, up, layers, alt=alt, legend_title=legend_title, note=note)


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
    across, up = (grids.grid_of(frame, name, points, evenly=True) for name in (first, second))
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


def bayes_edges(fit: Fit, plane: Plane, bayes: Truth) -> list[Layer]:
    """The curves on which the two likeliest classes are in truth equally likely."""
    if bayes is None:
        return []
    p = true_probabilities(fit, bayes, plane.rows)
    # Each class against those before it, where no later one wins, so that no edge is drawn twice.
    leads = [
        np.where(p.argmax(axis=1) <= k, p[:, k] - p[:, :k].max(axis=1), np.nan)
        for k in range(1, p.shape[1])
    ]
    return [
        Contour(
            plane.x,
            plane.y,
            plane.on_grid(lead),
            [0],
            "dashed",
            colour="accent",
            label=None if k else _BAYES,
        )
        for k, lead in enumerate(leads)
    ]


def boundary_charts(
    fit: Fit, variables: Sequence[str] | None = None, bayes: Truth = None
) -> list[Chart]:
    """The class predicted across two predictors or one, with the training rows."""
    if is_on_a_line(fit, variables):
        return [_line_chart(fit, variables, bayes)]
    plane = plane_of(fit.frame, variables)
    layers = [
        *class_regions(fit, plane),
        *class_points(fit, plane),
        *bayes_edges(fit, plane, bayes),
    ]
    return [
        plane.chart("Decision regions", layers, fit.design.response, bayes_error_note(fit, bayes))
    ]


def is_on_a_line(fit: Fit, variables: Sequence[str] | None) -> bool:
    """Whether one predictor is named, or there are not two to draw."""
    return not has_boundary(fit) if variables is None else np.size(variables) == 1


@known_keywords
def decision_boundary(fit: Fit, variable: str | None = None) -> pd.DataFrame:
    """The values of a predictor, within its range, at which the predicted class changes.

    Other predictors are held at their median or commonest level. The search looks at 2,000 even
    steps, so it can miss a region narrower than one of those.

    Examples
    --------
    >>> from islr_py import lda, load_data
    >>> decision_boundary(lda("default ~ balance", load_data("Default")))
       balance below above
    0 2008.584    No   Yes
    """
    name = _one_predictor(fit, variable)
    at, *sides = _changes(fit.frame, name, fit.predict_codes)
    below, above = map(fit.response.labelled, sides)
    places = grids.as_column(fit.frame.numbers(name).with_values(at))
    table = pd.DataFrame({0: places, 1: below, 2: above}).set_axis([name, "below", "above"], axis=1)
    return Table.of(table, "" if len(at) else f"One class is predicted across the range of {name}.")


def _one_predictor(fit: Fit, named: str | Sequence[str] | None) -> str:
    if not isinstance(fit, Fit) or not fit.response.class_labels:
        raise DataError("A decision boundary is for classifiers, such as a fit of lda().")
    if not (known := continuous_predictors(fit.frame)):
        raise DataError("A decision boundary needs a continuous predictor, but the model has none.")
    if named is None and len(known) > 1:
        raise DataError(f"Name one predictor, as in decision_boundary(fit, {known[0]!r}).")
    return known[0] if named is None else one_of("variables", str(np.ravel(named)[0]), known)


def _changes(
    frame: ModelFrame, name: str, classify: Callable[[ModelFrame], Ints]
) -> tuple[Floats, Ints, Ints]:
    """Where the class changes along a predictor, by bisection; and the classes on each side."""
    source = frame.numbers(name)

    def codes_at(x: Floats) -> Ints:
        rows, codes = grids.typical_frame(frame, {name: source.with_values(x)}), np.full(len(x), -1)
        codes[rows.positions] = classify(rows)
        return codes

    x = np.linspace(np.nanmin(source.values), np.nanmax(source.values), _LINE_POINTS)
    codes = codes_at(x)
    at = np.flatnonzero((codes[:-1] != codes[1:]) & (np.minimum(codes[:-1], codes[1:]) >= 0))
    low, high = x[at], x[at + 1]
    for _ in range(_HALVINGS if len(at) else 0):
        middle = (low + high) / 2
        is_below = codes_at(middle) == codes[at]
        low, high = np.where(is_below, middle, low), np.where(is_below, high, middle)
    return high, codes[at], codes[at + 1]


def _line_chart(fit: Fit, variables: Sequence[str] | None, bayes: Truth) -> Chart:
    """The book's Figure 4.4: a histogram of each class, cut at the boundaries."""
    name, frame = _one_predictor(fit, variables), fit.frame
    x, codes = frame.numbers(name), np.where(frame.weights_or_ones > 0, fit.observed(frame), -1)
    layers: list[Layer] = [
        Histogram(x.values[codes == k], density=True, label=label, colour=k)
        for k, label in enumerate(fit.response.class_labels)
    ]
    fitted = _changes(frame, name, fit.predict_codes)[0]
    layers += [
        Guide(at, dash="solid", colour="ink", label=None if k else "Boundary")
        for k, at in enumerate(fitted)
    ]
    if bayes is not None:
        true = _changes(frame, name, lambda rows: true_probabilities(fit, bayes, rows).argmax(1))[0]
        layers += [
            Guide(at, dash="dashed", colour="accent", label=None if k else _BAYES)
            for k, at in enumerate(true)
        ]
    title = "Decision boundary" if len(fitted) else "One class is predicted throughout"
    axes = Axis(name, dates=x.kind == "date", zone=x.zone), Axis("Density within the class")
    alt = f"A histogram of {name} in each class, with a line where the predicted class changes."
    return Chart(
        title,
        *axes,
        layers,
        alt=alt,
        legend_title=fit.design.response,
        note=bayes_error_note(fit, bayes),
    )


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
