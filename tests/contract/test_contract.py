"""What users may expect of every formula model."""

import inspect
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import islr_py as islr
from islr_py import DataError, FormulaError, IslrError, IslrWarning
from tests.contract.cases import CASES, carseats

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")

KEEP_INCOMPLETE = (islr.gbm, islr.naive_bayes)


@pytest.fixture(scope="module", params=CASES, ids=str)
def case(request):
    return request.param


@pytest.fixture(scope="module")
def fit(case):
    return case.fit(carseats())


def numbers(fit, newdata):
    """The finest predictions that the model gives."""
    kind = {} if fit.classes is None else {"type": "prob"}
    return np.array(islr.predict(fit, newdata, **kind), dtype=float)


def n_rows(fit):
    """As in R, a Cox model's nobs counts its events."""
    return fit.n if fit.call.function is islr.coxph else islr.nobs(fit)


def assert_same(actual, expected, tolerance=1e-9):
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


def test_inputs_are_not_modified_and_later_edits_do_not_reach_the_fit(case):
    data = carseats()
    fit = case.fit(data)
    pd.testing.assert_frame_equal(data, carseats())
    before = numbers(fit, None), str(islr.summary(fit))
    data.loc[:, "Price"] = 0
    data.iloc[:, 0] = 1.0
    del data["Age"]
    assert_same(numbers(fit, None), before[0])
    assert str(islr.summary(fit)) == before[1]
    assert islr.augment(fit).Price.equals(carseats().Price)


def test_a_fit_cannot_be_changed(fit):
    with pytest.raises(AttributeError):
        fit.notes = ()
    expected = islr.fitted(fit).copy()
    spoilt = islr.fitted(fit)
    spoilt.iloc[:] = spoilt.iloc[0]
    assert islr.fitted(fit).equals(expected)


def test_a_pickled_fit_predicts_and_prints_the_same(fit):
    copy = pickle.loads(pickle.dumps(fit))
    assert_same(numbers(copy, carseats()), numbers(fit, carseats()))
    assert str(islr.summary(copy)) == str(islr.summary(fit))


def test_the_same_seed_gives_the_same_fit(case, fit):
    assert_same(numbers(case.fit(carseats()), carseats()), numbers(fit, carseats()))


def test_subset_is_an_expression_a_mask_or_positions(case):
    data = carseats()
    mask = data.Age > 35
    fits = [case.fit(data, subset=s) for s in ("Age > 35", mask[::-1], np.flatnonzero(mask))]
    for fit in fits:
        assert n_rows(fit) == mask.sum()
        assert islr.predict(fit).index.equals(data.index[mask])
        assert_same(numbers(fit, data), numbers(fits[0], data))
    assert n_rows(case.fit(data, subset=[*range(150), 0, 0])) == 152


def test_weights_are_used_or_refused(case, fit):
    data = carseats().assign(w=np.where(np.arange(150) % 3, 1.0, 6.0))
    try:
        by_name = case.fit(data, weights="w")
    except DataError as error:
        assert "weights" in str(error)  # noqa: PT017
        return
    assert not np.allclose(numbers(by_name, data), numbers(fit, data))
    assert_same(numbers(case.fit(data, weights=data.w[::-1]), data), numbers(by_name, data))


def test_env_supplies_values_and_the_callers_variables_do_not(case, fit):
    shift = 0.0
    formula = case.formula.replace("Price", "I(Price + shift)")
    with pytest.raises(FormulaError, match="shift"):
        case.model(formula, carseats(), **case.options)
    islr.set_seed(1)
    shifted = case.model(formula, carseats(), env={"shift": shift}, **case.options)
    assert_same(numbers(shifted, carseats()), numbers(fit, carseats()))


def test_incomplete_rows_are_dropped_even_under_a_repeated_index(case):
    data = carseats().astype({"Price": float}).set_axis([7] * 150)
    data.iloc[3, data.columns.get_loc("Price")] = np.nan
    fit = case.fit(data)
    used = 150 if case.model in KEEP_INCOMPLETE else 149
    assert n_rows(fit) == len(islr.fitted(fit)) == len(islr.augment(fit)) == used


def test_dropped_rows_are_counted_in_print(case, fit):
    data = carseats()
    response = next(iter(fit.design.terms.formula.response.names()))
    data[response] = data[response].mask(np.isin(np.arange(150), [3, 50, 70]))
    holed, line = case.fit(data), "3 observations deleted due to missingness"
    assert str(islr.summary(holed)).count(line) == 1
    assert "missingness" not in f"{fit}{islr.summary(fit)}"


@pytest.mark.parametrize(
    "method",
    [
        islr.prcomp,
        islr.dist,
        lambda data, **rows: islr.kmeans(data, 2, seed=1, **rows),
        lambda data, **rows: islr.hclust(islr.dist(data, **rows)),
    ],
)
def test_unsupervised_methods_drop_no_row_unannounced(method):
    data = carseats()[["Price", "Income"]].astype(float)
    data.iloc[:3, 0] = np.nan
    with pytest.raises(DataError, match="missing values in 3 rows"):
        method(data)
    printed = " ".join(str(islr.summary(method(data, subset="Price > 0"))).split())
    assert "(3 observations deleted due to missingness)" in printed


@pytest.mark.parametrize("dtype", [object, "category"])
def test_a_dot_does_not_take_in_an_identifier(case, fit, dtype):
    ids = pd.Series([f"c{k % 140}" for k in range(150)], dtype=dtype).array
    data = carseats().assign(**{"store id": ids})
    with pytest.raises(DataError, match=r"'store id'.* 140 different values.*\. - `store id`"):
        case.model(f"{fit.design.response} ~ .", data, **case.options)


def test_predict_gives_a_row_for_each_new_row(fit):
    new = carseats().iloc[[9, 3, 3, 40], ::-1].astype({"Price": float})
    expected = numbers(fit, new)
    new.iloc[1, new.columns.get_loc("Price")] = np.nan
    is_lost = fit.call.function not in KEEP_INCOMPLETE
    expected[1] = np.nan if is_lost else numbers(fit, new.iloc[[1]])[0]
    predicted = islr.predict(fit, new)
    assert predicted.index.equals(new.index)
    assert predicted.isna().tolist() == [False, is_lost, False, False]
    assert_same(numbers(fit, new), expected)
    assert len(islr.predict(fit, new.iloc[:0])) == 0
    assert islr.predict(fit, new.iloc[[1]]).isna().all() == is_lost


def test_rows_predict_the_same_together_or_alone(case, fit):
    data = carseats()
    together = numbers(fit, data)
    assert_same(np.concatenate([numbers(fit, data.iloc[[k]]) for k in range(4)]), together[:4])
    if case.exact:
        assert_same(numbers(fit, None), together)


def test_classifiers_give_classes_and_probabilities(fit):
    if fit.classes is None:
        with pytest.raises(IslrError):
            islr.predict(fit, type="prob")
        return
    probabilities = islr.predict(fit, carseats(), type="prob")
    assert list(probabilities.columns) == list(fit.classes)
    assert_same(probabilities.sum(axis=1), 1)
    assert set(islr.predict(fit, carseats(), type="class")) <= set(fit.classes)


def test_bad_new_data_is_refused(fit):
    with pytest.raises(DataError, match="Price"):
        islr.predict(fit, carseats().drop(columns="Price"))
    with pytest.raises(DataError, match="Price"):
        islr.predict(fit, carseats().assign(Price="cheap"))
    if "ShelveLoc" in fit.design.predictors:
        for wrong in ("Top", 1):
            with pytest.raises(DataError, match="ShelveLoc"):
                islr.predict(fit, carseats().assign(ShelveLoc=wrong))


def test_bad_input_names_its_cause(case):
    with pytest.raises(FormulaError, match=r"(?s)Did you mean 'Price'.*\^"):
        case.model(case.formula.replace("Price", "Prise"), carseats(), **case.options)
    with pytest.raises(DataError, match="no rows"):
        case.fit(carseats().iloc[:0])
    with pytest.raises(DataError, match="Price"):
        case.fit(carseats().assign(Price=np.inf))
    with pytest.raises(IslrError, match="subset"):
        case.fit(carseats(), subsett="Age > 35")


def test_a_hazard_warns_once_and_stays_in_notes_summary_and_report(case):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fit = case.model(f"{case.formula} + Age^2 - Age", carseats(), **case.options)
        summary, description = str(islr.summary(fit)), fit.describe()
    raised = [w for w in caught if w.category is IslrWarning]
    assert [str(w.message) for w in raised] == list(fit.notes)
    assert {w.filename for w in raised} == {__file__}
    assert any("I(Age^2)" in note for note in fit.notes)
    assert "I(Age^2)" in summary
    assert set(fit.notes) <= set(description.notes)


def test_every_fit_describes_itself(fit):
    assert len(repr(fit).splitlines()) < 80
    assert "<pre" in fit._repr_html_()
    assert isinstance(islr.plot(fit), Figure)
    assert fit.title in islr.report(fit).html
    assert len(islr.tidy(fit)) > 0
    assert len(islr.glance(fit)) == 1
    assert list(islr.vif(fit).columns) == ["VIF", "Df", "VIF^(1/(2*Df))"]
    assert ".fitted" in islr.augment(fit, carseats().iloc[:3])


def test_update_and_refit_fit_again(case, fit):
    assert n_rows(islr.update(fit, data=carseats().iloc[:120])) == 120
    changed = islr.update(fit, ". ~ . + Age - Age")
    assert changed.design.terms.labels == fit.design.terms.labels
    assert n_rows(islr.without_rows(fit, ["store 3"], positions=[7, 8])) == 147
    assert fit.refit(np.arange(30, 150)).frame.index.equals(carseats().index[30:])


def test_cv_tune_and_compare_agree_with_refitting_by_hand(case):
    data, folds = carseats(), np.arange(150) % 2
    seed = {"seed": 1} if "seed" in inspect.signature(case.model).parameters else {}
    fit, halves = case.fit(data, **seed), [data.iloc[folds == k] for k in (0, 1)]
    by_hand = [islr.test_error(case.fit(a, **seed), b) for a, b in (halves[::-1], halves)]
    validated = islr.cv(fit, folds=folds)
    assert_same(validated.fold_errors["error"], by_hand)
    assert_same(islr.compare(a=fit, b=fit, folds=folds).table["error"], validated.error)
    tuned = islr.tune(case.model, case.formula, data, folds=folds, **case.options)
    assert tuned.best_model.title == fit.title
    if not seed:
        assert_same(tuned.best_performance, validated.error)


def test_every_fit_can_be_checked(fit):
    table = islr.check(fit).table
    assert list(table.columns) == ["verdict", "finding", "remedy"]
    assert set(table.verdict) <= {"ok", "caution", "problem", "not assessed"}
    assert set(table.verdict) != {"not assessed"}


def test_a_verb_without_meaning_names_the_nearest_with_one(fit):
    with pytest.raises(IslrError, match=r"cutree\(\) has no meaning.*predict\(\)"):
        islr.cutree(fit)
