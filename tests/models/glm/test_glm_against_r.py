"""glm and glm_nb against R, MASS, car and sandwich: see tests/reference/glm.R."""

from functools import cache

import numpy as np
import pytest

from islr_py import glm, glm_nb
from tests.support import assert_matches, dataset, lines, r_results

R = dict(r_results("glm"))
SEPARATED = R.pop("separated")
pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")
every_case = pytest.mark.parametrize("name", R)


def fit_of(case):
    rows = {name: case[name] for name in ("subset", "weights") if name in case}
    if case["family"] == "nb":
        return glm_nb(case["formula"], dataset(case["data"]), **rows)
    return glm(case["formula"], dataset(case["data"]), case["family"], **rows)


@cache
def fitted(name):
    return fit_of(R[name])


def tolerance(name):
    """glm takes R's very steps. MASS stops its search for theta sooner than we do."""
    return 1e-4 if R[name]["family"] == "nb" else 1e-7


def below_call(text):
    text = str(text)
    return lines(text[text.index("Coefficients") :].split("\nNote:")[0])


@every_case
def test_printed_text(name):
    assert below_call(fitted(name).summary()) == lines(R[name]["summary"])
    assert below_call(fitted(name)) == lines(R[name]["print"])


@pytest.mark.parametrize("name", SEPARATED)
def test_summary_under_separation(name):
    fit = fit_of(SEPARATED[name])
    assert_matches(fit.summary().coefficients, SEPARATED[name]["coefficients"], 1e-5)
    assert (fit.iter, fit.converged) == (SEPARATED[name]["iter"], SEPARATED[name]["converged"])
    assert fit.separation is not None


@every_case
def test_estimates(name):
    fit, expected, rtol = fitted(name), R[name], tolerance(name)
    assert_matches(fit.summary().coefficients, expected["coefficients"], rtol, atol=1e-30)
    figures = [fit.deviance(), fit.null_deviance, fit.log_lik(), fit.aic(), fit.nobs()]
    assert_matches(figures, expected["figures"], rtol)
    assert fit.separation is None
    if expected["theta"]:
        assert_matches([fit.theta, fit.se_theta], expected["theta"], rtol)
    if expected["vif"]:
        assert_matches(fit.vif()["VIF"], expected["vif"], rtol)
    for kind, errors in (expected["robust"] or {}).items():
        vcov = fit.vcov("NW", lag=2, prewhite=False) if kind == "NW" else kind
        assert_matches(fit.summary(vcov).coefficients["Std. Error"], errors, rtol)


@every_case
def test_intervals(name):
    fit, expected = fitted(name), R[name]
    assert_matches(fit.confint(method="wald"), expected["wald"], tolerance(name))
    limits = fit.confint().dropna().to_numpy()
    widths = np.diff(limits)
    interpolated = np.array(expected["confint"], dtype=float)[fit.solution.kept]
    assert np.abs((limits - expected["exact"]) / widths).max() < 1e-5
    assert np.abs((limits - interpolated) / widths).max() < 1e-3


@every_case
def test_residuals_and_influence(name):
    fit, expected, rtol = fitted(name), R[name], tolerance(name)
    for kind, values in expected["residuals"].items():
        assert_matches(fit.residuals(kind), values, rtol, atol=1e-10)
    assert_matches(fit.residuals("partial"), expected["partial"], rtol, atol=1e-10)
    for verb, values in expected["influence"].items():
        assert_matches(getattr(fit, verb)(), values, rtol, atol=1e-10)
    assert_matches(fit.outlier_test().table.iloc[0, :2], expected["outlier"], rtol, atol=1e-15)


@every_case
@pytest.mark.parametrize("scale", ["link", "response"])
def test_predictions(name, scale):
    rows = dataset(R[name]["data"]).iloc[[1, 4, 10]]
    predicted = fitted(name).predict(rows, type=scale, se_fit=True)
    assert_matches(predicted, R[name][scale], tolerance(name))


TABLES = {
    "anova": lambda fit, smaller, scope: fit.anova(),
    "nested": lambda fit, smaller, scope: smaller().anova(fit),
    "type2": lambda fit, smaller, scope: fit.anova(type=2),
    "type3": lambda fit, smaller, scope: fit.anova(type=3),
    "drop1": lambda fit, smaller, scope: fit.drop1(test="Chisq"),
    "add1": lambda fit, smaller, scope: smaller().add1(scope, test="Chisq"),
    "rao": lambda fit, smaller, scope: fit.anova(test="Rao"),
    "anova_f": lambda fit, smaller, scope: fit.anova(test="F"),
    "reversed": lambda fit, smaller, scope: fit.anova(smaller(), test="Chisq"),
    "drop1_bic": lambda fit, smaller, scope: fit.drop1(k=5),
    "drop1_rao": lambda fit, smaller, scope: fit.drop1(test="Rao"),
    "drop1_f": lambda fit, smaller, scope: fit.drop1(test="F"),
    "add1_f": lambda fit, smaller, scope: smaller().add1(scope, test="F"),
    "type2_f": lambda fit, smaller, scope: fit.anova(type=2, test="F"),
    "type2_wald": lambda fit, smaller, scope: fit.anova(type=2, test="Wald"),
    "hypothesis": lambda fit, smaller, scope: fit.linear_hypothesis(f"{fit.coef().index[1]} = 0"),
}


@pytest.mark.parametrize(
    ("name", "kind"),
    [(name, kind) for name in R for kind, text in R[name]["tables"].items() if text],
)
def test_printed_tables(name, kind):
    fit, last = fitted(name), R[name]["last"]
    table = TABLES[kind](fit, lambda: fit.update(f". ~ . - {last}"), f"~ . + {last}")
    text = repr(table)
    if fit.event:
        first, text = text.split("\n", 1)
        assert first == f"Modelled: P({fit.event})"
    # Under R's lines: the contrasts used; or a blank line, a header and the estimate.
    added = {"type3": 1, "hypothesis": 3}.get(kind, 0)
    assert lines(text)[: -added or None] == lines(R[name]["tables"][kind])
