"""rlm against MASS, and on the models that MASS refuses."""

import re

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py import DataError, IslrWarning, rlm
from tests.support import assert_matches, dataset, lines, r_results

R = r_results("rlm")
pytestmark = pytest.mark.filterwarnings("ignore:rlm.. did not converge")


def table(name):
    saved = R["data"].get(name)
    return (
        pd.DataFrame(saved["values"], saved["index"], saved["columns"]) if saved else dataset(name)
    )


def fitted(case):
    name, formula, weights, setting = case.split("|")
    options = {"huber": {}, "MM": {"method": "MM"}}.get(setting, {"psi": f"psi.{setting}"})
    return rlm(formula, table(name), weights=None if weights == "NA" else weights, **options)


def assert_prints(ours, theirs):
    """Apart from the call, which R breaks over lines, and our notes."""
    after_call = theirs[re.search("^(Converged|Ran|Residuals)", theirs, re.MULTILINE).start() :]
    assert "\n".join(lines(after_call)) in "\n".join(lines(ours))


@pytest.mark.parametrize("case", [case for case in R["fits"] if not case.endswith("MM")])
def test_m_estimates_stop_where_mass_does(case):
    fit, saved = fitted(case), R["fits"][case]
    assert_matches(fit.summary().coefficients, saved["table"], 1e-7)
    assert_matches(fit.s, saved["s"], 1e-7)
    assert_matches(fit.w, saved["w"], atol=1e-7)
    assert fit.converged == saved["converged"]
    if saved["fit"]:
        assert_prints(fit, saved["fit"])
        assert_prints(fit.summary(), saved["summary"])


@pytest.mark.parametrize("case", [case for case in R["fits"] if case.endswith("MM")])
def test_mm_estimates_agree_as_far_as_mass_converges(case):
    """MASS stops refining at about the fourth digit."""
    fit, saved = fitted(case), R["fits"][case]
    values, errors, _ = np.array(saved["table"]["values"]).T
    assert_matches((fit.coef() - values) / errors, 0 * values, atol=0.001)
    assert_matches(fit.estimates.standard_errors, errors, 1e-4)
    assert_matches(fit.s, saved["s"], 1e-4)


def test_inference_is_that_of_r():
    data, saved = dataset("warpbreaks"), R["warpbreaks"]
    fit = rlm("breaks ~ wool + tension", data)
    assert_matches(fit.confint(), saved["confint"])
    assert_matches(fit.predict(data), saved["fitted"])
    assert_matches(fit.glance().iloc[0].drop("converged"), saved["glance"])
    means = islr.emmeans(fit, "~ tension").tidy()
    assert_matches(means[["estimate", "std.error", "conf.low", "conf.high"]], saved["means"])
    assert_matches(fit.vcov("HC0"), saved["HC0"], 1e-7)
    assert_matches(fit.vcov(cluster=np.tile(np.arange(27), 2)), saved["clustered"], 1e-7)
    first = fit.predict(data.head(1), interval="confidence")[["lwr", "upr"]]
    assert_matches(first.iloc[0], saved["confint"]["values"][0])
    assert "psi = psi.bisquare" in str(fit.update(psi="bisquare").r_code)


@pytest.mark.parametrize("method", ["M", "MM"])
def test_aliased_columns_zero_weights_and_offsets_change_nothing(method):
    data = dataset("mtcars").assign(w=lambda cars: cars.carb - 1)
    plain = rlm("I(mpg - qsec) ~ wt", data[data.w > 0], weights="w", method=method)
    with pytest.warns(IslrWarning, match="aliased"):
        fit = rlm("mpg ~ wt + I(2 * wt)", data, weights="w", offset="qsec", method=method)
    assert_matches(fit.coefficient_table()[:2], plain.coefficient_table(), 1e-5)
    assert (fit.w[data.w == 0] == 0).all()
    assert "+ offset(qsec)" in str(fit.r_code)


def test_an_exact_fit_has_no_standard_errors():
    data = pd.DataFrame({"x": range(10), "y": [*range(9), 30]})
    with pytest.warns(IslrWarning, match="9 of the 10 rows are fitted exactly"):
        fit = rlm("y ~ x", data, method="MM")
    assert_matches(fit.coef(), [0, 1], atol=1e-9)
    assert fit.tidy()["std.error"].isna().all()
    assert "1 of the 10 rows" in islr.check(fit).table.finding["weighted_down"]


def test_a_response_that_is_mostly_one_value_gets_a_note():
    with pytest.warns(IslrWarning, match="Most rows have the same"):
        rlm("I(dist > 80) ~ speed", dataset("cars"))


def test_check_and_report_name_the_dinosaurs_without_alarm():
    fit = rlm("log(brain) ~ log(body)", table("Animals"), method="MM")
    checks = islr.check(fit).table
    assert set(checks.verdict) <= {"ok", "not assessed"}
    assert "Brachiosaurus, Dipliodocus, Triceratops" in checks.finding["weighted_down"]
    html = islr.report(fit).html
    assert all(text in html for text in ("Triceratops", "0.751", "0.496"))
    assert "Triceratops" not in islr.report(fit, rows=False).html


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "MM", "psi": "huber"}, "always uses the bisquare"),
        ({"psi": "tukey"}, "bisquare"),
        ({"subset": [0, 2]}, "more rows"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(DataError, match=message):
        rlm("dist ~ speed", dataset("cars"), **options)
