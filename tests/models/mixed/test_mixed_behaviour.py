"""Bad input, hazards and awkward data for lmer and glmer."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import islr_py as islr
from islr_py import DataError, IslrError, IslrWarning, glmer, lmer
from islr_py.numerics import mixed_optimum
from islr_py.numerics.block_elimination import Eliminated, GroupedColumns
from tests.support import dataset

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")

SLEEP = dataset("sleepstudy").assign(row=range(180), one=1, noise=np.cos(np.arange(180) ** 2))
SLOPES = "Reaction ~ Days + (Days | Subject)"


@pytest.fixture(scope="module")
def fit():
    return lmer(SLOPES, SLEEP)


@pytest.mark.parametrize("layout", ["nested", "sparse", "dense"])
def test_block_elimination_agrees_with_dense_algebra(layout):
    rng, a = np.random.default_rng(1), np.arange(360) // 3
    uneven = np.unique(np.sqrt(a * 9).astype(int), return_inverse=True)[1]
    b = {"nested": uneven, "sparse": np.arange(360) % 45, "dense": np.arange(360) % 4}[layout]
    codes, weights = [a, b], rng.uniform(size=360)
    effects, factors = rng.normal(size=(2, 2, 360)), rng.normal(size=(2, 2, 2))
    indicators = [np.eye(g.max() + 1)[g] for g in codes]
    z = np.hstack(
        [e[:, None] * g for g, part in zip(indicators, effects, strict=True) for e in part]
    )

    def dense(first, second):
        turned = np.hstack(
            [
                z[:, :240] @ np.kron(first, np.eye(120)),
                z[:, 240:] @ np.kron(second, np.eye(b.max() + 1)),
            ]
        )
        return turned, turned.T * weights @ turned + np.eye(z.shape[1])

    grouped = GroupedColumns(codes, effects)
    system = Eliminated(grouped.cross_products(weights), factors)
    turned, matrix = dense(*factors)
    assert_allclose(system.log_determinant, np.linalg.slogdet(matrix)[1])
    assert_allclose(
        system.row_variances(grouped), np.diag(turned @ np.linalg.solve(matrix, turned.T))
    )
    step = 1e-6 * rng.normal(size=(2, 2, 2))
    up, down = (np.linalg.slogdet(dense(*factors + s)[1])[1] for s in (step, -step))
    assert_allclose(np.vdot(system.gradient(), step), (up - down) / 2, rtol=1e-5)


def test_units_and_origins_change_nothing(fit):
    moved = lmer(
        SLOPES, SLEEP.assign(Days=1e4 * (SLEEP.Days + 2000), Reaction=SLEEP.Reaction + 1e9)
    )
    assert not moved.notes
    assert_allclose(moved.residuals(), fit.residuals(), atol=1e-4)
    assert_allclose(moved.anova(), fit.anova(), rtol=1e-4)
    assert_allclose(1e4 * moved.confint([1, 5]), fit.confint([1, 5]), rtol=1e-4)


def test_a_tiny_residual_gives_the_mean_squares_estimates():
    data = SLEEP.assign(y=1e3 * np.cos(SLEEP.row // 10) + SLEEP.noise / 10)
    table = islr.anova(islr.lm("y ~ Subject", data))["Mean Sq"].to_numpy()
    found = lmer("y ~ (1 | Subject)", data)
    assert_allclose(found.var_corr().tidy().vcov, [(table[0] - table[1]) / 10, table[1]], rtol=1e-4)
    assert not found.notes


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("Reaction ~ Days", "no random term.*lm"),
        ("Reaction ~ (1 | one)", "only one level"),
        ("Reaction ~ (1 | row)", "one row for each level"),
        ("Reaction ~ (1 | noise)", "noise is continuous"),
        ("Reaction ~ (factor(Days) | Subject)", "180 random effects"),
        ("Reaction ~ (one | Subject)", "one is constant"),
        ("Reaction ~ (1 | ifelse(row < 90, 'a:b', 'a'):ifelse(Days < 5, 'c', 'b:c'))", "one name"),
        ("Days ~ I(2 * Days) + (1 | Subject)", "exactly"),
        ("floor(row / 10) ~ (1 | Subject)", "does not vary within"),
    ],
)
def test_bad_input_names_its_cause(formula, cause):
    with pytest.raises(IslrError, match=cause):
        lmer(formula, SLEEP)


@pytest.mark.parametrize(
    ("formula", "family", "cause"),
    [
        ("Days ~ (1 | Subject)", "gaussian", "use lmer"),
        ("Reaction ~ (1 | Subject)", "poisson", "whole counts"),
        ("Days > 3 ~ (1 | row)", "binomial", "one row for each level"),
    ],
)
def test_glmer_refuses_what_it_cannot_fit(formula, family, cause):
    with pytest.raises(DataError, match=cause):
        glmer(formula, SLEEP, family)


def test_a_few_doses_may_be_groups():
    assert lmer("Reaction ~ (1 | dose)", SLEEP.assign(dose=SLEEP.Days / 4)).n_groups == {"dose": 10}


@pytest.mark.parametrize(
    ("random", "cause", "simpler"),
    [
        ("(1 | Subject) + (1 | Days)", "groups of Days is 0", "(1 | Subject)"),
        ("(noise | Subject)", "of Subject have a correlation of", "(noise || Subject)"),
    ],
)
def test_a_singular_fit_offers_a_formula_that_runs(random, cause, simpler):
    (note,) = lmer(f"Reaction ~ Days + {random}", SLEEP).notes
    assert cause in note
    assert lmer(re.search('"(.*)"', note)[1], SLEEP).formula == f"Reaction ~ Days + {simpler}"


def test_hazards_are_noted(monkeypatch):
    assert "fixed or random" in lmer("Reaction ~ Subject + (1 | Subject)", SLEEP).notes[0]
    assert "repeats" in lmer(f"{SLOPES} + (1 | Subject)", SLEEP).notes[0]
    assert "no group has a slope" in lmer("Reaction ~ (I(row < 90) | Subject)", SLEEP).notes[0]
    separated = glmer("noise > 0 & Days > 0 ~ I(Days > 0) + (1 | Subject)", SLEEP, "binomial")
    assert "separation" in separated.notes[-1]
    assert separated.summary().coefficients["Pr(>|z|)"].isna().all()
    assert "never varies" in glmer("row < 90 ~ (1 | Subject)", SLEEP, "binomial").notes[-1]
    monkeypatch.setattr(mixed_optimum, "_ROUNDS", 0)
    assert "did not converge" in lmer(SLOPES, SLEEP).notes[-1]


def test_aliased_columns_and_zero_weights_change_nothing(fit):
    aliased = fit.update(". ~ . + I(2 * Days)")
    assert_allclose(aliased.summary().coefficients, fit.summary().coefficients, rtol=1e-5)
    assert "Type II " in str(aliased.anova())
    weighted, fewer = fit.update(weights="1 * (row > 14)"), fit.update(subset="row > 14")
    assert_allclose(weighted.summary().coefficients, fewer.summary().coefficients, rtol=1e-4)
    assert_allclose(weighted.bic(), fewer.bic())


def test_a_new_group_gets_the_population_value(fit):
    new = pd.DataFrame({"Days": [3, 3], "Subject": ["308", "new"]})
    with pytest.warns(IslrWarning, match="1 row.*'new'"):
        assert_allclose(fit.predict(new), [fit.fitted()[3], fit.fixef() @ [1, 3]])
    for none in ("NA", "~0", np.nan, pd.NA):
        assert_allclose(fit.predict(new[["Days"]], re_form=none), fit.fixef() @ [1, 3])
    with pytest.raises(DataError, match="no Subject"):
        fit.predict(new[["Days"]])
    band = fit.without_training().predict({"Days": [0]}, re_form="NA", interval="confidence")
    assert_allclose(band.iloc[0, 1:], fit.summary(level=0.95).conf_int.iloc[0])


def test_only_likelihoods_that_compare_are_compared(fit):
    with pytest.raises(DataError, match="not nested"):
        fit.anova(fit.update("Reaction ~ Days + (1 | Days)"))
    assert "below 0" in str(fit.anova(fit.update("Reaction ~ Days + (1 | Subject)")))
    assert "below 0" not in str(fit.anova(fit.update("Reaction ~ Days + (Days || Subject)")))
    with pytest.warns(IslrWarning, match="by ML"):
        assert islr.step(fit.update(". ~ . + noise"), trace=False).formula == SLOPES
    table = islr.compare(a=fit, b=fit.update(". ~ . - Days"), folds=np.arange(180) // 90).table
    assert_allclose(table.AIC["a"], fit.update(REML=False).aic())
