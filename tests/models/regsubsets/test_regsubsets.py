from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from islr_py import DataError, IslrWarning, coef, cv, lm, predict, regsubsets, summary
from tests.support import assert_matches, dataset, lines, r_lines, r_results

R = r_results("selection")


def noise(n, p, seed=0):
    values = np.random.default_rng(seed).normal(size=(n, p + 1))
    return pd.DataFrame(values, columns=["y", *(f"x{j}" for j in range(p))])


def brute_force(data, size):
    x, y = (data - data.mean()).drop(columns="y").to_numpy(), data.y - data.y.mean()
    subsets = (x[:, columns] for columns in combinations(range(x.shape[1]), size))
    return min(((y - z @ np.linalg.lstsq(z, y)[0]) ** 2).sum() for z in subsets)


@pytest.mark.parametrize("r", R["subsets"], ids=lambda r: f"{r['data']}-{r['options']['method']}")
def test_subsets_and_criteria_are_those_of_leaps(r):
    fit = regsubsets(r["formula"], dataset(r["data"]), **r["options"])
    found = summary(fit)
    assert [set(row.index[row]) for _, row in found.which.iterrows()] == list(map(set, r["models"]))
    for name in ("rss", "rsq", "adjr2", "cp", "bic"):
        assert_matches(getattr(found, name), r[name], atol=1e-9)
    if r["printed"]:
        assert_matches(coef(fit, 3), r["coef"])
        assert r_lines(found)[2:] == lines(r["printed"])[1:]


def test_the_books_sizes_and_the_default_model():
    hitters = dataset("Hitters").dropna()
    fit = regsubsets("Salary ~ .", hitters)
    assert fit.best == {"bic": 6, "cp": 10, "adjr2": 11}
    chosen = lm("Salary ~ AtBat + Hits + Walks + CRBI + Division + PutOuts", hitters)
    assert_matches(predict(fit, hitters), predict(chosen, hitters))
    assert_matches(predict(fit, hitters, id=19), predict(lm("Salary ~ .", hitters)))


def test_the_cross_validated_size_is_the_books():
    fit = regsubsets("Salary ~ .", dataset("Hitters"), criterion="cv", seed=1)
    assert_matches(fit.criteria.cv, R["validated"])
    assert fit.id == 10


@pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")
@pytest.mark.parametrize(
    "data",
    [
        noise(30, 9),
        noise(7, 9),
        noise(30, 6).assign(a=lambda d: d.x0 + d.x1, b=lambda d: d.x2, c=0.1),
        noise(30, 7) * np.logspace(-8, 8, 8) ** 0.5,
    ],
    ids=["noise", "wide", "dependent", "units"],
)
def test_the_exhaustive_search_misses_nothing(data):
    rss = summary(regsubsets("y ~ .", data)).rss
    assert_matches(rss, [brute_force(data, size) for size in rss.index], rtol=1e-6)


def test_an_exact_fit_takes_no_extra_columns():
    fit = regsubsets("y ~ .", noise(30, 6).assign(y=lambda d: 2 * d.x1 + d.x4))
    assert fit.best == {"bic": 2, "cp": 2, "adjr2": 2}


def test_hybrid_lies_between_forward_and_exhaustive():
    best, hybrid, forward = (
        summary(regsubsets("Salary ~ .", dataset("Hitters"), method=method)).rss
        for method in ("exhaustive", "seqrep", "forward")
    )
    assert (best <= hybrid * (1 + 1e-12)).all()
    assert (hybrid <= forward * (1 + 1e-12)).all()
    assert hybrid[8] == pytest.approx(best[8])
    assert hybrid[8] < forward[8]


def test_forward_finds_the_signal_with_more_columns_than_rows():
    data = noise(50, 200).assign(y=lambda d: d.y + 3 * d.x7 - 3 * d.x90)
    with pytest.warns(IslrWarning, match="Cp is undefined"):
        fit = regsubsets("y ~ .", data, method="forward")
    assert list(coef(fit).index) == ["(Intercept)", "x7", "x90"]


def test_cross_validating_a_selection_on_noise_reports_no_skill():
    data = noise(60, 45)
    fit = regsubsets("y ~ .", data, method="forward", criterion="adjr2")
    assert cv(lm("y ~ " + " + ".join(coef(fit).index[1:]), data), seed=1).error < data.y.var()
    assert cv(fit, seed=1).error > data.y.var()


def test_folds_and_forced_columns_follow_a_refit():
    data = dataset("Carseats")
    folds = np.arange(400) % 4
    fit = regsubsets("Sales ~ .", data, criterion="cv", foldid=folds, force_in="ShelveLocGood")
    rows = np.flatnonzero(data.ShelveLoc != "Good")
    assert fit.refit(rows).foldid.tolist() == (folds[rows] + 1).tolist()


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((200, 60), {}, "too large"),
        ((20, 30), {"method": "backward"}, 'Use method="forward"'),
        ((20, 3), {"method": "forwards"}, "Did you mean 'forward'"),
        ((20, 3), {"nvmax": 0}, "nvmax"),
        ((20, 3), {"force_in": "x9"}, "'x9' is neither"),
        ((20, 3), {"force_in": "x1", "force_out": "x1"}, "both name"),
        ((20, 3), {"criterion": "cv", "nfolds": 21}, "more folds"),
        ((20, 3), {"nfolds": 5}, 'go with criterion="cv"'),
        ((20, 0), {}, "at least one predictor"),
        ((2, 3), {}, "2 rows"),
    ],
)
def test_bad_input_is_refused(shape, options, message):
    with pytest.raises(DataError, match=message):
        regsubsets("y ~ .", noise(*shape), **options)
