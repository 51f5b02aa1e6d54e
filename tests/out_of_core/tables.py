"""A table whose partitions are as unlike as can be. Fits in memory, checked against R, judge."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd

from islr_py.errors import quietly


def made(n=900, seed=1):
    rng = np.random.default_rng(seed)
    x, z = np.sort(rng.normal(size=n)), rng.gamma(3, size=n)
    # The first level in R's order comes last in the table.
    g = np.where(np.arange(n) < 0.9 * n, rng.choice(["b", "C", "d"], n), "a")
    mean = 0.5 * x + 0.2 * z + (g == "a")
    table = pd.DataFrame(
        {
            "y": mean + rng.normal(size=n),
            "x": x,
            "z": z,
            "g": g,
            "h": pd.Categorical(rng.choice(["lo", "mid", "hi"], n), ["lo", "no", "mid", "hi"]),
            "k": 4 - np.arange(n) * 4 // n,
            "flag": x > 0.3,
            "w": rng.integers(0, 4, n) * 1.0,
            "firm": rng.integers(0, 40, n),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(n) // 5, "D"),
            "yes": np.where(rng.random(n) < 1 / (1 + np.exp(1 - mean)), "Yes", "No"),
            "count": rng.poisson(np.exp(0.3 * mean)),
            "other": rng.poisson(1.0, n),
            "size": rng.gamma(4, np.exp(0.3 * mean)),
            "gappy": np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n)),
        }
    )
    table.loc[:2, ["g", "gappy"]] = "only where missing", np.nan
    table.loc[:2, "y"] = np.nan
    table.loc[:2, ["yes", "count", "size"]] = np.nan
    return table


TABLE = made()


def in_parts(parts):
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_map(_same, parts, meta=parts[0].iloc[:0], enforce_metadata=False)


def _same(part):
    return part


def split(table, cuts=(0, 0, 1, 420, 420, 850)):
    """With empty partitions, and one of a single row."""
    ends = [*cuts, len(table)]
    return in_parts([table.iloc[a:b] for a, b in zip(ends, ends[1:], strict=False)])  # noqa: RUF007


def both(model, formula, table=TABLE, frame=None, **options):
    with quietly():
        whole = model(formula, table, **options)
        return model(formula, split(table) if frame is None else frame, **options), whole


def close(found, expected, rtol=1e-9):
    if isinstance(expected, pd.DataFrame):
        assert list(found.columns) == list(expected.columns)
        found, expected = found.select_dtypes("number"), expected.select_dtypes("number")
    if isinstance(expected, pd.Series | pd.DataFrame):
        assert list(found.index) == list(expected.index)
    found, expected = np.asarray(found, float), np.asarray(expected, float)
    np.testing.assert_allclose(found, expected, rtol=rtol, atol=rtol * 1e-2)


def alike(fit, whole):
    assert fit.training is None
    close(fit.coef(), whole.coef())
    close(fit.vcov(), whole.vcov())
    close(fit.glance(), whole.glance())
    assert str(fit.summary()) == str(whole.summary())
    assert fit.xlevels == whole.xlevels
    assert fit.design.ranges == whole.design.ranges
    assert fit.response == whole.response
