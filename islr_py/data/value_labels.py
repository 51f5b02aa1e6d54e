"""Columns of codes with labels, as SPSS, Stata, SAS and R's haven keep them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from islr_py.data.collation import collated
from islr_py.data.vectors import level_label


def labelled_column(
    codes: pd.Series, labels: Mapping[Any, str], missing: Sequence[tuple[Any, Any]]
) -> pd.Series:
    """A factor in the order of the codes if any value has a label, and otherwise the values.

    ``missing`` has the first and last code of each range that stands for no answer. Those codes
    and empty text are missing, whatever their labels.
    """
    is_text = pd.api.types.infer_dtype(codes) == "string"
    if is_text:
        missing = [*missing, ("", "")]
    elif not pd.api.types.is_numeric_dtype(codes):
        return codes
    for first, last in missing:
        codes = codes.mask(codes == first if first == last else codes.between(first, last))
    labels = {
        code: label
        for code, label in labels.items()
        # The labels of Stata's and SAS's missing values come with a letter or NaN for a code.
        if label and pd.notna(code) and isinstance(code, str) == is_text
        if not any(first <= code <= last for first, last in missing)
    }
    if not codes.isin(labels).any():
        return codes
    distinct = {*codes.dropna().unique().tolist(), *labels}
    order: list[Any] = list(collated(distinct) if is_text else sorted(distinct))
    names = [labels.get(code) or level_label(code) for code in order]
    uses = Counter(names)
    levels = [
        name if uses[name] == 1 else f"{name} ({code if is_text else level_label(code)})"
        for name, code in zip(names, order, strict=True)
    ]
    positions = pd.Index(order).get_indexer(pd.Index(codes))
    return pd.Series(pd.Categorical.from_codes(positions, pd.Index(levels)), codes.index)
