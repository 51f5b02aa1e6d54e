"""Cox fits on awkward data, their refusals, and their resampling."""

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py import DataError, IslrError, IslrWarning, coxph
from tests.support import dataset

LUNG = dataset("survival_lung")
ON = "Surv(time, status) ~ "


@pytest.fixture(scope="module")
def fit():
    return coxph(f"{ON}age + ph.ecog + strata(sex)", LUNG)


def test_every_output_says_which_value_is_the_event(fit):
    verbs = [
        "summary",
        "tidy",
        "anova",
        "drop1",
        "hazard_ratios",
        "concordance",
        "cox_zph",
        "basehaz",
        "survfit",
    ]
    for output in [fit, *(getattr(islr, verb)(fit) for verb in verbs)]:
        assert "Event: status = 2" in str(output)


@pytest.mark.parametrize("term", ["I(status == 1)", "time", "I(time == 5)"])
def test_an_infinite_estimate_is_named(term):
    with pytest.warns(IslrWarning, match="estimate is infinite"):
        assert coxph(f"{ON}age + {term}", LUNG).unbounded.tolist() == [False, True]


def test_a_huge_finite_estimate_is_found():
    """One exposed row has the second event: log L = b - log(e^b + 1999) - log(e^b + 1998)."""
    fit = coxph("Surv(t) ~ x", {"t": range(1, 2001), "x": np.arange(2000) == 1})
    assert (fit.notes, fit.coef().item()) == ((), pytest.approx(np.log(1999 * 1998) / 2))


def test_scale_and_origin_do_not_matter(fit):
    moved = coxph(f"{ON}I(age * 1e100) + I(ph.ecog + 1e9) + strata(sex) - 1", LUNG)
    np.testing.assert_allclose(moved.coef() * [1e100, 1], fit.coef())
    np.testing.assert_allclose(moved.predict(type="survival"), fit.predict(type="survival"), 1e-6)


def test_splitting_rows_and_adding_a_trend_in_time_changes_nothing():
    """Early rows have risks e^200 times the later ones, which would swamp a running sum."""
    early = LUNG.assign(t0=0, time=LUNG.time.clip(upper=200), trend=200)
    early["status"] = LUNG.status.where(LUNG.time <= 200, 1)
    rows = pd.concat([early, LUNG[LUNG.time > 200].assign(t0=200, trend=0)])
    whole = coxph(f"{ON}age + sex", LUNG)
    for sign in "+-":
        split = coxph(f"Surv(t0, time, status) ~ age + sex + offset({sign}trend)", rows)
        np.testing.assert_allclose(split.vcov(), whole.vcov())
        np.testing.assert_allclose(split.coef(), whole.coef())


def test_aliased_columns_are_named_and_change_nothing_else(fit):
    with pytest.warns(IslrWarning):
        wide = fit.update(". ~ . + I(2 * age) + sex")
    assert [("I(2 * age)" in note, "'sex'" in note) for note in wide.notes] == [(1, 0), (0, 1)]
    np.testing.assert_allclose(wide.coef(), [*fit.coef(), np.nan, np.nan])
    np.testing.assert_allclose(islr.cox_zph(wide).table, islr.cox_zph(fit).table)
    np.testing.assert_allclose(wide.predict(LUNG, se_fit=True), fit.predict(LUNG, se_fit=True))


def test_a_row_of_zero_weight_is_absent():
    fits = [coxph(f"{ON}age", LUNG, **k) for k in ({"weights": "sex - 1"}, {"subset": "sex == 2"})]
    for verb in (islr.glance, islr.basehaz, lambda fit: islr.cox_zph(fit).table):
        np.testing.assert_allclose(*(verb(fit) for fit in fits))


def test_robust_errors_by_any_route_agree():
    data = dataset("survival_rats")
    plain, robust = (coxph(f"{ON}rx + sex", data, cluster=by) for by in (None, "litter"))
    np.testing.assert_allclose(plain.vcov(cluster="litter") * 99 / 100, robust.vcov())
    np.testing.assert_allclose(robust.vcov("const"), plain.vcov())
    np.testing.assert_allclose(robust.anova(type=2)["Chisq"], robust.tidy().statistic ** 2)
    with pytest.raises(DataError, match="type=2"):
        robust.anova()


@pytest.mark.filterwarnings("ignore:With only 18 clusters")
def test_clusters_may_be_values_and_outlive_an_update():
    named = coxph(f"{ON}age", LUNG, cluster="inst")
    for by in (LUNG.inst, LUNG.inst[::-1], LUNG.inst.tolist()):
        np.testing.assert_allclose(coxph(f"{ON}age", LUNG, cluster=by).vcov(), named.vcov())
    assert named.update(". ~ sex").formula == f"{ON}sex + cluster(inst)"
    assert named.update(cluster="wt.loss").formula == f"{ON}age + cluster(wt.loss)"
    for plain in (named.update(cluster=None), named.update(". ~ . - cluster(inst)")):
        assert plain.formula == f"{ON}age"


@pytest.mark.parametrize(
    ("ages", "index", "labels"),
    [
        ([50, 60.5], None, ["age=50, ph.ecog=1, sex=2", "age=60.5, ph.ecog=1, sex=2"]),
        ([50, 60], ["Ann", "Bo"], ["Ann", "Bo"]),
        ([50, 50], [7, 9], ["row 7", "row 9"]),
    ],
)
def test_predicted_curves_are_labelled_by_name_or_by_value(fit, ages, index, labels):
    new = pd.DataFrame({"age": ages, "ph.ecog": 1, "sex": 2}, index)
    assert list(islr.survfit(fit, new).strata.index) == labels


def test_a_wrong_status_gets_advice_that_suits_it(fit):
    with pytest.raises(IslrError, match="fitted with 1 for censored and 2 for an event"):
        fit.predict(LUNG.assign(status=0), type="survival")
    with pytest.raises(IslrError, match="times come first"):
        coxph("Surv(status, time) ~ age", LUNG)


def test_new_rows_keep_their_offset_and_risks_have_delta_method_errors():
    fit = coxph(f"{ON}sex + offset(age / 50)", LUNG)
    censored = LUNG[LUNG.status == 1]
    expected = fit.predict(type="expected")[censored.index]
    np.testing.assert_allclose(fit.predict(censored, type="expected"), expected)
    lp, risk = (fit.predict(type=kind, se_fit=True) for kind in ("lp", "risk"))
    np.testing.assert_allclose(risk.se_fit, np.exp(lp.fit) * lp.se_fit)


def test_strata_in_new_rows(fit):
    new = pd.DataFrame({"age": 60, "ph.ecog": 1, "sex": [2, 3, None]})
    with pytest.raises(DataError, match="sex=3"):
        fit.predict(new)
    with pytest.warns(IslrWarning, match="sex=3"):
        assert fit.predict(new, unseen="nan").isna().tolist() == [False, True, True]
    each = islr.survfit(fit, new[:1].drop(columns="sex"))
    assert each.median()["sex=2"] == islr.survfit(fit, new[:1]).median()


@pytest.mark.parametrize(
    ("terms", "options", "cause"),
    [
        ("pspline(age)", {}, r"ns\(x, df\)"),
        ("frailty(inst)", {}, r"cluster\(g\)"),
        ("tt(age)", {}, r"strata\(period\)"),
        ("age", {"ties": "exact"}, "efron"),
        ("age + cluster(inst)", {"cluster": "sex"}, "one cluster"),
        ("age", {"cluster": True}, "names a column"),
        ("age + (1 | inst)", {}, r"cluster\(g\)"),
        ("age + cluster(sex)", {"subset": "sex == 1"}, "several clusters"),
    ],
)
def test_what_is_missing_names_the_nearest_thing(terms, options, cause):
    with pytest.raises(IslrError, match=cause):
        coxph(ON + terms, LUNG, **options)


@pytest.mark.parametrize("verb", [islr.anova, islr.aic, islr.compare])
def test_fits_with_other_strata_are_not_compared(fit, verb):
    with pytest.raises(DataError, match="strata differ"):
        verb(fit, coxph(f"{ON}age + ph.ecog", LUNG))


def test_cv_is_the_concordance_of_each_fold_within_strata(fit):
    data = LUNG.dropna(subset="ph.ecog")
    folds = np.arange(len(data)) % 3
    refits = [fit.update(data=data[folds != k]) for k in range(3)]
    by_hand = [float(refit.concordance(data[folds == k])) for k, refit in enumerate(refits)]
    found = islr.cv(fit.update(data=data), folds=folds)
    np.testing.assert_allclose(found.fold_errors["error"], by_hand)
    table = found.describe().sections[1].blocks[0].frame
    np.testing.assert_allclose(table["Concordance"], [found.error, 0.5])


def test_censored_rows_of_a_status_coded_1_and_2_stay_censored(fit):
    with pytest.raises(DataError, match="no events"):
        fit.refit(np.flatnonzero(fit.observed(fit.frame)[:, 2] == 0))
    with pytest.raises(DataError, match="needs an event"):
        islr.test_error(fit, LUNG[LUNG.status == 1])


def test_the_plot_of_cox_zph_has_a_panel_for_each_term(fit):
    test = islr.cox_zph(fit)
    assert len(islr.plot(test).axes) == 2
    assert test.y.mean().to_numpy() == pytest.approx(fit.coef().to_numpy())
