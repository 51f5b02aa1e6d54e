"""One predictor's distribution within each class, as naive Bayes models it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.data.vectors import Factor, Numeric
from islr_py.errors import DataError
from islr_py.formula.frame import ModelFrame
from islr_py.models.shared.classifier_predictors import class_moments, squarable
from islr_py.numerics.ranking import largest
from islr_py.results.charts import Axis, Bars, Chart, Layer, Line, Rug
from islr_py.results.crosstab import CrossTable
from islr_py.results.printing import matrix_text

_MOST_BARS = 20


@dataclass(frozen=True)
class Floor:
    """A probability, density or standard deviation of ``eps`` or less becomes ``threshold``."""

    threshold: float
    eps: float

    def raised(self, values: Floats) -> Floats:
        """The values, with the small ones replaced."""
        return np.where(values <= self.eps, self.threshold, values)


@dataclass(frozen=True, eq=False)
class Normal:
    """A mean and a standard deviation for each class, of one column of a numeric variable."""

    name: str
    variable: str
    column: int
    means: Floats
    sds: Floats

    def log_densities(self, frame: ModelFrame, floor: Floor) -> Floats:
        """A row for each row and a column for each class."""
        values = self._values(frame)
        known, logs = ~np.isnan(values), np.zeros((len(values), len(self.means)))
        logs[known] = self._log_densities(squarable(values[known]), floor)
        return logs

    def table(self, classes: pd.Index) -> pd.DataFrame:
        """The mean and SD in each class."""
        columns = pd.Index(["mean", "sd"], name=self.name)
        return pd.DataFrame(np.column_stack([self.means, self.sds]), classes, columns)

    def text(self, classes: pd.Index) -> str:
        """The table as R prints it."""
        columns = pd.Index(["[,1]", "[,2]"], name=self.name)
        return matrix_text(self.table(classes).set_axis(columns, axis=1))

    def chart(self, frame: ModelFrame, labels: list[str], floor: Floor) -> Chart:
        """Each class's fitted density. A class without spread has none to draw."""
        values = self._values(frame)
        values = values[~np.isnan(values)]
        x = np.linspace(values.min(), values.max(), 200)
        densities = np.exp(self._log_densities(x, floor))
        layers: list[Layer] = [
            Line(x, densities[:, k], label=label, colour=k)
            for k, label in enumerate(labels)
            if self.sds[k] > 0
        ]
        layers.append(Rug(values, colour="muted"))
        alt = f"The normal density of {self.name} in each class."
        legend = frame.design.response
        return Chart(
            self.name, Axis(self.name), Axis("Density"), layers, alt=alt, legend_title=legend
        )

    def _values(self, frame: ModelFrame) -> Floats:
        vector = frame.variables[self.variable]
        assert isinstance(vector, Numeric)
        return vector.values if vector.values.ndim == 1 else vector.values[:, self.column]

    def _log_densities(self, x: Floats, floor: Floor) -> Floats:
        sds = floor.raised(self.sds)
        logs = -(((x[:, None] - self.means) / sds) ** 2) / 2 - np.log(sds * np.sqrt(2 * np.pi))
        # A density that only underflows is not zero, unless the class has no spread of its own.
        floored = (self.sds <= floor.eps) | (floor.eps > 0)
        if floored.any():
            logs[floored & (np.exp(logs) <= floor.eps)] = np.log(floor.threshold)
        return np.asarray(logs)


@dataclass(frozen=True, eq=False)
class Shares:
    """For each class, the probability of each level of a factor."""

    name: str
    levels: tuple[str, ...]
    shares: Floats

    def log_densities(self, frame: ModelFrame, floor: Floor) -> Floats:
        """A row for each row and a column for each class."""
        vector = frame.variables[self.name]
        assert isinstance(vector, Factor)
        logs = np.log(floor.raised(self.shares)).T[vector.codes]
        return np.where(vector.missing()[:, None], 0, logs)

    def table(self, classes: pd.Index) -> pd.DataFrame:
        """Each level's probability in each class."""
        return pd.DataFrame(self.shares, classes, pd.Index(self.levels, name=self.name), copy=True)

    def text(self, classes: pd.Index) -> str:
        """The table as R prints it."""
        return repr(CrossTable(self.table(classes)))

    def chart(self, frame: ModelFrame, labels: list[str], floor: Floor) -> Chart:
        """The probabilities of the commonest levels, with a bar for each class."""
        shown = np.sort(largest(self.shares.sum(axis=0), _MOST_BARS))
        width = 0.8 / len(labels)
        first = np.arange(len(shown)) - 0.4 + width / 2
        layers = [
            Bars(first + k * width, self.shares[k, shown], width=width, label=label, colour=k)
            for k, label in enumerate(labels)
        ]
        axis = Axis.of_levels(self.name, [self.levels[level] for level in shown])
        alt = f"The probability of each level of {self.name} in each class."
        legend = frame.design.response
        return Chart(self.name, axis, Axis("Probability"), layers, alt=alt, legend_title=legend)


Conditional = Normal | Shares


def fitted_conditionals(frame: ModelFrame, response: Factor, laplace: float) -> list[Conditional]:
    """A distribution for each factor, and for each column of each numeric variable."""
    fitted: list[Conditional] = []
    for (label,) in frame.design.terms.terms:
        known = np.flatnonzero(~frame.variables[label].missing())
        vector, classes = frame.variables[label].take(known), response.take(known)
        counts = classes.counts()[:, None]
        if not counts.all() and not (laplace and isinstance(vector, Factor)):
            raise DataError(
                f"{label} is missing in every row of class {classes.labels[counts.argmin()]!r}, so "
                "its distribution there is unknown. Remove it from the model."
            )
        if isinstance(vector, Factor):
            size = len(vector.levels)
            cells = np.bincount(classes.codes * size + vector.codes, minlength=len(counts) * size)
            shares = (cells.reshape(-1, size) + laplace) / (counts + laplace * size)
            fitted.append(Shares(label, vector.labels, shares))
        else:
            means, squares = class_moments(vector.values.reshape(len(vector), -1), classes)
            sds = np.sqrt(squares / np.maximum(counts - 1, 1))
            endings = frame.design.codings[label].endings  # type: ignore[union-attr]
            fitted += [
                Normal(label + ending, label, j, means[:, j], sds[:, j])
                for j, ending in enumerate(endings)
            ]
    return fitted
