"""Reading R's saved results and comparing ours with them."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from islr_py import glm, read_data
from islr_py.data.bundled import EXACT_FLOATS, load_data

GUIDES = Path(__file__).parents[1] / "docs" / "guides"
REFERENCE = Path(__file__).parent / "reference"


@cache
def r_results(topic):
    """What tests/reference/<topic>.R saved."""
    return json.loads((REFERENCE / "results" / f"{topic}.json").read_text(encoding="utf-8"))


def dataset(name):
    """One of the book's data sets, or one that tests/reference/*tables.R saved."""
    table = (r_results("tables") | r_results("survival_tables") | r_results("mixed")["tables"]).get(
        name
    )
    if table is None:
        return load_data(name)
    factors = {
        column: pd.CategoricalDtype(factor["levels"], factor["ordered"])
        for column, factor in dict(table["factors"]).items()
    }
    return pd.read_csv(
        REFERENCE / "data" / f"{name}.csv",
        index_col=0 if table["named_rows"] else None,
        dtype=factors,
        **EXACT_FLOATS,
    )


def guide_data(name):
    """A file that the guides read."""
    return read_data(GUIDES / "data" / name)


def weighted_nhefs():
    """The complete rows, with the inverse-probability weights of study_guides.R."""
    data = guide_data("nhefs.dta").dropna()
    chance = glm("qsmk ~ sex + race + age + smokeintensity + wt71", data, "binomial").fitted()
    return data.assign(w=1 / chance.where(data.qsmk == "Yes", 1 - chance))


def assert_matches(actual, expected, rtol=1e-8, atol=0.0):
    """Compare with plain numbers, or with what R's labelled() or thinned() saved."""
    if isinstance(expected, dict):
        if "positions" in expected:
            assert len(actual) == expected["n"]
            actual = np.asarray(actual)[expected["positions"]]
        for axis in ("index", "columns"):
            if expected.get(axis):
                assert list(map(str, getattr(actual, axis))) == expected[axis]
        expected = expected["values"]
    actual, expected = np.asarray(actual, dtype=float), np.asarray(expected, dtype=float)
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=rtol, atol=atol)


def lines(text):
    """Printed text as lines, without trailing spaces or blank lines at either end."""
    return [line.rstrip() for line in str(text).strip("\n").splitlines()]


def r_lines(text):
    """As ``lines``, less the last if it counts dropped rows, which some of R's summaries omit."""
    *before, last = lines(text)
    return before if last.endswith("deleted due to missingness)") else [*before, last]
