"""Cox models for ``check_rates``: correct ones, and ones with a planted fault."""

from functools import partial

import numpy as np
import pandas as pd

from islr_py import coxph, surv_split

_USUAL = "Surv(time, status) ~ arm + x + z"


def _rows(rng, n, effect=None, censored=0.3, x=None, skew=False):
    """Exponential times. ``effect`` gives what is added to the log hazard."""
    data = pd.DataFrame({"arm": rng.choice(["a", "b"], n), "z": rng.normal(size=n)})
    data["x"] = rng.lognormal(size=n) if skew else rng.normal(size=n) if x is None else x
    data["site"], data["id"] = rng.choice(list("pqr"), n), np.arange(n) // 4
    b = rng.uniform(-0.7, 0.7, 3)
    eta = b[0] * (data.arm == "b") + b[1] * data.z
    eta += b[2] * data.x / (1 + 2 * skew) if effect is None else effect(data)
    return _followed(rng, data, rng.exponential(size=n) / np.exp(eta), censored)


def _followed(rng, data, time, censored=0.3):
    end = np.quantile(time, 1 - censored) * rng.uniform(0.5, 1.7, len(data))
    return data.assign(time=np.minimum(time, end), status=1 * (time <= end))


def _fitted(data, formula=_USUAL, **options):
    return coxph(formula, data, **options), data


def _plain(rng, n, formula=_USUAL, **options):
    return _fitted(_rows(rng, n, **options), formula)


def _tied(rng, n):
    data = _rows(rng, n)
    return _fitted(data.assign(time=np.ceil(6 * data.time / data.time.median())))


def _stratified(rng, n):
    data = _rows(rng, n)
    data["time"] **= data.site.map({"p": 0.5, "q": 1, "r": 2})
    return _fitted(data, f"{_USUAL} + strata(site)")


def _in_periods(rng, n):
    data = _rows(rng, n).drop(columns="id")
    split = surv_split(_USUAL, data, list(data.time.quantile([0.3, 0.6])), id="id")
    return _fitted(split, "Surv(tstart, time, status) ~ arm + x + z")


def _sampled(rng, n):
    return _fitted(_rows(rng, n).assign(w=rng.lognormal(0, 0.6, n)), weights="w")


def _frail(rng, n):
    def shared(data):
        return rng.normal(size=n)[data.id] + 0.3 * data.x

    x = rng.normal(size=n)[np.arange(n) // 4]
    return _fitted(_rows(rng, n, shared, x=x))


def _clustered(rng, n):
    """Each row twice: as dependent as rows can be, while the hazards stay proportional."""
    data = _rows(rng, n).assign(id=np.arange(n))
    return _fitted(pd.concat([data, data], ignore_index=True), f"{_USUAL} + cluster(id)")


def _crossing(rng, n):
    data = _rows(rng, n)
    time = rng.weibull(data.site.map({"p": 0.7, "q": 1, "r": 2}))
    return _fitted(_followed(rng, data, time), f"{_USUAL} + site")


def _fading(rng, n, name):
    """A log hazard ratio that is 0 after a time by which about a third have had the event."""
    data = _rows(rng, n)
    rate = np.exp(1.6 * (data.arm == "b") - 0.8 if name == "arm" else 0.9 * data.x)
    total = rng.exponential(size=n)
    time = np.where(total < 0.3 * rate, total / rate, 0.3 + total - 0.3 * rate)
    return _fitted(_followed(rng, data, time))


def _misrecorded(rng, n):
    data = _rows(rng, n, lambda data: 0.7 * data.x)
    data.loc[data.time.idxmax(), "x"] = rng.uniform(10, 30)
    return _fitted(data)


def _eventless(rng, n):
    data = _rows(rng, n)
    return _fitted(data.assign(status=data.status * (data.site != "r")), f"{_USUAL} + site")


CORRECT = {
    "cox": _plain,
    "cox, heavy censoring": partial(_plain, censored=0.7),
    "cox, skewed": partial(_plain, skew=True),
    "cox, interaction": partial(_plain, formula="Surv(time, status) ~ arm * x + z"),
    "cox, ties": _tied,
    "cox, strata": _stratified,
    "cox, start-stop": _in_periods,
    "cox, weights": _sampled,
    "cox, clusters": _clustered,
}
DEFECTIVE = {
    "cox, crossing": ("proportional_hazards", _crossing),
    "cox, fading arm": ("proportional_hazards", partial(_fading, name="arm")),
    "cox, fading number": ("proportional_hazards", partial(_fading, name="x")),
    "cox, log": ("nonlinearity", partial(_plain, skew=True, effect=lambda d: np.log(d.x))),
    "cox, U shape": ("nonlinearity", partial(_plain, effect=lambda d: 0.5 * d.x**2)),
    "cox, subgroup": ("nonlinearity", partial(_plain, effect=lambda d: d.x * (d.arm == "b"))),
    "cox, misrecorded": ("influence", _misrecorded),
    "cox, no events": ("infinite_estimates", _eventless),
    "cox, frailty": ("grouped_rows", _frail),
}
