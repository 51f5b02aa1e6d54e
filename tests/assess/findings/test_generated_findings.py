"""Over generated models: each finding's call gives its figures, and its sentence prints them."""

import re

import numpy as np
import pandas as pd
import pytest

import islr_py
from islr_py.results.readable import as_typed

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")
FIGURES = ["estimate", "conf.low", "conf.high", "p.value"]
TERMS = [
    *("x", "log(size)", "ns(x, 3)", "poly(z, 2)", "z + I(z^2)", "scale(z)", "cut(size, 3)"),
    *("g", "grade", "many", "flag", "factor(dose)", "day", "`odd name`", "I(x > 0)", "I(z / size)"),
    *(
        "x * g",
        "g * grade",
        "x * z",
        "flag * ns(z, 2)",
        "g / x",
        "g * flag * x",
        "log(size) * many",
    ),
    *("x + twice", "g + within", "interaction(g, flag)"),
]
MODELS = [
    ("lm", "y", {}),
    ("lm", "log(positive)", {}),
    ("glm", "count", {"family": "poisson"}),
    ("glm", "event", {"family": "binomial"}),
    ("glm", "cbind(count, 5)", {"family": "binomial(probit)"}),
    ("glm", "positive", {"family": "Gamma(log)"}),
    ("glm_nb", "count", {}),
    ("polr", "level", {}),
    ("multinom", "level", {}),
    ("gam", "y", {}),
]
NUMBER = r"(−?[\d,]*\.?\d+(?: × 10[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+)?)"


def generated(seed):
    """The data, a fit and the question put to it."""
    rng, n = np.random.default_rng(seed), 160
    data = pd.DataFrame({"x": rng.normal(size=n), "z": rng.uniform(20, 70, n)}).assign(
        size=rng.lognormal(size=n),
        g=rng.choice(list("abc"), n),
        grade=pd.Categorical(rng.choice(["lo", "mid", "hi"], n), ["lo", "mid", "hi"], ordered=True),
        many=rng.choice(list("pqrstu"), n),
        flag=rng.random(n) < 0.5,
        dose=rng.choice([0.5, 1, 2], n),
        day=pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 400, n), "D"),
        hours=rng.uniform(1, 3, n),
        w=rng.integers(0, 4, n),
        twice=lambda d: 2 * d.x,
        within=lambda d: d.g + d.flag.astype(str),
        **{"odd name": rng.integers(1, 9, n)},
    )
    y = data.x * (1 + (data.g == "b")) / 2 + data.flag * data.z / 50 + rng.normal(size=n)
    data = data.assign(y=y, positive=np.exp(y / 2), count=rng.poisson(np.exp(y / 2)), event=y > 0.5)
    data["level"] = pd.qcut(y, 3, ["low", "middle", "high"])
    name, response, options = MODELS[seed % len(MODELS)]
    terms = [*rng.choice(TERMS, 2, replace=False), *["s(hours, 3)"] * (name == "gam")]
    terms += ["offset(log(hours))"] * (name != "multinom" and rng.random() < 0.3)
    options = options | ({"weights": "w"} if rng.random() < 0.3 else {})
    fit = getattr(islr_py, name)(f"{response} ~ {' + '.join(terms)}", data, **options)
    vcov = [None, None, "HC1", "~ z", lambda f: 2 * f.vcov()][rng.integers(5) * (name != "gam")]
    return data, fit, {"vcov": vcov, "level": float(rng.choice([0.95, 0.9]))}


def assert_printed(text, value, times=1):
    """To the last digit shown."""
    mantissa, _, power = as_typed(text).partition("e")
    unit = 10.0 ** (int(power or 0) - len(mantissa.partition(".")[2]))
    assert abs(float(as_typed(text)) * times - value) <= 0.5001 * unit


def assert_sentence_has(sentence, estimate, low, high, p):
    if not np.isnan(p):
        sign, text = re.search(rf"\bp ([=<]) {NUMBER}", sentence).groups()
        assert (sign == "<") == (p < 0.001)
        assert_printed(text, max(p, 0.001))
    if np.isnan(estimate):
        return
    size, percent, word = re.search(rf" is {NUMBER}(%?) (\w+)", sentence).groups()
    direction = -1 if word == "lower" else 1
    assert_printed(size, 100 * (estimate - 1) if percent else estimate, direction)
    if np.isnan(p):
        assert "no interval" in sentence
        return
    first, second, last = re.search(
        rf"CI {NUMBER}(?: lower)? to {NUMBER}( \w+)?", sentence
    ).groups()
    if last == " lower":
        first, second = f"−{second}", f"−{first}"
    assert_printed(first, low, -1 if last == " higher" else 1)
    assert_printed(second, high)


@pytest.mark.parametrize("seed", range(20))
def test_each_finding_is_one_estimate(seed):
    data, fit, question = generated(seed)
    found = islr_py.findings(fit, **question)
    assert len(found) or "cannot tell" in str(found)
    for sentence, *figures, call in found.itertuples(index=False):
        table = islr_py.tidy(eval(call, vars(islr_py) | {"fit": fit, "data": data}))
        wanted = pd.Series(figures, FIGURES).dropna()
        given = table[wanted.index].to_numpy(float)
        assert np.isclose(given, wanted.to_numpy(), rtol=1e-8, atol=0).all(axis=1).any(), call
        assert_sentence_has(sentence, *figures)
        assert ("weighted by w" in sentence) == (fit.frame.weights is not None)
        assert not re.search(r"\.[LQ]\b|\bnan\b|\bNA\b|effect|cause", sentence)
