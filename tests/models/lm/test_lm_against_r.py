"""lm and its verbs against R, on the cases in tests/reference/lm.R."""

import numpy as np
import pytest

import islr_py as islr
from tests.support import assert_matches, dataset, lines, r_results

CASES = r_results("lm")
pytestmark = [
    pytest.mark.parametrize("r", CASES.values(), ids=list(CASES), scope="module"),
    pytest.mark.filterwarnings("ignore:.*aliased:islr_py.IslrWarning"),
]


@pytest.fixture(scope="module")
def fit(r):
    return islr.lm(r["formula"], dataset(r["data"]), weights=r["weights"], subset=r["subset"])


def below_call(printed):
    return lines(str(printed).split("\n\n", 1)[1].split("\nNote: ")[0])


def saved(results):
    return [(name, value) for name, value in (results or {}).items() if value is not None]


def test_printed_text(fit, r):
    assert below_call(fit) == lines(r["print"])
    assert below_call(islr.summary(fit)) == lines(r["summary"])


def test_estimates(fit, r):
    summary = islr.summary(fit)
    assert_matches(summary.coefficients, r["coefficients"])
    assert_matches(islr.confint(fit, level=0.9), r["confint"])
    for name, expected in r["figures"].items():
        actual = getattr(summary, name) if "r_squared" in name else getattr(islr, name)(fit)
        assert actual == pytest.approx(expected, rel=1e-8), name
    if r["fstatistic"] is None:
        assert summary.fstatistic is None
    else:
        assert_matches(summary.fstatistic[:3], r["fstatistic"])


def test_diagnostics(fit, r):
    for name, expected in r["rows"].items():
        assert_matches(getattr(islr, name)(fit), expected, atol=1e-12)
    assert_matches(islr.dfbetas(fit), r["dfbetas"], atol=1e-12)
    if r["vif"]:
        assert_matches(islr.summary(fit).vif["VIF"], r["vif"])


@pytest.mark.filterwarnings("ignore:The fit is weighted")
def test_predictions(fit, r):
    new = dataset(r["data"]).loc[islr.fitted(fit).index[[4, 0, 2]]]
    assert_matches(islr.predict(fit, new, interval="confidence"), r["confidence"])
    assert_matches(islr.predict(fit, new, interval="prediction", level=0.8), r["prediction"])
    assert_matches(islr.predict(fit, new, se_fit=True)["se_fit"], r["se_fit"])
    if r["terms"]:
        assert_matches(islr.predict(fit, new, type="terms"), r["terms"], atol=1e-12)


def test_tables(fit, r):
    tables = {
        "type1": lambda: islr.anova(fit),
        "type2": lambda: islr.anova(fit, type=2),
        "type3": lambda: islr.anova(fit, type=3),
        "drop1": lambda: islr.drop1(fit, test="F"),
        "drop1_chisq": lambda: islr.drop1(fit, test="Chisq"),
    }
    for name, expected in saved(r["tables"]):
        actual = lines(tables[name]())
        if name == "type3":
            assert "sum contrasts" in actual.pop()
        assert actual == lines(expected), name


def test_robust_errors(fit, r):
    special = {"NW_lag": {"lag": 2, "prewhite": False}, "cluster": {"cluster": r["cluster"]}}
    for name, expected in saved(r["robust"]):
        with np.errstate(invalid="ignore"), islr.errors.quietly():
            covariance = islr.vcov(fit, **special.get(name, {"type": name}))
        errors = islr.summary(fit, vcov=covariance).coefficients["Std. Error"]
        assert_matches(errors, expected)


def test_residual_tests(fit, r):
    tests = {
        "bptest": lambda: islr.bptest(fit),
        "bptest_raw": lambda: islr.bptest(fit, studentize=False),
        "dwtest": lambda: islr.dwtest(fit),
        "dwtest_two_sided": lambda: islr.dwtest(fit, alternative="two.sided"),
    }
    for name, expected in saved(r["tests"]):
        result = tests[name]()
        assert_matches([result.statistic, result.p_value], list(expected.values()), atol=1e-14)
    outliers = islr.outlier_test(fit)
    assert_matches([outliers.statistic, outliers.table.iloc[0, 1]], list(r["outlier"].values()))
