"""The findings in a report, and the tables and plots that go with them."""

import numpy as np
import pandas as pd
import pytest

from islr_py import DataError, findings, gam, glm, knn, lm, polr
from islr_py.results.charts import Band, Intervals, Line
from islr_py.results.document import Bullets, Panels, Part, Tabular
from tests.assess.findings.test_findings import MTCARS, days, ranks
from tests.reporting.fits import blocks, content
from tests.support import dataset

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")


def layers(chart, kind):
    return [layer for layer in chart.layers if isinstance(layer, kind)]


def test_a_report_prints_the_findings_in_their_order():
    fit = lm("mpg ~ factor(cyl) + wt * hp + qsec", MTCARS)
    page, wanted = content(fit, focus="qsec"), list(findings(fit, "qsec").sentence)
    (rest,) = blocks(page, Bullets, Part.ESTIMATES)
    assert [str(text) for text in [*page.findings, *rest.items] if "p " in str(text)] == wanted


def test_every_uncorrected_test_is_marked_or_gone():
    page = content(fit := days())
    coefficients, terms = blocks(page, Tabular, Part.ESTIMATES)
    assert coefficients.frame["Std. Error"].equals(fit.coefficient_table()["Std. Error"])
    assert "do not allow for what the checks found (overdispersion)" in str(coefficients.caption)
    assert terms.frame.iloc[:, -1]["Lrn"] > 0.05
    assert not any("p <" in headline.meaning for headline in page.headlines)
    assert "p < 0.001" in content(lm("mpg ~ wt", MTCARS)).headlines[2].meaning


def test_bands_and_intervals_follow_the_question():
    fit, asked = lm("mpg ~ wt", MTCARS), {"vcov": "HC1", "level": 0.8}
    page = content(fit, **asked)
    (band,) = layers(blocks(page, Panels, Part.ESTIMATES)[0].charts[0], Band)
    limits = fit.predict(pd.DataFrame({"wt": band.x}), interval="confidence", **asked)
    np.testing.assert_allclose(band.upper, limits["upr"])
    table = blocks(page, Tabular, Part.ESTIMATES)[0].frame
    np.testing.assert_allclose(table[["Lower", "Upper"]], fit.confint(level=0.8))


def test_without_errors_to_trust_there_are_no_bands():
    page = content(gam("wage ~ s(age, 4) + education", dataset("Wage")))
    age, education = blocks(page, Panels, Part.ESTIMATES)[0].charts
    assert not layers(age, Band)
    assert all(np.array_equal(k.lower, k.upper) for k in layers(education, Intervals))


def test_a_model_of_factors_leads_with_its_means():
    data = dataset("ToothGrowth")
    means = content(lm("len ~ supp * factor(dose)", data)).opening.frame
    assert means.index[0] == "dose = 0.5, supp = OJ"
    np.testing.assert_allclose(
        means["Estimate"], data.groupby(["dose", "supp"], observed=True).len.mean()
    )
    assert content(lm("len ~ supp + dose", data)).opening is None


def test_the_means_of_counts_are_rates_and_those_of_classes_are_shares():
    data = dataset("Insurance")
    rates = content(glm("Claims ~ Age + offset(log(Holders))", data, "poisson")).opening.frame
    totals = data.groupby("Age", observed=True)[["Claims", "Holders"]].sum()
    np.testing.assert_allclose(rates["Estimate"], totals.Claims / totals.Holders)
    shares = content(polr("Sat ~ Cont", dataset("housing"), weights="Freq")).opening.frame
    assert list(shares) == ["Low", "Medium", "High"]
    np.testing.assert_allclose(shares.sum(axis=1), 1)


@pytest.mark.parametrize("formula", ["pay ~ rank + age", "pay ~ rank * age"])
def test_no_senior_is_plotted_at_a_junior_age(formula):
    (chart,) = lm(formula, ranks()).charts("effects")
    drawn = [line.x[np.isfinite(line.y)][[0, -1]] for line in layers(chart, Line)]
    np.testing.assert_allclose(drawn, [(20, 29), (26, 44), (40, 65)], atol=0.25)


def test_a_logged_predictor_has_a_log_axis():
    logged, plain = lm("mpg ~ log(hp) + wt + log(wt)", MTCARS).charts("effects")
    assert (logged.x.log, plain.x.log) == (True, False)


def test_a_question_needs_coefficients():
    with pytest.raises(DataError, match="focus= is for a model with coefficients"):
        content(knn("mpg ~ wt", MTCARS), focus="wt")
