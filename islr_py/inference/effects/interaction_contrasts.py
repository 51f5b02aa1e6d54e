"""Contrasts of contrasts: how a comparison among one factor's levels changes with another's."""

import math
from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
import scipy

from islr_py.arguments import as_list, one_of
from islr_py.errors import DataError, listing
from islr_py.inference.effects.contrast_weights import (
    ContrastWeights,
    Method,
    checked_method,
    contrast_weights,
    work_of,
)
from islr_py.results.printing import label_text


def interaction_methods(given: Any, labels: pd.DataFrame) -> dict[str, Method]:
    """A family for each variable. As in R, too short a list starts again."""
    names = list(labels.columns)
    if isinstance(given, Mapping):
        named = [one_of("interaction", name, names) for name in given]
        names, given = (named, list(given.values())) if len(named) == len(names) else (names, [])
    if not 0 < len(methods := as_list(given)) <= len(names):
        raise DataError(
            f'interaction= needs a family, such as "consec", for each of {listing(names)}.'
        )
    return dict(zip(names, cycle(map(checked_method, methods))))


def interaction_weights(
    methods: Mapping[str, Method], labels: pd.DataFrame, most: int
) -> tuple[Any, dict[str, ContrastWeights]]:
    """The Kronecker product of the variables' weights, and each variable's part in its rows.

    As in R, the first variable's contrasts vary fastest, and its column is such as ``a_consec``.
    """
    coded = {name: pd.factorize(labels[name]) for name in methods}
    shape = [len(levels) for _, levels in coded.values()]
    if math.prod(shape) != len(labels):
        raise DataError(
            f"interaction= needs a mean for every combination of {listing(methods)}, but some are "
            "nested in others. Put those in by=."
        )
    if (size := math.prod(map(work_of, methods.values(), shape))) > most:
        raise DataError(
            f"interaction= asks for about {size:,} contrasts; the limit is {most:,}. Use "
            '"consec" or "trt.vs.ctrl", or keep fewer levels with at=.'
        )
    matrix, families = scipy.sparse.identity(1), {}
    for name, method in methods.items():
        family = contrast_weights(method, list(map(label_text, coded[name][1])), [], False)
        matrix = scipy.sparse.kron(family.matrix, matrix)
        families[f"{name}_{method if isinstance(method, str) else 'custom'}"] = family
    cells = np.ravel_multi_index([codes for codes, _ in coded.values()], shape, order="F")
    counts = [len(family.names) for family in families.values()]
    places = np.unravel_index(np.arange(matrix.shape[0]), counts, order="F")
    parts = {name: each.take(at) for (name, each), at in zip(families.items(), places, strict=True)}
    return scipy.sparse.csr_array(matrix)[:, cells], parts
