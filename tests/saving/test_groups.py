"""Saved penalised, mixed, multistratum and survival models, and what their files leave out."""

from unittest import mock

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py.errors import DataError, NeedsRowsError
from islr_py.formula import terms
from islr_py.saving import archive
from tests.contract.test_saving import (
    assert_every_verb_works_or_says_why,
    contents,
    without_note_on_rows,
)
from tests.saving.test_models import assert_kept

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")

N, RANDOM = 72, np.random.default_rng(2)
DATA = pd.DataFrame(
    {
        "who": np.repeat([f"Secret {k}" for k in range(12)], 6),
        "number": np.repeat(7_654_321 + np.arange(12), 6),
        "arm": np.repeat(["new", "old"], 36),
        "visit": np.tile(["a", "bb", "ccc"], 24),
        "Price": RANDOM.normal(size=N),
        "y": np.repeat(RANDOM.normal(size=12), 6) + RANDOM.normal(size=N),
        "count": RANDOM.poisson(np.repeat(RANDOM.uniform(1, 9, 12), 6)),
        "time": RANDOM.uniform(2, 9, N),
        "status": RANDOM.integers(1, 3, N),
        "w": RANDOM.uniform(1, 2, N),
    }
)
GAPPY = DATA.assign(Price=DATA.Price.mask(DATA.index == 9))
NEW = DATA.iloc[::7].assign(who=["Stranger", *DATA.who[7::7]])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.islr"


def summary(fit):
    return without_note_on_rows(str(fit.summary()))


def predicting(**choices):
    return lambda fit: fit.predict(NEW, **choices)


def assert_no_labels(fit, path):
    everything = b"".join(contents(fit.save_model(path)).values())
    for secret in (b"Secret", b"76543"):
        assert secret not in everything


@pytest.mark.parametrize(
    ("model", "formula", "options"),
    [
        (islr.ridge, "y ~ Price + visit", {"penalty_factor": {"visit": 2}, "weights": "w"}),
        (islr.lasso, "count ~ Price + visit", {"family": "poisson", "offset": "log(w)"}),
        (islr.glmnet, "arm ~ 0 + Price + y", {"family": "binomial", "alpha": 0.5}),
        (islr.cv_glmnet, "y ~ Price + visit", {"foldid": np.arange(N) % 3, "alpha": 0}),
        (
            islr.cv_glmnet,
            "Surv(time, status) ~ Price + y + strata(who)",
            {"family": "cox", "nfolds": 3},
        ),
    ],
)
def test_a_path_answers_at_its_own_penalties_and_never_guesses(model, formula, options, path):
    fit = model(formula, GAPPY, nlambda=6, **options)
    named = [predicting(s=["min", "1se"])] * (model is islr.cv_glmnet)
    verbs = [summary, islr.tidy, islr.glance, predicting(s=fit.lambda_, type="response"), *named]
    assert_kept(fit, path, verbs, [predicting(s=0.0123), lambda fit: fit.coef(s=0)])
    assert_no_labels(fit, path)
    assert DATA.time.to_numpy()[0].tobytes() not in b"".join(contents(path).values())
    with pytest.raises(NeedsRowsError, match=r"fit\.lambda_.*lambda_=0.0123"):
        islr.load_model(path).coef(s=0.0123)


@pytest.mark.parametrize(
    ("model", "formula", "options"),
    [
        (islr.lmer, "y ~ arm * visit + (Price | who)", {"weights": "w"}),
        (islr.lmer, "y ~ Price + I(2 * Price) + (Price || who) + (1 | arm/visit)", {"REML": False}),
        (islr.glmer, "count ~ Price + offset(log(w)) + (1 | who)", {"family": "poisson"}),
    ],
)
def test_a_mixed_model_keeps_its_groups_and_says_so(model, formula, options, path):
    fit = model(formula, GAPPY, **options)
    verbs = [summary, islr.glance, islr.fixef, islr.var_corr, islr.icc, islr.r2, islr.coef]
    verbs += [lambda fit: fit.ranef().tidy(), lambda fit: fit.tidy(conf_int=True), predicting()]
    verbs += [predicting(re_form="NA", type="response", interval="confidence", se_fit=True)]
    if model is islr.lmer:
        verbs += [islr.drop1, *(lambda fit, k=k: fit.anova(type=k) for k in (1, 2, 3))]
    assert_kept(fit, path, verbs, [islr.hatvalues])
    with pytest.warns(islr.IslrWarning, match="groups' labels.*Share the file only"):
        fit.save_model(path)


@pytest.mark.parametrize("error", ["who/visit", "factor(number)", "interaction(arm, who)"])
def test_error_strata_need_no_rows_and_no_labels(error, path):
    fit = islr.aov(f"y ~ arm * visit + Error({error})", DATA)
    verbs = [summary, str, islr.coef, islr.effect_size, predicting(), lambda fit: fit.anova(type=2)]
    verbs += [lambda fit: islr.pairs(fit.emmeans("visit", by="arm")).tidy()]
    assert_kept(fit, path, verbs, [lambda fit: fit.anova(type=3)])
    assert_no_labels(fit, path)


OF_CURVES = [str, summary, islr.tidy, islr.glance, lambda curves: curves.quantile()]
OF_CURVES += [lambda curves: curves.summary([1, 3, 5.2, 8, 20]).tidy()]
OF_CURVES += [lambda curves: curves.summary(censored=True).tidy()]
OF_CURVES += [lambda curves: curves.charts(risk_table=True)[0].layers[-1].__dict__]


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("Surv(time, status) ~ Price + I(2 * Price) + strata(arm, visit)", {"cluster": "who"}),
        ("Surv(time - w, time, status == 2) ~ Price + offset(y) + cluster(number)", {}),
        ("Surv(time, status) ~ Price * strata(arm) + y", {"weights": "w", "ties": "breslow"}),
        ("Surv(time, status) ~ 1", {}),
    ],
)
def test_a_cox_model_predicts_risks_and_curves(formula, options, path):
    fit = islr.coxph(formula, GAPPY, **options)
    verbs = [summary, islr.glance, islr.hazard_ratios, islr.concordance]
    verbs += [lambda fit: fit.concordance(DATA.assign(time=DATA.time + 1))]
    verbs += [predicting(type=kind, se_fit=True) for kind in ("risk", "survival", "terms")]
    verbs += [lambda fit, verb=verb: verb(fit.survfit(NEW[:2])) for verb in OF_CURVES]
    bare, _ = assert_kept(fit, path, [*verbs, islr.basehaz], [islr.residuals])
    assert_no_labels(fit, path)
    assert "event and censoring times" in bare.notes[-1]


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("Surv(time, status) ~ arm", {"weights": DATA.w, "conf_type": "log-log", "conf_int": 0.9}),
        ("Surv(time - w, time, status) ~ 1", {"subset": "Price > -9 & arm != 'x'"}),
    ],
)
def test_curves_keep_their_whole_table(formula, options, path):
    fit = islr.survfit(formula, GAPPY, **options)
    bare, _ = assert_kept(fit, path, OF_CURVES, [islr.check])
    assert_every_verb_works_or_says_why(bare, fit)
    assert contents(bare.save_model(path)) == contents(fit.save_model(path))
    assert_no_labels(fit, path)


def test_a_log_rank_test_keeps_its_counts(path):
    test = islr.survdiff("Surv(time, status) ~ visit + I(Price > 0) + strata(arm)", GAPPY, rho=1)
    verbs = [summary, islr.tidy, islr.glance, lambda test: test.exp, lambda test: test.var]
    bare, _ = assert_kept(test, path, verbs, [islr.check, lambda test: test.update(rho=0)])
    assert_every_verb_works_or_says_why(bare, test)
    assert_no_labels(test, path)


def test_a_wide_table_needs_few_members(path):
    wide = pd.DataFrame(RANDOM.normal(size=(8, 600))).add_prefix("x")
    with mock.patch.object(archive, "MAX_MEMBERS", 700), mock.patch.object(terms, "MAX_TERMS", 599):
        for fit in (islr.prcomp(wide), islr.lasso("x0 ~ .", wide.iloc[:, :500], lambda_=0.1)):
            assert islr.load_model(fit.save_model(path, data=True)).predict().equals(fit.predict())
    members = contents(path)
    del members["manifest.json"]
    members["model.json"] = members["model.json"].replace(b'"row": 1}', b'"row": 0}')
    path.write_bytes(archive.zipped(members))
    with pytest.raises(DataError, match=r"names a row.*twice"):
        islr.load_model(path)
