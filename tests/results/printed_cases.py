"""The inputs whose printed form R saved, as pandas objects."""

import numpy as np
import pandas as pd

NULLABLE = {"integer": "Int64", "logical": "boolean", "character": object}


def floats(texts):
    return np.array([float(text) for text in texts])


def series(saved, index=None):
    if saved["kind"] == "double":
        return pd.Series(floats(saved["values"]), index)
    return pd.Series(saved["values"], index, NULLABLE[saved["kind"]])


def frame(saved):
    columns = [series(column, saved["index"]) for column in saved["data"]]
    table = pd.concat(columns, axis=1, keys=saved["columns"])
    rows, across = saved["headings"] or (None, None)
    return table.rename_axis(index=rows or None, columns=across or None)


def random_frame(case):
    """A frame that tests/reference/summaries.R saved."""
    columns = {}
    for (name, values), kind in zip(case["data"].items(), case["kinds"], strict=True):
        if kind == "factor":
            columns[name] = pd.Categorical(values, case["levels"][name])
        elif kind in ("date", "time"):
            columns[name] = pd.to_datetime(values, format="ISO8601")
        else:
            columns[name] = pd.Series(values, dtype=NULLABLE.get(kind, float))
    return pd.DataFrame(columns)
