"""BART's columns: as in R, a factor is split one level at a time."""

from collections.abc import Sequence

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.formula.frame import ModelFrame
from islr_py.formula.limits import check_size
from islr_py.models.shared.split_variables import Feature, feature_matrix

_MOST_COUNTED_LEVELS = 10


def column_owners(features: Sequence[Feature]) -> Ints:
    """For each column of ``with_dummies``, the position of its feature."""
    levels = _level_counts(features)
    return np.repeat(np.arange(len(features)), np.where(levels > 2, levels, 1))


def with_dummies(frame: ModelFrame, features: Sequence[Feature]) -> Floats:
    """The predictors, with a 0/1 column for every level of a factor that has three or more."""
    frame.design.refuse_identifiers()
    owners = column_owners(features)
    rows, columns = len(frame), len(owners)
    needed = int(4.2 * rows * columns)
    check_size("With a column for each level, bart()", rows, columns, working_cells=needed)
    x = feature_matrix(frame).take(owners, axis=1)
    is_dummy = np.bincount(owners)[owners] > 1
    levels = np.arange(len(owners)) - np.searchsorted(owners, owners)
    x[:, is_dummy] = x[:, is_dummy] == levels[is_dummy]
    return x


def split_chances(features: Sequence[Feature]) -> Floats:
    """Each column's prior chance of being split on.

    As in R, each level of a factor counts as a variable; but only up to ten, so that a factor with
    hundreds does not crowd out the other variables.
    """
    owners = column_owners(features)
    shares = np.minimum(_level_counts(features), _MOST_COUNTED_LEVELS)
    return np.asarray((shares / shares.sum() / np.bincount(owners))[owners])


def _level_counts(features: Sequence[Feature]) -> Ints:
    return np.array([len(f.levels or ()) if f.is_nominal else 1 for f in features])
