"""Simulated mixed models for measuring ``check``. Here ``n`` is the number of groups."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from islr_py import glmer, lmer


def _table(rng, n, sizes=(2, 3, 5, 10, 20), is_balanced=False):
    """x varies within the groups g, and w and arm between them. ``site`` and ``item`` are idle."""
    size = rng.choice(sizes)
    counts = np.full(n, size) if is_balanced else rng.integers(2, min(2 * size, 21), n)
    g = np.repeat(np.arange(n), counts)
    data = pd.DataFrame({"g": [f"g{k}" for k in g], "x": rng.normal(size=len(g))})
    data["w"], data["arm"] = rng.normal(size=n)[g], np.array(["a", "b"])[g % 2]
    data["f"] = rng.choice(["p", "q", "r"], len(g))
    data["site"], data["item"] = g // 3, rng.integers(0, 12, len(g))
    eta = (
        rng.normal(0, 0.5, 3) @ [data.x, data.w, g % 2] + rng.normal(0, rng.uniform(0.3, 1.2), n)[g]
    )
    return data, g, eta


def _fitted(rng, data, eta, terms="x + w + arm + (1 | g)", family=None, errors=None, **options):
    if family == "binomial":
        data["y"] = rng.binomial(1, expit(eta))
    elif family == "poisson":
        data["y"] = rng.poisson(np.exp(1 + eta / 1.5))
    else:
        data["y"] = eta + (rng.normal(size=len(eta)) if errors is None else errors)
        return lmer(f"y ~ {terms}", data, **options), data
    return glmer(f"y ~ {terms}", data, family), data


def _intercepts(rng, n, family=None, terms="x + w + arm + (1 | g)", **design):
    data, _, eta = _table(rng, n, **design)
    return _fitted(rng, data, eta, terms, family)


def _weighted(rng, n):
    data, _, eta = _table(rng, n)
    data["k"] = rng.integers(1, 8, len(eta))
    return _fitted(rng, data, eta, errors=rng.normal(0, data.k**-0.5), weights="k")


def _slopes(rng, n, random="(x | g)", family=None, sd=0.7):
    data, g, eta = _table(rng, n, (5, 10, 20))
    eta += rng.normal(0, sd, n)[g] * data.x
    return _fitted(rng, data, eta, f"x + w + arm + {random}", family)


def _crossed(rng, n, random="(1 | g) + (1 | item)"):
    data, _, eta = _table(rng, n, (5, 10, 20))
    data["size"] = rng.normal(size=12)[data.item]
    eta += rng.normal(0, 0.8, 12)[data.item]
    data["item"] = data.item.map("i{}".format)
    return _fitted(rng, data, eta, f"x + w + arm + size + {random}")


def _nested(rng, n):
    data, _, eta = _table(rng, n)
    return _fitted(rng, data, eta + rng.normal(size=n)[data.site], "x + w + arm + (1 | site/g)")


def _blended(rng, n):
    data, g, eta = _table(rng, n, (3, 5), is_balanced=True)
    level = rng.normal(0, 2, n)[g]
    data["x"] += level
    return _fitted(rng, data, eta + 1.5 * level)


def _planted(rng, n, kind):
    data, g, eta = _table(rng, n, (5, 10, 20), is_balanced=True)
    errors = rng.normal(size=len(g))
    if kind == "curve":
        eta += 0.4 * data.x**2
    elif kind == "curve between":
        eta += 1.5 * data.w**2
    elif kind == "spread":
        errors *= np.exp(0.5 * data.x)
    elif kind == "outlier":
        errors[rng.integers(len(g))] += 30
    elif kind == "group":
        eta += 15 * (g == rng.integers(n))
    elif kind == "overdispersed":
        return _fitted(rng, data, 1 + eta + errors, family="poisson")
    elif kind == "binary":
        eta, errors = rng.binomial(1, expit(eta)), 0
    return _fitted(rng, data, eta, errors=errors)


CORRECT = {
    "lmer, balanced": partial(_intercepts, is_balanced=True),
    "lmer, unbalanced": _intercepts,
    "lmer, with a factor": partial(_intercepts, terms="x + w + arm + f + (1 | g)"),
    "lmer, weights": _weighted,
    "lmer, slopes": _slopes,
    "lmer, crossed": _crossed,
    "lmer, nested": _nested,
    "glmer, binary": partial(_intercepts, family="binomial"),
    "glmer, Poisson": partial(_intercepts, family="poisson"),
}
DEFECTIVE = {
    "lmer, no slope": ("random_slopes", partial(_slopes, random="(1 | g)")),
    "glmer, no slope": ("random_slopes", partial(_slopes, random="(1 | g)", family="poisson")),
    "lmer, no items": ("grouped_rows", partial(_crossed, random="(1 | g)")),
    "lmer, curve": ("nonlinearity", partial(_planted, kind="curve")),
    "lmer, curve between groups": ("nonlinearity", partial(_planted, kind="curve between")),
    "lmer, blended slope": ("within_between", _blended),
    "lmer, spread": ("nonconstant_variance", partial(_planted, kind="spread")),
    "lmer, outlier": ("outliers", partial(_planted, kind="outlier")),
    "lmer, far group": ("group_effects", partial(_planted, kind="group")),
    "lmer, binary": ("response", partial(_planted, kind="binary")),
    "glmer, overdispersed": ("overdispersion", partial(_planted, kind="overdispersed")),
}
