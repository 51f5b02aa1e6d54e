"""Sampling weights and Poisson risks get robust errors, and keep their model."""

import numpy as np
import pandas as pd
import pytest

from islr_py import check, findings, glm, lm, report
from tests.benchmarks.check_rates import run_remedy
from tests.support import assert_matches, r_results, weighted_nhefs

R = r_results("study_guides")
FIGURES = ["estimate", "conf.low", "conf.high"]
ROBUST = 'summary(fit, vcov="HC3")'


@pytest.mark.parametrize(
    ("fitted", "expected"),
    [
        (lambda d: lm("wt82_71 ~ qsmk", d, weights="w"), R["weighted"]["lm"]),
        (lambda d: glm("death ~ qsmk", d, "quasibinomial", weights="w"), R["weighted"]["glm"]),
        (lambda d: glm("death ~ qsmk + age", d, "poisson"), R["risk_ratio"]),
    ],
    ids=["weighted means", "weighted odds", "risk ratio"],
)
def test_the_findings_have_sandwichs_interval(fitted, expected):
    fit = fitted(weighted_nhefs())
    assert check(fit).advice == ROBUST
    assert_matches(findings(fit, focus="qsmk")[FIGURES].iloc[0], expected, rtol=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_precisions_and_exposures_are_not_taken_for_sampling_weights(seed):
    rng = np.random.default_rng(seed)
    x, w, e = rng.normal(size=400), np.exp(rng.normal(size=400)), rng.normal(size=400)
    data = pd.DataFrame({"x": x, "w": w, "precise": x + e / np.sqrt(w), "sampled": x + e})
    data["rate"] = rng.poisson(3 * w) / w
    assert check(lm("precise ~ x", data, weights="w")).corrected_errors is None
    assert check(glm("rate ~ x", data, "quasipoisson", weights="w")).corrected_errors is None
    assert check(lm("sampled ~ x", data, weights="w")).advice == ROBUST


def test_a_yes_or_no_with_an_exposure_is_a_rate():
    fit = glm("death ~ qsmk + offset(log(smokeyrs))", weighted_nhefs(), "poisson")
    assert check(fit).table.verdict["nonconstant_variance"] == "not assessed"


def test_a_report_does_not_advise_what_the_reader_has_done():
    fit = lm("wt82_71 ~ qsmk", weighted_nhefs(), weights="w")
    done, ignored = (report(fit, vcov=kind).html for kind in ("HC3", "const"))
    assert "The findings allow for this" in done
    assert "Try this first" not in done
    assert "The findings allow for this" not in ignored
    assert "Try this first" in ignored


def test_the_remedy_for_missing_data_compares_the_rows_lost():
    data = weighted_nhefs()
    data["weight then"] = data.wt71.where(data.age < 55)
    fit = lm("wt82_71 ~ age + `weight then`", data)
    table = run_remedy(check(fit).table.remedy["missing_data"], fit, data).to_frame()
    assert table.n[:3].tolist() == [len(data), (data.age >= 55).sum(), (data.age < 55).sum()]
