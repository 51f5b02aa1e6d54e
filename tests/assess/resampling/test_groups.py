"""Groups, strata and repeats in cv, boot, tune and compare."""

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py.assess.checks.prediction_checks import Optimism
from islr_py.assess.performance import performance
from islr_py.errors import quietly
from tests.support import assert_matches, dataset, r_results

R = r_results("sampling")
CARS, CHICKS = dataset("mtcars"), dataset("ChickWeight")
CHICKS = CHICKS.assign(Chick=CHICKS["Chick"].astype(int), pen=CHICKS["Chick"].astype(int) % 12)
LINE, GROWTH = islr.lm("mpg ~ wt", CARS), islr.lm("weight ~ Time", CHICKS)
with quietly():
    MANUAL = islr.glm("am ~ hp", CARS, "binomial")


def with_error(inside, right="Time"):
    with quietly():
        return islr.aov(f"weight ~ {right} + Error({inside})", CHICKS)


def is_whole(folds, groups):
    return (folds.groupby(groups).nunique() == 1).all()


def test_draws_in_strata_are_rs():
    islr.set_seed(1)
    assert_matches(islr.boot(LINE, R=20, strata="carb").t, R["by_carb"])
    assert_matches(islr.runif(1), [R["after"]])
    result = islr.boot(LINE, R=500, strata="~ gear", seed=1)
    assert "STRATIFIED BOOTSTRAP" in str(result)
    assert_matches(result.boot_ci(type="bca", index=1).iloc[0], R["by_gear"])


def test_clusters_are_drawn_and_left_out_whole():
    many, few = (islr.boot(GROWTH, R=n, cluster="Chick", seed=1) for n in (300, 45))
    assert_matches(few.t, R["few"])
    assert_matches(many.boot_ci(type="bca", index=1).iloc[0], R["many"])
    assert_matches(few.boot_ci(0.5, "bca", index=1).iloc[0], R["jackknife"])
    assert 'cluster="Chick"' in str(few.python_code)
    assert few.n_cases == CHICKS["Chick"].nunique()

    def slopes(data, rows):
        return np.polyfit(data["Time"].iloc[rows], data["weight"].iloc[rows], 1)[::-1]

    assert_matches(islr.boot(CHICKS, slopes, 45, cluster=CHICKS["Chick"], seed=1).t, R["few"])


def test_a_group_drawn_twice_is_two_groups():
    def sizes(fit):
        return [len(factor.levels) for factor in fit.frame.groups.values()] + [fit.nobs()]

    fit = with_error("pen + Chick + factor(Time)", "1")
    with pytest.warns(islr.IslrWarning, match="groups of pen are kept whole.*Time"):
        pens, chicks, times, rows = islr.boot(fit, sizes, 8, seed=1).t.to_numpy().T
    assert (pens == 12).all()
    assert (times == 12).all()
    assert (chicks >= rows / 12).all()

    def of_data(data, rows):
        return sizes(islr.aov("weight ~ Error(Chick)", data.iloc[rows]))[0]

    with quietly():
        assert (islr.boot(CHICKS, of_data, 4, cluster="Chick").t == 50).all(axis=None)


def test_a_tables_cases_are_drawn_and_dealt_in_strata():
    table = dataset("housing")
    fit = islr.multinom("Sat ~ Infl", table, weights="Freq")
    totals = table.groupby("Sat", observed=True)["Freq"].sum()

    def counts(refit):
        return np.bincount(refit.observed(refit.frame), refit.frame.weights)

    assert (islr.boot(fit, counts, 3, strata="Sat").t == totals.to_numpy()).all(axis=None)
    splits = islr.cv(fit, 4, strata="Sat", repeats=2).splits
    shares = pd.crosstab(
        splits.fold, fit.observed(fit.frame)[splits.rows], splits.counts, aggfunc="sum"
    )
    assert (abs(shares - totals.to_numpy() / 4) < 1).all(axis=None)


@pytest.mark.parametrize("groups", ["Chick", "~ Chick:Diet", CHICKS["Chick"].to_numpy()])
def test_folds_keep_groups_whole(groups):
    result = islr.cv(GROWTH, 3, groups=groups, strata="Diet")
    assert is_whole(result.folds, CHICKS["Chick"])
    chicks = CHICKS.groupby([result.folds, "Diet"], observed=True)["Chick"].nunique().unstack()
    assert (chicks.max() - chicks.min()).max() == 1
    assert_matches(result.error, islr.cv(GROWTH, folds=result.folds).error)


def test_a_formulas_outermost_groups_are_the_default():
    fit = with_error("Diet/pen/Chick", "Diet + Time")
    result = islr.cv(fit, "loo")
    assert result.method == "leave-one-group-out cross-validation (grouped by Diet:pen)"
    assert_matches(
        result.error, islr.cv(fit, folds=CHICKS["pen"] * 9 + CHICKS["Diet"].astype(int)).error
    )
    fit = with_error("Chick")
    assert is_whole(islr.compare(GROWTH, fit, k=3).folds, CHICKS["Chick"])
    assert not is_whole(islr.cv(fit, 3, groups=False).folds, CHICKS["Chick"])
    assert islr.cv(with_error("Diet")).k == 4
    assert "grouped by Chick" in performance(fit).method


def test_a_mixed_model_predicts_a_held_out_group_by_the_population():
    # With every chick weighed at the same times, that is the line of least squares.
    whole = CHICKS[CHICKS.groupby("Chick")["Time"].transform("size") == 12]
    mixed, line = islr.lmer("weight ~ Time + (1 | Chick)", whole), islr.lm("weight ~ Time", whole)
    result = islr.cv(mixed, 3, seed=1)
    assert not result.notes
    assert_matches(result.predictions, islr.cv(line, 3, groups="Chick", seed=1).predictions)
    assert not islr.compare(mixed, line, k=3).table["difference"].any()
    assert_matches(Optimism.of(performance(mixed)).training, np.mean(line.residuals() ** 2))
    assert (islr.boot(mixed, lambda fit: len(fit.ranef()["Chick"]), 2).t == 45).all(axis=None)


def test_repeats_keep_the_standard_error_of_one():
    islr.set_seed(1)
    singles = [islr.cv(MANUAL, 4, strata="am", loss="auc") for _ in range(3)]
    result = islr.cv(MANUAL, 4, strata="am", repeats=3, loss="auc", seed=1)
    assert_matches(result.error, np.mean([each.error for each in singles]))
    assert_matches(result.se**2, np.mean([each.se**2 for each in singles]))
    assert_matches(result.roc().ci, singles[0].roc().ci)
    assert (result.k, len(result.fold_errors)) == (4, 12)
    again = {**vars(islr), "data": CARS}
    with quietly():
        exec(str(result.python_code), again)
    assert again["result"].error == result.error


def test_tuning_keeps_groups_whole_in_every_repeat_of_it():
    options = {"cross": 3, "groups": "Chick", "seed": 1}
    tuned = islr.tune(islr.lm, "weight ~ poly(Time, d)", CHICKS, {"d": [1, 2]}, **options)
    assert is_whole(tuned.folds, CHICKS["Chick"])
    assert_matches(tuned.performances["error"][0], islr.cv(GROWTH, folds=tuned.folds).error)
    assert 'groups="Chick"' in str(tuned.python_code)
    assert is_whole(islr.cv(tuned.best_model, 2).folds, CHICKS["Chick"])


def test_a_test_table_compares_fits_of_different_rows():
    test, fewer, more = CARS[24:], CARS[:12], CARS[:24]
    fits = [islr.lm("mpg ~ wt", rows) for rows in (fewer, more)]
    result = islr.compare(fits, test=test)
    assert_matches(result.table["error"], [islr.test_error(fit, test) for fit in fits])
    assert "AIC" not in result.table
    assert "different rows" in islr.report(fits, test=test).html
    for other in ("log(mpg) ~ wt", "scale(mpg) ~ wt"):
        with pytest.raises(islr.DataError, match="responses differ"):
            islr.compare(islr.lm("scale(mpg) ~ wt", fewer), islr.lm(other, more), test=test)
    by_group = islr.compare(fits, test=test, groups=np.arange(8) // 2).table["se"].iloc[0]
    errors = ((test["mpg"] - fits[0].predict(test)) ** 2).groupby(np.arange(8) // 2).mean()
    assert_matches(by_group, errors.sem())


@pytest.mark.parametrize(
    ("verb", "options", "cause"),
    [
        (islr.cv, {"groups": "cly"}, "cyl"),
        (islr.cv, {"groups": "~ cyl + am"}, "one set of groups"),
        (islr.cv, {"groups": "cyl", "k": 4}, "3 groups"),
        (islr.cv, {"groups": "cyl", "folds": "am"}, "fixes the folds"),
        (islr.cv, {"groups": True}, "a label for each row"),
        (islr.cv, {"k": "loo", "repeats": 2}, "nothing random"),
        (islr.cv, {"strata": "mpg"}, "make bands"),
        (islr.boot, {"cluster": np.ones(32)}, "one group"),
        (islr.boot, {"cluster": CARS["cyl"].where(CARS["am"] == 1)}, "no label for 19 rows"),
        (islr.boot, {"cluster": "carb", "strata": "am"}, "one value in each cluster"),
    ],
)
def test_bad_input_names_its_cause(verb, options, cause):
    with pytest.raises(ValueError, match=cause):
        verb(LINE, **options)


def test_strata_true_shares_out_the_classes():
    with quietly():
        by_name, by_class = (islr.cv(MANUAL, 4, strata=s, seed=1) for s in ("am", True))
    assert by_class.folds.equals(by_name.folds)


def test_matched_sets_stay_in_one_fold():
    """In 8 of the 10 pairs the treated row fails first, so that is the concordance."""
    pairs = pd.DataFrame({"pair": np.repeat(range(10), 2), "treated": [0, 1] * 10})
    pairs["time"] = np.where(pairs["treated"] == (pairs["pair"] < 8), 1, 2)
    result = islr.cv(islr.coxph("Surv(time) ~ treated + strata(pair)", pairs), "loo")
    assert is_whole(result.folds, pairs["pair"])
    assert result.error == pytest.approx(0.8)
