"""The benchmark's data, saved in a form that R and any Python read without a spare copy.

Peers may run in another environment, so islr_py is imported only to write the book's data.
"""

import io
import json
import subprocess

import numpy as np
import pandas as pd

HELD_OUT = 2_000


def large(n):
    """15 correlated numbers and a 6-level factor, with a linear response."""
    rng = np.random.default_rng(1)
    shared, codes = rng.normal(size=n), rng.integers(6, size=n)
    columns = {f"x{j}": j + rng.normal(size=n) + shared / 2 for j in range(1, 16)}
    signal = sum((x - j) * (-1) ** j * j / 30 for j, x in enumerate(columns.values(), 1))
    columns["g"] = pd.Categorical.from_codes(codes, list("abcdef"))
    columns["y"] = signal + codes / 5 - 0.5 + rng.logistic(size=n)
    return pd.DataFrame(columns, copy=False)


def grouped(n, first, second=2, is_nested=False):
    """Rows in the groups of a, which has slopes of its own, and of b, crossed or above a."""
    rng = np.random.default_rng(1)
    a, x = np.arange(n) * first // n, rng.normal(size=n)
    b = a * second // first if is_nested else rng.integers(second, size=n)
    own, slopes = rng.normal(size=(2, first))
    y = x * (1 + slopes[a] / 2) + own[a] + rng.normal(size=second)[b] / 2 + rng.normal(size=n)
    factors = {
        k: pd.Categorical.from_codes(g, [f"g{j}" for j in range(g.max() + 1)])
        for k, g in (("a", a), ("b", b))
    }
    return pd.DataFrame({"y": y, "x": x, **factors})


def panel(n, firms, years=0, response="normal"):
    """Five numbers that are correlated with each firm's own effect; and perhaps each year's."""
    rng = np.random.default_rng(1)
    firm = rng.integers(firms, size=n)
    firm[:1_000] %= 100  # The rows that warm up need firms that repeat.
    signal = rng.normal(size=firms)[firm] / 2
    table = pd.DataFrame({f"x{j}": rng.normal(size=n) + signal for j in range(1, 6)})
    signal += table.to_numpy() @ np.linspace(-0.5, 0.5, 5)
    table["firm"] = pd.Categorical.from_codes(firm, [f"f{k}" for k in range(firms)])
    if years:
        year = rng.integers(years, size=n)
        table["year"] = pd.Categorical.from_codes(year, [f"y{k}" for k in range(years)])
        signal += year / years
    if response == "count":
        return table.assign(y=rng.poisson(np.exp(signal)))
    y = signal + rng.logistic(size=n)
    return table.assign(y=y if response == "normal" else y > 0)


def large_binary(n):
    """The same, with a response for which the logistic model is true."""
    table = large(n)
    return table.assign(y=(table.y > 0).astype(float))


def censored(n, ties=False, stratum_size=None):
    """Ten numbers with proportional hazards, and a third of the times censored."""
    rng = np.random.default_rng(1)
    x, follow_up = rng.normal(size=(n, 10)), rng.exponential(2, n)
    time = rng.exponential(np.exp(x @ np.linspace(-0.5, 0.5, 10)))
    table = pd.DataFrame(x).add_prefix("x").assign(status=time < follow_up)
    time = np.minimum(time, follow_up)
    table["time"] = np.ceil(20 * time) if ties else time
    return table.assign(g=np.arange(n) // stratum_size) if stratum_size else table


def friedman(n):
    """Friedman's (1991) first function of ten uniform numbers, plus a 6-level factor."""
    rng = np.random.default_rng(1)
    x, codes = rng.random((10, n + HELD_OUT)), rng.integers(6, size=n + HELD_OUT)
    signal = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
    table = pd.DataFrame({f"x{j}": column for j, column in enumerate(x, 1)})
    table["g"] = pd.Categorical.from_codes(codes, list("abcdef"))
    table["y"] = signal + codes % 3 + rng.normal(size=len(table))
    return table.assign(held_out=np.arange(len(table)) >= n)


def wide(n, p):
    """More independent numbers than rows, of which ten matter."""
    rng = np.random.default_rng(1)
    x = rng.normal(size=(n, p))
    return pd.DataFrame(x).add_prefix("x").assign(y=x[:, :10].sum(axis=1) + rng.normal(size=n))


def repeated(n):
    """Six measures of each of n subjects, by two factors."""
    rng, cell = np.random.default_rng(1), np.arange(6 * n) % 6
    y = np.repeat(rng.normal(size=n), 6) + cell / 20 + rng.normal(size=6 * n)
    return pd.DataFrame({"s": np.arange(6 * n) // 6, "a": cell % 3, "b": cell // 3, "y": y})


def book(name, response, predictors=None):
    """One of the book's tables, with its response renamed y."""
    from islr_py import load_data

    table = load_data(name).dropna().rename(columns={response: "y"})
    return table if predictors is None else table[["y", *predictors]]


def of_lme4(name, numbers, factors):
    """One of lme4's tables, from R. It is shuffled, so that the warm-up rows have every factor."""
    command = ["Rscript", "-e", f"write.csv(lme4::{name})"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    table = pd.read_csv(io.StringIO(text), dtype=dict.fromkeys(factors, str))
    table[factors] = table[factors].astype("category")
    return table[[*numbers, *factors]].sample(frac=1, random_state=1)


def with_held_out(table):
    return table.assign(held_out=np.arange(len(table)) % 5 == 4)


def save(table, folder):
    """A file of doubles for each column, and an index of the names and any levels."""
    folder.mkdir()
    levels = {}
    for name, column in table.items():
        is_factor = isinstance(column.dtype, pd.CategoricalDtype)
        levels[name] = list(column.cat.categories) if is_factor else []
        (column.cat.codes if is_factor else column).to_numpy(dtype=float).tofile(folder / name)
    (folder / "index.json").write_text(json.dumps(levels), encoding="utf-8")


def load(folder):
    """The training rows, and those held out."""
    columns = {}
    for name, levels in json.loads((folder / "index.json").read_text(encoding="utf-8")).items():
        values = np.fromfile(folder / name)
        kind = np.min_scalar_type(-len(levels))
        columns[name] = pd.Categorical.from_codes(values.astype(kind), levels) if levels else values
    held_out = columns.pop("held_out", None)
    table = pd.DataFrame(columns, copy=False)
    return (table, None) if held_out is None else (table[held_out == 0], table[held_out == 1])
