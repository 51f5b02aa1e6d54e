import numpy as np
import pandas as pd
import pytest

from islr_py import DataError, IslrWarning, anova, loess, predict, summary
from tests.support import assert_matches, dataset, r_lines, r_results

R = r_results("smoothers")


def hills(n, width=1, seed=1):
    random = np.random.default_rng(seed)
    data = pd.DataFrame(random.uniform(size=(n, width)), columns=list("abcd")[:width])
    mean = np.sin(4 * data).sum(axis=1)
    return data.assign(mean=mean, y=mean + random.normal(size=n) / 2)


@pytest.mark.parametrize("case", R["loess"], ids=lambda c: f"{c['formula']} {c['options']}")
def test_agrees_with_r(case):
    fit = loess(case["formula"], dataset(case["data"]), **dict(case["options"]))
    assert_matches(fit.fitted(), case["fitted"], 1e-7)
    assert_matches(fit.robust, case["robust"], 1e-6)
    for name, expected in case["figures"].items():
        assert getattr(fit, name.replace(".", "_")) == pytest.approx(expected, rel=1e-7), name
    predicted = predict(fit, case["new"], se_fit=True)
    assert_matches(predicted.fit, case["predicted"], 1e-7)
    assert_matches(predicted.se_fit, case["se"], 1e-7)
    ours, theirs = (
        r_lines(str(text).partition("\n\n")[2]) for text in (summary(fit), case["summary"])
    )
    assert ours == theirs


@pytest.mark.parametrize("case", R["wage_loess"], ids=lambda case: case["span"])
def test_the_books_fits(case):
    fit = loess("wage ~ age", dataset("Wage"), span=case["span"])
    assert_matches(fit.fitted(), case["fitted"])
    assert fit.df == pytest.approx(case["df"])
    assert fit.s == pytest.approx(case["s"], rel=1e-4)


def test_anova():
    fits = [loess("dist ~ speed", dataset("cars"), span=span) for span in (0.75, 0.5)]
    assert_matches(anova(*fits), R["loess_anova"])


def test_anova_refuses_fits_that_are_not_nested():
    data = hills(60, 2)
    with pytest.raises(DataError, match="not nested"):
        anova(loess("y ~ a", data), loess("y ~ b", data))


def test_anova_does_not_favour_a_more_flexible_fit_that_is_worse():
    data = hills(100).assign(y=lambda rows: 50 * rows.a**2 + rows.y)
    simple, flexible = loess("y ~ a", data, span=2), loess("y ~ a", data, span=0.4, degree=0)
    assert flexible.enp > simple.enp
    assert flexible.deviance() > simple.deviance()
    assert anova(simple, flexible).iloc[1, -1] == 1


def test_rows_without_weight_play_no_part():
    data = hills(60)
    weighted, dropped = (
        loess("y ~ a", data, weights=data.index % 4 > 0),
        loess("y ~ a", data[data.index % 4 > 0]),
    )
    assert_matches(weighted.fitted()[dropped.frame.index], dropped.fitted())
    assert weighted.s == pytest.approx(dropped.s)


@pytest.mark.parametrize(("formula", "tolerance"), [("y ~ a", 1e-3), ("y ~ a + b", 5e-3)])
def test_interpolation_is_close_to_the_direct_surface(formula, tolerance):
    data = hills(3_100, formula.count("+") + 1)
    grid, direct = (loess(formula, data, span=0.3, surface=kind) for kind in ("auto", "direct"))
    gaps = grid.fitted() - direct.fitted()
    assert 0 < gaps.abs().max() < tolerance
    assert 0.3 < grid.interpolation_error / np.sqrt(np.mean(gaps**2)) < 3
    assert_matches([grid.df, grid.enp, grid.s], [direct.df, direct.enp, direct.s], 5e-3)
    assert_matches(*(predict(fit, se_fit=True).se_fit for fit in (grid, direct)), 0.02)
    assert "interpolate" in str(summary(grid))


def test_a_hundred_thousand_distinct_values():
    data = hills(100_000)
    assert (loess("y ~ a", data, span=0.3).fitted() - data["mean"]).abs().max() < 0.04


def test_bands_cover():
    covered = []
    for seed in range(40):
        data = hills(120, seed=seed)
        band = predict(loess("y ~ a", data, span=0.5), interval="confidence")
        covered.append(data["mean"].between(band.lwr, band.upr).mean())
    assert 0.92 < np.mean(covered) < 0.98


def test_a_robust_fit_survives_data_that_it_fits_exactly():
    x = np.arange(40.0)
    fit = loess("y ~ x", {"x": x, "y": np.where(x == 20, 500, 2 * x)}, family="symmetric")
    assert_matches(fit.fitted(), 2 * x, 0, 1e-6)


def test_hazards_are_noted():
    with pytest.warns(IslrWarning, match="year takes too few distinct values"):
        loess("wage ~ year", dataset("Wage"), span=0.3)
    with pytest.warns(IslrWarning, match=r"age is outside its training range \(18 to 80\)"):
        predict(loess("wage ~ age", dataset("Wage")), {"age": [90]})


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("wage ~ age", {"span": 0.001}, "span of age is too small.*span=0.002"),
        ("wage ~ year", {"span": 0.1}, "span of year is too small: 513 rows share"),
        ("wage ~ age", {"degree": 3}, "degree= must be at most 2"),
        ("wage ~ age + race", {}, "race has the levels"),
        ("wage ~ poly(age, 5)", {}, "one to 4 predictors"),
        ("wage ~ I(0 * age)", {}, "same in every row"),
        ("wage ~ age + I(0 * year)", {}, "same in every row"),
        ("health ~ age", {}, "numeric response"),
    ],
)
def test_bad_input(formula, options, message):
    with pytest.raises(DataError, match=message):
        loess(formula, dataset("Wage"), **options)
