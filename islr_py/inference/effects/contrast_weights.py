"""The weights and names of a family of contrasts among some means."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy

from islr_py.arguments import one_of, whole_number
from islr_py.arrays import Ints
from islr_py.errors import DataError, count, listing

# Each family, with its default adjustment.
FAMILIES = {
    **dict.fromkeys(["pairwise", "revpairwise", "tukey"], "tukey"),
    **dict.fromkeys(["trt.vs.ctrl", "trt.vs.ctrl1", "trt.vs.ctrlk", "dunnett"], "dunnettx"),
    "consec": "mvt",
    "poly": "none",
    "eff": "fdr",
    "del.eff": "fdr",
}
_DEGREES = ("linear", "quadratic", "cubic", "quartic", "degree 5", "degree 6")
_OPERATOR = re.compile(r"[-+*/]")

Method = str | Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class ContrastWeights:
    """A sparse matrix with a row for each contrast, and their names as differences and ratios."""

    matrix: Any
    names: Sequence[str]
    ratio_names: Sequence[str]

    def take(self, rows: Ints) -> "ContrastWeights":
        """Some of the contrasts, perhaps repeated."""
        names, ratios = ([each[k] for k in rows] for each in (self.names, self.ratio_names))
        return ContrastWeights(self.matrix[rows], names, ratios)


def contrast_weights(
    method: Method, levels: Sequence[str], ref: Sequence[int], reverse: bool
) -> ContrastWeights:
    """A named family, or a user's weights, for means with these labels."""
    k = len(levels)
    if isinstance(method, Mapping):
        names = list(map(str, method))
        rows = [_checked(str(name), weights, levels) for name, weights in method.items()]
        return ContrastWeights(scipy.sparse.csr_array(np.array(rows)), names, names)
    if k < 2:
        raise DataError(
            f"There is only one mean, {levels[0]!r}, so there is nothing to compare. "
            "For a numeric predictor, give two or more values with at=."
        )
    shown = [f"({level})" if _OPERATOR.search(level) else level for level in levels]
    if method == "poly":
        names = list(_DEGREES[: k - 1])
        return ContrastWeights(scipy.sparse.csr_array(_polynomials(k, len(names))), names, names)
    if method in ("eff", "del.eff"):
        names = [f"{level} effect" for level in shown]
        matrix = (np.eye(k) - 1 / k) * (1 if method == "eff" else k / (k - 1))
        return ContrastWeights(scipy.sparse.csr_array(matrix), names, names)
    means = scipy.sparse.csr_array(scipy.sparse.identity(k))
    if FAMILIES[method] == "tukey":
        is_reversed = reverse != (method == "revpairwise")
        left, right = np.tril_indices(k, -1) if is_reversed else np.triu_indices(k, 1)
    else:
        left, right = np.arange(1, k), np.arange(k - 1)
        if method != "consec":
            ref = ref or [k - 1 if method == "trt.vs.ctrlk" else 0]
            if not len(left := np.setdiff1d(np.arange(k), ref)):
                raise DataError("ref= names every level, so none is left to compare.")
            right = np.full(len(left), k)
            control = scipy.sparse.csr_array(np.isin(np.arange(k), ref)[None] / len(ref))
            means = scipy.sparse.csr_array(scipy.sparse.vstack([means, control]))
            joined = ",".join(shown[j] for j in ref)
            shown.append(f"avg({joined})" if len(ref) > 1 else joined)
        left, right = (right, left) if reverse else (left, right)
    names, ratios = (
        [f"{shown[i]} {sign} {shown[j]}" for i, j in zip(left, right, strict=True)] for sign in "-/"
    )
    return ContrastWeights(means[left] - means[right], names, ratios)


def work_of(method: Method, k: int) -> int:
    """The pairs that a family among k means involves, or else about how many contrasts it has."""
    if not isinstance(method, str):
        return len(method)
    return k * (k - 1) // 2 if FAMILIES[method] in ("tukey", "fdr") else k


def checked_method(method: Any) -> Method:
    """A family's name, or a dict of weights that is not empty."""
    if isinstance(method, str):
        return one_of("method", method.replace("_", "."), FAMILIES)
    if not (isinstance(method, Mapping) and method):
        raise DataError(
            'method= must name a family, such as "consec", or give weights by name, as in '
            '{"a vs b": [1, -1, 0]}.'
        )
    return method


def control_positions(ref: Any, spellings: Sequence[Sequence[str]]) -> list[int]:
    """The levels that ``ref=`` names, in any of their spellings, or by position from 0."""
    position_of = {name: k for names in spellings for k, name in enumerate(names)}
    levels, positions = spellings[0], []
    for item in [] if ref is None else ref if pd.api.types.is_list_like(ref) else [ref]:
        named = position_of.get(f"{item:.15g}" if isinstance(item, float) else str(item))
        if isinstance(item, str | float):
            named = position_of[one_of("ref", str(item), levels)] if named is None else named
        elif named is None:
            named = whole_number("ref", item, 0, len(levels) - 1)
        elif 0 <= item < len(levels) and item != named:
            raise DataError(
                f"ref={item} could be a level or a position. Give the level as text: "
                f"one of {listing(levels)}."
            )
        positions.append(named)
    return sorted(set(positions))


def _checked(name: str, weights: Any, levels: Sequence[str]) -> Any:
    try:
        row = np.array(weights, dtype=np.float64)
    except (TypeError, ValueError):
        row = np.array(np.nan)
    if row.ndim != 1 or not np.isfinite(row).all() or not row.any():
        raise DataError(f"The contrast {name!r} must be a list of numbers that are not all 0.")
    if len(row) != len(levels):
        raise DataError(
            f"The contrast {name!r} has {count(len(row), 'weight')}, but it needs one for each "
            f"of {count(len(levels), 'mean')}: {listing(levels)}."
        )
    return row


def _polynomials(k: int, degree: int) -> Any:
    """Orthogonal polynomials on k even steps, as the smallest whole numbers."""
    x = np.array(range(1 - k, k, 2), dtype=object)
    rows = [x**0]
    for _ in range(degree):
        row = x * rows[-1]
        for lower in rows[-2:]:
            row = row * (lower @ lower) - lower * (row @ lower)
        rows.append(row // math.gcd(*row))
    return np.array(rows[1:], dtype=np.float64)
