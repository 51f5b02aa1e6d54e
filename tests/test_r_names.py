"""R's names lead to ours, and all that they advise works."""

import ast
import inspect

import numpy as np
import pandas as pd
import pytest

import islr_py as ip
from islr_py import r_names
from islr_py.errors import quietly

RNG = np.random.default_rng(1)
DATA = pd.DataFrame(RNG.normal(size=(60, 3)), columns=["x", "y", "z"]).assign(g=[*"abc"] * 20)
# These are only checked against their signatures.
SLOW = ("bart", "gbm", "random_forest", "read_data", "plot", "pairs(data", "check", "boxcox")


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("Anova", "anova(fit, type=2)"),
        ("ANOVA", "spelt anova"),
        ("AIC", "spelt aic"),
        ("TukeyHSD", "spelt tukey_hsd"),
        ("randomForest", "spelt random_forest"),
        ("cooks.distance", "spelt cooks_distance"),
        ("set", "set_seed"),
        ("boxCox", "spelt boxcox"),
        ("t.test", "spelt t_test"),
        ("chisq", "chisq_test"),
        ("p.adjust", "spelt p_adjust"),
        ("lmrob", 'rlm(formula, data, method="MM")'),
        ("coeftest", "summary(fit, vcov="),
        ("readRDS", "read_data(path)"),
        ("read_csv", "read_data(path)"),
        ("vcov_hc", 'vcov(fit, "HC3")'),
        ("rpart", "The nearest is tree("),
        ("ns", "inside a formula"),
    ],
)
def test_an_attribute_or_an_import_gives_our_name(name, advice):
    assert not hasattr(ip, name)
    with pytest.raises(AttributeError) as error:
        getattr(ip, name)
    assert advice in str(error.value)
    if name.isidentifier():
        with pytest.raises(ImportError) as error:
            exec(f"from islr_py import lm, {name}")
        assert advice in str(error.value)


def test_other_names_fail_as_in_any_module():
    with pytest.raises(AttributeError, match=r"no attribute 'xyzzy'$"):
        _ = ip.xyzzy
    with pytest.raises(ImportError, match="cannot import name 'xyzzy'"):
        exec("from islr_py import xyzzy")


def test_all_the_advice_works(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {name: getattr(ip, name) for name in ip.__all__}
    assert not vars(ip).keys() & r_names._ADVICE.keys()
    fit, forest = ip.lm("y ~ x + g", DATA), ip.bagging("y ~ x + z", DATA, ntree=20, seed=1)
    names |= {"fit": fit, "large": fit, "small": fit.update(". ~ x"), "forest": forest}
    names |= {"classifier": ip.lda("I(y > 0) ~ x", DATA), "data": DATA, "formula": "y ~ x + z"}
    for code in {*r_names.SAME.values(), *r_names.NEAREST.values()}:
        if not code.startswith(SLOW):
            with quietly():
                eval(code, names)
        for call in (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Call)):
            keywords = {keyword.arg: None for keyword in call.keywords}
            inspect.signature(names[call.func.id]).bind(*call.args, **keywords)
    for term in r_names.IN_FORMULAS.values():
        ip.lm(f"y ~ {term}", DATA)


@pytest.mark.parametrize(
    ("model", "term", "advice"),
    [
        (ip.lm, "rcs(x, 4)", "ns(x, df = k - 1)"),
        (ip.lm, "s(x, by = g)", "ns(x, df) * g"),
        (ip.gam, "s(x, by = g)", "ns(x, df) * g"),
        (ip.gam, "s(x, k = 5)", "s(x, df)"),
        (ip.gam, "te(x, z)", "lo(x, z)"),
    ],
)
def test_a_formula_points_to_what_works(model, term, advice):
    with pytest.raises(ip.FormulaError) as error:
        model(f"y ~ {term}", DATA)
    assert advice in str(error.value)
    model(f"y ~ {advice.replace('k - 1', '3').replace('df)', '3)')}", DATA)


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda fit: ip.glm("I(y > 0) ~ x", "binomial", DATA), "takes the data second"),
        (lambda fit: ip.gam("I(y > 0) ~ x", "binomial", data=DATA), "takes the data second"),
        (lambda fit: ip.lm("y ~ x", DATA, "x > 0"), "only 'formula' and 'data' by position"),
        (lambda fit: ip.modelsummary(fit, fit), "modelsummary([first, second])"),
        (lambda fit: ip.cv(fit, cross=5), "called k="),
    ],
)
def test_arguments_in_the_wrong_place_are_told_where_to_go(call, advice):
    with pytest.raises(ip.IslrError) as error:
        call(ip.lm("y ~ x", DATA))
    assert advice in str(error.value)
