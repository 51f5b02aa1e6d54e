"""What ``variables=`` asks for: the values to give a predictor, and which of them to compare."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import TypeAliasType

from islr_py.arguments import as_list, number, one_of
from islr_py.arrays import Floats
from islr_py.data.vectors import Factor, Numeric, Vector, is_date, level_label
from islr_py.errors import DataError, did_you_mean, listing
from islr_py.formula.evaluate import unusable
from islr_py.formula.frame import ModelFrame
from islr_py.formula.replay import conformed_column
from islr_py.formula.values import as_factor
from islr_py.inference import predictor_grids as grids
from islr_py.inference.effects.averaged_rows import MOST_ESTIMATES, MOST_SETTINGS

Variables = TypeAliasType("Variables", str | Sequence[str] | Mapping[str, Any] | None)

# Each gives the pairs (from, to) among k levels.
_PAIRS: dict[str, Callable[[int], Iterable[tuple[int, int]]]] = {
    "reference": lambda k: ((0, j) for j in range(1, k)),
    "sequential": lambda k: itertools.pairwise(range(k)),
    "pairwise": lambda k: itertools.combinations(range(k), 2),
}
# Each gives two values of a column, and their labels.
_SPANS: dict[str, tuple[Callable[[Floats], Any], list[str]]] = {
    "sd": (lambda x: _about_mean(x, [-0.5, 0.5]), ["x - sd/2", "x + sd/2"]),
    "2sd": (lambda x: _about_mean(x, [-1, 1]), ["x - sd", "x + sd"]),
    "iqr": (lambda x: np.quantile(x, [0.25, 0.75]), ["Q1", "Q3"]),
    "minmax": (lambda x: [x.min(), x.max()], ["Min", "Max"]),
}
_SUMMARIES: dict[str, Callable[[Floats], Any]] = {
    "fivenum": lambda x: _five_numbers(np.sort(x)),
    "threenum": lambda x: _about_mean(x, [-1, 0, 1]),
    "quartile": lambda x: np.quantile(x, [0.25, 0.5, 0.75]),
    "minmax": _SPANS["minmax"][0],
}


@dataclass(frozen=True, eq=False)
class Change:
    """A predictor moves between ``pairs`` of ``values``; or, without them, up by a ``step``."""

    name: str
    values: Vector | None = None
    labels: Sequence[str] = ()
    pairs: Sequence[tuple[int, int]] = ((0, 1),)
    step: float = 1.0

    def settings(self, rows: ModelFrame) -> list[Vector]:
        """What the column becomes in these rows, for each position that ``pairs`` refers to."""
        if self.values is not None:
            return [self.values.take(np.array([j])) for j in range(len(self.values))]
        source = rows.numbers(self.name)
        return [source, source.with_values(source.values + self.step)]

    def contrast(self, low: int, high: int, mean: str | None, is_log: bool) -> str:
        """R's label for a difference, or for a ratio of this kind of ``mean``, or its log."""
        if self.values is None:
            step = f"+{level_label(self.step)}"
            return f"{mean}({step})" if mean else step
        first, second = self.labels[high], self.labels[low]
        if mean:
            quotient = f"{mean}({first}) / {mean}({second})"
            return f"ln({quotient})" if is_log else quotient
        is_sum = any(self.labels is _SPANS[name][1] for name in ("sd", "2sd"))
        return f"({first}) - ({second})" if is_sum else f"{first} - {second}"

    def ends(self, low: int, high: int) -> dict[str, Any]:
        """The same for a sentence: the ``step``, or the values ``low`` and ``high``."""
        if self.values is None:
            return {"step": self.step}
        first, second = grids.value_labels(self.values.take(np.array([low, high])))
        return {"low": first, "high": second}


def asked_variables(
    frame: ModelFrame, variables: Variables, argument: str = "variables"
) -> dict[str, Any]:
    """Each variable named, and what was said of it or None. By default all, as R lists them."""
    design = frame.design
    known = list(
        dict.fromkeys([*grids.plottable_predictors(frame), *design.sources_of(*design.offsets)])
    )
    if variables is None:
        in_formula = {*design.predictors, *design.sources_of(*design.terms.offsets)}
        variables = [name for name in known if name in in_formula]
    if not known:
        raise DataError("The model has no predictor to vary.")
    if not (names := as_list(variables)):
        raise DataError(f"{argument}= must name at least one of {listing(known)}.")
    for name in names:
        one_of(argument, name, known)
    return dict(variables) if isinstance(variables, Mapping) else dict.fromkeys(names)


def has_levels(frame: ModelFrame, name: str) -> bool:
    """Whether a column is compared level by level: a factor, numbers used as one, or 0 and 1."""
    if _is_factor(frame, name):
        return True
    return grids.is_discrete(frame, name) and {*np.unique(_present(frame.numbers(name)))} == {0, 1}


def values_of(frame: ModelFrame, name: str, asked: Any = None) -> Vector:
    """The values given for a column, or that summary of it; by default, levels or five numbers."""
    source = frame.sources[name]
    if asked is None and has_levels(frame, name):
        return grids.observed_levels(source)
    if isinstance(source, Numeric) and not _is_factor(frame, name):
        names_a_day = is_date(source) and isinstance(asked, str) and asked not in _SUMMARIES
        if asked is None or (isinstance(asked, str) and not names_a_day):
            summary = _SUMMARIES[one_of(name, asked or "fivenum", _SUMMARIES)]
            return source.with_values(np.unique(summary(_present(source))))
    listed = asked if pd.api.types.is_list_like(asked) else [asked]
    given = list(itertools.islice(listed, MOST_SETTINGS + 1))
    if len(given) > MOST_SETTINGS:
        raise DataError(f"The grid of {name} is too large: the limit is {MOST_SETTINGS:,} values.")
    if _is_factor(frame, name):
        levels = grids.observed_levels(source)
        known = {label: j for j, label in enumerate(_labels(levels))}
        is_labelled = all(isinstance(value, str) for value in given) and not is_date(source)
        labels = given if is_labelled else _labels(_given(frame, name, given))
        if unknown := [label for label in labels if label not in known]:
            raise DataError(
                f"{name} has no level {listing(unknown)} in the rows that the model was fitted to. "
                f"It has {listing(known, 10)}.{did_you_mean(unknown[0], known)}"
            )
        if labels:
            return levels.take(np.array([known[label] for label in labels]))
    return _given(frame, name, given)


def change_of(frame: ModelFrame, name: str, asked: Any = None) -> Change:
    """The comparisons that ``variables={name: asked}`` means."""
    source, by_level = frame.sources[name], has_levels(frame, name)
    if pd.api.types.is_list_like(asked):
        values = values_of(frame, name, asked)
        if len(values) != 2 or len(set(_labels(values))) != 2:
            raise DataError(f"Give two different values of {name} to compare, not {asked!r:.60}.")
        if isinstance(values, Numeric) and (not by_level or values.kind == "logical"):
            values = values.with_values(np.sort(values.values))
        return Change(name, values, _labels(values))
    if _is_factor(frame, name) or (by_level and (asked is None or isinstance(asked, str))):
        kinds = [*_PAIRS, *(f"rev{kind}" for kind in _PAIRS)]
        kind = one_of(name, "reference" if asked is None else asked, kinds)
        levels = grids.observed_levels(source)
        if len(levels) < 2:
            raise DataError(f"{name} has only one value, so there is nothing to compare.")
        if kind.endswith("pairwise") and (size := math.comb(len(levels), 2)) > MOST_ESTIMATES:
            raise DataError(
                f"{name} has {size:,} pairs of levels; the limit is {MOST_ESTIMATES:,}."
            )
        pairs = _PAIRS[kind.removeprefix("rev")](len(levels))
        turned = [(j, i) if kind.startswith("rev") else (i, j) for i, j in pairs]
        return Change(name, levels, _labels(levels), turned)
    assert isinstance(source, Numeric)
    if isinstance(asked, str):
        span, labels = _SPANS[one_of(name, asked, _SPANS)]
        return Change(name, source.with_values(np.array(span(_present(source)))), labels)
    return Change(name, step=1.0 if asked is None else number(name, asked))


def _is_factor(frame: ModelFrame, name: str) -> bool:
    """Whether the model knows only the values that it has seen."""
    source = frame.sources[name]
    if isinstance(source, Factor) or source.kind == "logical":
        return True
    return bool(grids.factor_codings(frame.design, name)) and grids.is_discrete(frame, name)


def _given(frame: ModelFrame, name: str, given: list[Any]) -> Vector:
    values = conformed_column(pd.Series(given), frame.design.sources[name], name)
    if not len(values) or unusable(values).any():
        raise DataError(f"Give {name} one or more values, none of them missing or infinite.")
    return values


def _labels(values: Vector) -> list[str]:
    factor = as_factor(values)
    return [factor.labels[code] for code in factor.codes]


def _present(source: Numeric) -> Floats:
    return source.values[np.isfinite(source.values)]


def _about_mean(x: Floats, multiples: Sequence[float]) -> Floats:
    return np.asarray(x.mean() + x.std(ddof=1) * np.array(multiples))


def _five_numbers(ordered: Floats) -> list[Any]:
    """Tukey's: the extremes, the median, and the medians of the two halves."""
    half = (len(ordered) + 1) // 2
    return [ordered[0], *map(np.median, (ordered[:half], ordered, ordered[-half:])), ordered[-1]]
