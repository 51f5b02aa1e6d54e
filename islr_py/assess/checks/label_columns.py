"""Columns of the data that label rows, whether or not they are in the model.

Residuals also agree within the levels of a predictor that was left out, which breaks no assumption.
So a column names groups only if it looks like a label: it has many levels, or an identifier's name,
or the equal groups of a planned experiment.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints
from islr_py.assess.checks.working_regression import Regression
from islr_py.core.fit import Fit
from islr_py.data.columns import is_matrix
from islr_py.inference.capabilities import has_least_squares
from islr_py.inference.long_factors import LongFactor, long_factors, long_sources, main_factors
from islr_py.results.printing import label_text

_UNITS = frozenset(
    """
    id subject subj patient person participant individual child pupil student worker rater animal
    school classroom firm company site plot block batch family household cluster litter herd
    hospital clinic centre center store shop village county district country state team plant tree
    dog rat mouse chick cow pig replicate
    """.split()  # noqa: SIM905
)
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_FEWEST_GROUPS = 4
# With fewer groups, clustered errors are far too small.
FEWEST_CLUSTERS = 10
_LARGEST_UNNAMED = 100
_LONGEST_RATING = 11
_GLANCE = 2_000

_FEWEST_MARKED, _MOST_LEVELS, _NEARLY_ALL = 4, 6, 0.8


@dataclass(frozen=True, eq=False)
class LabelColumn:
    """A column's group ``codes`` in the model's rows.

    Unless it ``is_label``, it may be a treatment. ``numbers`` are its values, if they may be
    measurements.
    """

    name: str
    codes: Ints
    labels: Sequence[str]
    is_label: bool
    numbers: Floats | None


def groupings(fit: Fit, model: Regression) -> Iterator[LabelColumn]:
    """The columns that may name groups of the model's rows."""
    design, weights = fit.design, fit.inputs.weights
    positions = fit.frame.positions[model.rows]
    outcome = {*design.sources, *[weights] * isinstance(weights, str)} - {*design.predictors}
    fitted = long_sources(design) if model.levels is not None else []
    for name, column in fit.inputs.data.items():
        if not isinstance(name, str) or name in outcome or name in fitted:
            continue
        is_unit = _names_a_unit(name)
        is_measured = column.dtype.kind in "iuf" and (
            (name in design.predictors and not is_unit)
            or (column.iloc[:_GLANCE].astype(float) % 1).any()
        )
        found = None if is_measured else _grouping(name, column.take(positions), is_unit)
        if found and (is_unit or not _cuts_the_response(model.y, found.codes)):
            yield found


def unit_factors(fit: Fit) -> list[LongFactor]:
    """The factors within whose levels a regression compares its rows, from the longest down.

    They are the long ones; or else a shorter one that is named as a unit, as 48 states are.
    """
    design = fit.design
    if not has_least_squares(fit):
        return []
    if design.long_terms or fit.has_curves or fit.holds_part_of_rows or not design.predictors[1:]:
        return long_factors(design)
    return [factor for factor in main_factors(fit.frame) if _names_a_unit(factor.source or "")][:1]


def unit_sources(fit: Fit) -> list[str]:
    """The columns of the data that are those factors."""
    return [factor.source for factor in unit_factors(fit) if factor.source]


def _names_a_unit(name: str) -> bool:
    return not _UNITS.isdisjoint(w.lower().removesuffix("s") for w in _WORDS.findall(name))


def _grouping(name: str, column: pd.Series, is_unit: bool) -> LabelColumn | None:
    """None unless the column looks like a label. A row that has none is a group by itself."""
    codes, labels = _coded(column)
    n_unknown, *counts = np.bincount(codes + 1)
    sizes = np.array(counts)
    if len(sizes) < _FEWEST_GROUPS or 2 * (n_unknown + (sizes == 1).sum()) > len(codes):
        return None
    is_planned = np.ptp(sizes) == 0
    is_label = is_unit or len(sizes) >= np.clip(len(codes) / _LARGEST_UNNAMED, FEWEST_CLUSTERS, 30)
    numbers = None
    if column.dtype.kind in "iuf" and not is_unit:
        numbers = np.asarray(labels, float)[codes]
        if n_unknown or not (is_planned or _are_codes(numbers)):
            return None
    codes[codes < 0] = len(sizes) + np.arange(n_unknown)
    texts = [*map(label_text, labels), *["NA"] * n_unknown]
    return (
        LabelColumn(name, codes, texts, bool(is_label), numbers) if is_label or is_planned else None
    )


def _are_codes(numbers: Floats) -> bool:
    """Codes come in runs or fill a range. A measurement also has neighbours of like frequency."""
    values, sizes = np.unique(numbers, return_counts=True)
    if np.count_nonzero(np.diff(numbers)) < len(values):
        return True
    is_smooth = np.corrcoef(sizes[1:], sizes[:-1])[0, 1] > 0.5
    is_filled = np.ptp(values) < 1.1 * len(values) and np.mean(sizes == 1) < 0.2
    return bool(is_filled and not is_smooth and len(values) > _LONGEST_RATING)


def _cuts_the_response(y: Floats, codes: Ints) -> bool:
    """Whether the groups are ranges of the response, which would make any residuals agree."""
    ranges = pd.Series(y).groupby(codes).agg(["min", "max"]).sort_values("min").to_numpy()
    return bool((ranges[1:, 0] > ranges[:-1, 1]).all())


def marking_column(fit: Fit, rows: Ints) -> tuple[str, str] | None:
    """A column outside the model, and its one level that picks out nearly just these rows."""
    for name, column in fit.inputs.data.items() if len(rows) >= _FEWEST_MARKED else ():
        is_new = isinstance(name, str) and name not in fit.design.sources
        if is_new and 0 < len(_coded(column.iloc[:_GLANCE])[1]) <= _MOST_LEVELS:
            codes, levels = _coded(column.take(fit.frame.positions))
            counts = np.bincount(codes[rows] + 1)[1:]
            if codes.min() >= 0 and len(levels) <= _MOST_LEVELS:
                level = int(counts.argmax())
                if counts[level] >= _NEARLY_ALL * max(len(rows), (codes == level).sum()):
                    return str(name), label_text(levels[level])
    return None


def _coded(column: pd.Series) -> tuple[Ints, pd.Index]:
    """Each row's code, or -1, and the labels. A matrix, or cells that hold lists, have none."""
    with suppress(TypeError):
        if not is_matrix(column):
            return pd.factorize(column)
    return np.full(len(column), -1), pd.Index([])
