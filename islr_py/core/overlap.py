"""Finding a fit's training rows in a table that is meant to be new.

Equal values alone prove nothing, because discrete data repeat; nor do equal labels, because
separate tables both count from 0. A row is counted only where chance cannot explain the match.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from islr_py.core.training import Training
from islr_py.data.frames import Data, as_frame
from islr_py.formula.frame import ModelFrame

_BY_CHANCE = 1e-6
_BY_CHANCE_WITH_LABELS = 1e-3


def overlap_notes(
    training: Training | None, newdata: Data | None, frame: ModelFrame
) -> tuple[str, ...]:
    """A note if some of the rows of ``frame``, which came from ``newdata``, trained the fit."""
    if training is None or newdata is None or not len(frame):
        return ()
    train, test = _training_rows(training), as_frame(newdata, "newdata").take(frame.positions)
    response = frame.design.terms.formula.response
    n, is_exact = _count_shared(train, test, response.names() if response else [])
    if not n:
        return ()
    share = f"{n:,} of the {len(test):,} test rows {'is' if n == 1 else 'are'}"
    what = "among" if is_exact else "identical to"
    return (
        f"{share} {what} the rows that the model was fitted to, so the result is optimistic. "
        "For the rows outside the positions train, use data.drop(index=data.index[train]): "
        "unlike R's data[-train, ], data.iloc[-train] counts from the end.",
    )


def may_share_rows(first: Training, second: Training) -> bool:
    """False only if two fits' rows are plainly different cases, allowing for edited columns."""
    old, new = _column_hashes(_training_rows(first), _training_rows(second))
    if old.shape[1] == 0 or _row_hashes(new).isin(_row_hashes(old)).any():
        return True
    old, new = (table[~table.index.duplicated()] for table in (old, new))
    labels = old.index.intersection(new.index)
    is_unchanged = (old.loc[labels] == new.loc[labels]).all() & (old.loc[labels].nunique() > 1)
    return bool(is_unchanged.any())


def _training_rows(training: Training) -> pd.DataFrame:
    frame = training.frame
    return training.inputs.data.take(np.unique(frame.positions[frame.weights_or_ones > 0]))


def _count_shared(
    train: pd.DataFrame, test: pd.DataFrame, response: Sequence[str]
) -> tuple[int, bool]:
    """How many test rows are training rows, and whether their labels confirm it."""
    from scipy.stats import binom

    old, new = _column_hashes(train, test)
    if old.shape[1] == 0:
        return 0, False
    old_rows, new_rows = _row_hashes(old), _row_hashes(new)
    is_match = new_rows.isin(old_rows).to_numpy()
    if not is_match.any():
        return 0, False
    old_keys, new_keys = _row_hashes(old, labelled=True), _row_hashes(new, labelled=True)
    is_paired = _label_hashes(new).isin(_label_hashes(old)).to_numpy()
    is_same = new_keys.isin(old_keys).to_numpy()
    old = old[~old_keys.duplicated().to_numpy()]
    is_first, old_rows = ~new_keys.duplicated().to_numpy(), _row_hashes(old)
    chance = _chance_of_a_tie(old_rows) ** int((is_same & is_first).sum())
    is_labelled = is_same.any() and (is_same == is_paired).all()
    if is_labelled and chance < _BY_CHANCE_WITH_LABELS:
        return int(is_same.sum()), True
    if _repeats_the_design(old, new[~is_match], response):
        return 0, False
    # Each distinct row is one trial, at the rate at which training rows repeat each other.
    distinct = new_rows.drop_duplicates()
    twins = int(old_rows.duplicated(keep=False).sum())
    rate = min((twins + 2) / len(old), 1)
    chance = binom.sf(distinct.isin(old_rows).sum() - 1, len(distinct), rate)
    if not twins and len(distinct) == is_first.sum():
        ties = np.prod([_chance_of_a_tie(column) for _, column in old.items()])
        chance = min(chance, float(ties) * len(old) * len(distinct))
    return (int(is_match.sum()) if chance < _BY_CHANCE else 0), False


def _repeats_the_design(
    old: pd.DataFrame, unmatched: pd.DataFrame, response: Sequence[str]
) -> bool:
    """Whether new responses were seen at the old predictors, where some must then agree."""
    predictors = old.columns.difference(list(response))
    if predictors.empty or unmatched.empty or old.columns.intersection(list(response)).empty:
        return False
    if _chance_of_a_tie(_row_hashes(old.drop(columns=predictors))) * len(old) < 2:
        return False
    design = _row_hashes(old[predictors])
    return bool(_row_hashes(unmatched[predictors]).isin(design).mean() > 0.5)


def _chance_of_a_tie(values: pd.Series) -> float:
    """The share of pairs that are equal, counting one more so that it is never zero."""
    counts, n = values.value_counts().to_numpy(), len(values)
    return float(((counts * (counts - 1)).sum() + 2) / (n * (n - 1) + 2))


def _column_hashes(first: pd.DataFrame, second: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The columns that both tables have, hashed so that 1 and 1.0, or text and a level, agree."""
    names = first.columns.intersection(second.columns)

    def hashed(table: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({name: _hashed(table[name]) for name in names}, index=table.index)

    return hashed(first), hashed(second)


def _hashed(column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "biuf":
        return pd.util.hash_array(column.to_numpy(np.float64, na_value=np.nan))
    text = column.astype(str).to_numpy(object)
    return pd.util.hash_array(np.where(column.isna(), "", text))


def _row_hashes(table: pd.DataFrame, labelled: bool = False) -> pd.Series:
    return pd.util.hash_pandas_object(table, index=labelled)


def _label_hashes(table: pd.DataFrame) -> pd.Series:
    return pd.util.hash_pandas_object(table.index)
