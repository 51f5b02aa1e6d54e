"""Predictions for a Dask frame or a folder, made a partition at a time when they are asked for."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from islr_py.data.partitioned import as_dask, by_partition
from islr_py.errors import DataError, quietly
from islr_py.formula.parser import parse_expression


def lazy_prediction(fit: Any, verb: str, newdata: Any, options: Mapping[str, Any]) -> Any:
    """``predict`` or ``augment``, as a Dask column or frame with a row for each new one."""
    table, options = as_dask(newdata), dict(options)
    names, weights = {*fit.design.sources}, options.get("weights")
    if isinstance(weights, str):
        names |= {weights} if weights in table.columns else {*parse_expression(weights).names()}
    elif pd.api.types.is_list_like(weights):
        raise DataError(
            "For a Dask frame or a folder, weights= must be a column's name or a number."
        )
    if options.get("vcov") is not None:
        options["vcov"] = fit.estimates_under(options["vcov"])
    work = partial(_on_partition, fit.without_training(), verb, options)
    example = work(table._meta)
    if verb == "predict":
        table = table[[k for k in table.columns if str(k) in names] or list(table.columns[:1])]
    return by_partition(table, work, example)


def _on_partition(fit: Any, verb: str, options: Mapping[str, Any], part: pd.DataFrame) -> Any:
    # A warning would come from each partition, on a worker, with that partition's counts.
    with quietly():
        result = getattr(fit, verb)(part, **options)
    return (pd.DataFrame(result) if result.ndim > 1 else result).set_axis(part.index)
