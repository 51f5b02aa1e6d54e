"""One predictor's distribution within each class, as naive Bayes models it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.data.vectors import Factor, Numeric
from islr_py.errors import DataError
from islr_py.formula.frame import ModelFrame
from islr_py.models.shared.priors import class_moments, squarable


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
    floor: Floor

    def log_densities(self, frame: ModelFrame) -> Floats:
        """A row for each row and a column for each class."""
        values = self.values_in(frame)
        known, logs = ~np.isnan(values), np.zeros((len(values), len(self.means)))
        logs[known] = self.log_densities_at(squarable(values[known]))
        return logs

    def table(self, classes: pd.Index) -> pd.DataFrame:
        """The mean and SD in each class."""
        columns = pd.Index(["mean", "sd"], name=self.name)
        return pd.DataFrame(np.column_stack([self.means, self.sds]), classes, columns)

    def values_in(self, frame: ModelFrame) -> Floats:
        """This column in each row."""
        vector = frame.variables[self.variable]
        assert isinstance(vector, Numeric)
        return vector.values if vector.values.ndim == 1 else vector.values[:, self.column]

    def log_densities_at(self, x: Floats) -> Floats:
        """The same, for some values of the column."""
        sds = self.floor.raised(self.sds)
        logs = -(((x[:, None] - self.means) / sds) ** 2) / 2 - np.log(sds * np.sqrt(2 * np.pi))
        # A density that only underflows is not zero, unless the class has no spread of its own.
        floored = (self.sds <= self.floor.eps) | (self.floor.eps > 0)
        if floored.any():
            logs[floored & (np.exp(logs) <= self.floor.eps)] = np.log(self.floor.threshold)
        return np.asarray(logs)


@dataclass(frozen=True, eq=False)
class Shares:
    """For each class, the probability of each level of a factor."""

    name: str
    levels: tuple[str, ...]
    shares: Floats
    floor: Floor

    def log_densities(self, frame: ModelFrame) -> Floats:
        """A row for each row and a column for each class."""
        vector = frame.variables[self.name]
        assert isinstance(vector, Factor)
        logs = np.log(self.floor.raised(self.shares)).T[vector.codes]
        return np.where(vector.missing()[:, None], 0, logs)

    def table(self, classes: pd.Index) -> pd.DataFrame:
        """Each level's probability in each class."""
        return pd.DataFrame(self.shares, classes, pd.Index(self.levels, name=self.name), copy=True)


Conditional = Normal | Shares


def fitted_conditionals(
    frame: ModelFrame, response: Factor, laplace: float, floor: Floor
) -> list[Conditional]:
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
            fitted.append(Shares(label, vector.labels, shares, floor))
        else:
            means, squares = class_moments(vector.values.reshape(len(vector), -1), classes)
            sds = np.sqrt(squares / np.maximum(counts - 1, 1))
            endings = frame.design.codings[label].endings  # type: ignore[union-attr]
            fitted += [
                Normal(label + ending, label, j, means[:, j], sds[:, j], floor)
                for j, ending in enumerate(endings)
            ]
    return fitted
