import pickle

import numpy as np
import pytest
from scipy import stats

import islr_py as ip
from islr_py.errors import NotApplicableError, quietly

AUTO = ip.load_data("Auto").iloc[::3]


@pytest.mark.parametrize(
    ("model", "response", "terms", "options"),
    [
        (ip.lm, "mpg", "horsepower + factor(origin)", {}),
        (ip.lm, "mpg", "0 + weight + offset(year / 9)", {"weights": "origin - 1"}),
        (ip.lm, "mpg", "weight + I(2 * weight) + year", {}),
        (ip.glm, "I(mpg > 23)", "acceleration", {"family": "binomial"}),
        (ip.glm, "cylinders", "weight + offset(log(year))", {"family": "poisson"}),
        (ip.glm, "mpg", "weight", {"family": "gaussian", "link": "log", "weights": "origin"}),
    ],
)
def test_each_sample_is_a_refit_to_simulated_responses(model, response, terms, options):
    with quietly():
        fit = model(f"{response} ~ {terms}", AUTO, **options)
        drawn = ip.simulate(fit, 3, seed=4).fillna(0)
        refits = [model(f"{y} ~ {terms}", AUTO.join(drawn), **options) for y in drawn]
    result = ip.sampling_distribution(fit, nsim=3, seed=4)
    tables = np.array([refit.summary().coefficients.iloc[:, :2] for refit in refits])
    # An iteration from another start stops a little way off, and its weights are a step behind.
    exactness = (1e-9, 1e-9) if model is ip.lm else (1e-5, 1e-3)
    np.testing.assert_allclose(result.estimates, tables[:, :, 0], exactness[0])
    np.testing.assert_allclose(result.standard_errors, tables[:, :, 1], exactness[1])


@pytest.mark.parametrize("level", [0.5, 0.95])
def test_least_squares_theory_holds_even_in_a_tiny_sample(level):
    fit, n = ip.lm("mpg ~ weight", AUTO.iloc[:6], weights="acceleration"), 20_000
    table = fit.sampling_distribution(nsim=n, level=level, seed=1).table
    assert (abs(table["Coverage"] - level) < 4 * np.sqrt(level * (1 - level) / n)).all()
    assert (abs(table["SD"] / table["Formula SE"] - 1) < 4 / np.sqrt(2 * n)).all()
    assert (abs(table["Mean"] - fit.coef()) < 4 * table["SD"] / np.sqrt(n)).all()


@pytest.mark.parametrize(
    ("model", "formula", "options"),
    [
        (ip.glm, "I(mpg > 23) ~ acceleration", {"family": "binomial"}),
        (ip.glm, "origin ~ acceleration", {"family": "poisson"}),
        (ip.glm, "mpg ~ weight", {"family": "Gamma"}),
        (ip.glm_nb, "horsepower ~ year", {}),
    ],
)
def test_a_weighted_glm_s_spread_is_its_standard_error(model, formula, options):
    fit = model(formula, AUTO, weights="cylinders", **options)
    table = ip.sampling_distribution(fit, nsim=300, seed=1).table
    assert (abs(table["SD"] / table["Formula SE"] - 1) < 4 / np.sqrt(600)).all()


def test_coverage_counts_the_intervals_and_the_plot_shows_them(tmp_path):
    fit = ip.lm("mpg ~ weight + factor(origin)", AUTO)
    result = ip.sampling_distribution(fit, "factor(origin)", 30, 0.8, seed=2)
    assert list(result.estimates) == ["factor(origin)2", "factor(origin)3"]
    gaps = (result.estimates - fit.coef()[list(result.estimates)]) / result.standard_errors
    covers = gaps.abs() <= stats.t.ppf(0.9, fit.df_residual)
    np.testing.assert_allclose(result.coverage, covers.mean())
    assert result.charts("intervals")[0].title.startswith(f"{covers.iloc[:, 0].sum()} of")
    assert len(result.plot().axes) == 4
    assert str(pickle.loads(pickle.dumps(result))) == str(result)
    result.report(tmp_path / "page.html")
    assert "Formula SE" in (tmp_path / "page.html").read_text("utf-8")


@pytest.mark.parametrize("vcov", ["HC3", "NW", "~ name"])
@pytest.mark.parametrize(
    ("response", "options"), [("mpg", {"weights": "origin"}), ("origin", {"family": "poisson"})]
)
def test_robust_errors_are_those_of_a_refit(response, options, vcov):
    model = ip.glm if "family" in options else ip.lm
    fit = model(f"{response} ~ weight + year", AUTO, **options)
    drawn = AUTO.join(ip.simulate(fit, 2, seed=4))
    refits = [fit.update(f"sim_{k} ~ .", data=drawn) for k in (1, 2)]
    expected = [refit.tidy(vcov=vcov)["std.error"] for refit in refits]
    found = ip.sampling_distribution(fit, nsim=2, seed=4, vcov=vcov).standard_errors
    np.testing.assert_allclose(found, expected, 1e-9 if model is ip.lm else 1e-3)


def covariance_of(errors):
    x, year = AUTO.horsepower.to_numpy(float), AUTO.year.to_numpy()
    places = x.argsort(kind="stable").argsort()
    return {
        "skewed": np.eye(len(x)),
        "heavy": np.eye(len(x)),
        "unequal": np.diag((x - x.mean()) ** 2 / x.var()),
        "correlated": 0.5 ** abs(places[:, None] - places),
        "grouped": 0.5 * (year[:, None] == year) + 0.5 * np.eye(len(x)),
    }[errors]


@pytest.mark.parametrize("errors", ["skewed", "heavy", "unequal", "correlated", "grouped"])
def test_each_kind_of_error_spreads_the_estimates_as_its_covariance_implies(errors):
    fit, nsim = ip.lm("mpg ~ horsepower", AUTO), 4000
    by = "year" if errors == "grouped" else None
    table = ip.sampling_distribution(fit, nsim=nsim, seed=1, errors=errors, by=by).table
    rows = np.linalg.pinv(fit.model_matrix())
    spreads = fit.sigma() * np.sqrt(np.diag(rows @ covariance_of(errors) @ rows.T))
    np.testing.assert_allclose(table["SD"], spreads, rtol=0.06)
    assert (abs(table["Mean"] - fit.coef()) < 4 * spreads / np.sqrt(nsim)).all()


@pytest.mark.parametrize(
    ("errors", "vcov"), [("unequal", "HC3"), ("correlated", "NW"), ("grouped", "cluster")]
)
def test_coverage_falls_and_robust_errors_restore_it(errors, vcov):
    fit = ip.lm("mpg ~ year", AUTO)
    plain, robust = (
        ip.sampling_distribution(fit, "year", 300, seed=1, n=600, errors=errors, vcov=choice)
        for choice in (None, vcov)
    )
    assert plain.coverage["year"] == robust.table.loc["year", "Formula coverage"] < 0.9
    assert robust.coverage["year"] > 0.915
    assert f'fewer than promised. Try vcov="{vcov}"' in str(plain.describe().findings[-1])
    assert "to within chance" in str(robust.describe().findings[-1])
    assert len(robust.charts()) == 3


def test_four_times_the_rows_halve_the_error_and_skew_fades():
    fit = ip.lm("mpg ~ 1", AUTO)
    few, many = (fit.sampling_distribution(n=n, errors="skewed", seed=1) for n in (8, 3200))
    assert few.coverage.item() < 0.9 < 0.93 < many.coverage.item()
    fit = ip.glm("origin ~ weight", AUTO, family="poisson")
    table = fit.sampling_distribution(nsim=2, n=4 * len(AUTO), seed=1).table
    np.testing.assert_allclose(2 * table["Formula SE"], fit.tidy()["std.error"])


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("mpg ~ year", {"n": 2}, "at least 3"),
        ("mpg ~ year + I(mpg == max(mpg))", {"n": 8}, "cannot estimate"),
        ("mpg ~ year", {"errors": "skwed"}, "mean 'skewed'"),
        ("mpg ~ year", {"rho": 0.3}, "rho= goes with"),
        ("mpg ~ year", {"errors": "grouped", "rho": -0.3}, "at least 0"),
        ("mpg ~ year", {"errors": "unequal", "by": "-year"}, "not be negative"),
        ("mpg ~ 1", {"errors": "unequal"}, "equal variance"),
        ("mpg ~ year", {"vcov": "cluster"}, 'goes with errors="grouped"'),
        ("mpg ~ year", {"vcov": "HC9"}, "vcov= must be one of"),
        ("mpg ~ year", {"vcov": np.eye(2)}, "must be a name"),
    ],
)
def test_an_experiment_that_cannot_be_run_is_refused(formula, options, message):
    with pytest.raises(ip.DataError, match=message):
        ip.sampling_distribution(ip.lm(formula, AUTO), **options)


def test_separated_samples_are_left_out_with_a_note():
    fit = ip.glm("y ~ x", {"x": range(8), "y": [0, 0, 1, 0, 1, 0, 1, 1]}, "binomial")
    with pytest.warns(ip.IslrWarning, match="samples had no finite estimates"):
        result = ip.sampling_distribution(fit, nsim=40, seed=1)
    assert 2 < len(result.estimates) < 40
    assert result.estimates.abs().max().max() < 15


@pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")
@pytest.mark.parametrize(
    ("make", "options", "error", "message"),
    [
        (lambda: ip.tree("mpg ~ year", AUTO), {}, NotApplicableError, "nearest is boot"),
        (lambda: ip.gam("mpg ~ s(year)", AUTO), {}, NotApplicableError, "lm or glm"),
        (lambda: ip.glm("I(mpg > 23) ~ mpg", AUTO, "binomial"), {}, NotApplicableError, "separ"),
        (lambda: ip.lm("mpg ~ year", AUTO), {"what": "yaer"}, ip.DataError, "mean 'year'"),
        (lambda: ip.lm("mpg ~ year", AUTO), {"level": 95}, ip.DataError, "level="),
        (lambda: ip.lm("mpg ~ year", AUTO), {"nsim": 1}, ip.DataError, "nsim="),
    ],
)
def test_refusals(make, options, error, message):
    with pytest.raises(error, match=message):
        ip.sampling_distribution(make(), **options)
