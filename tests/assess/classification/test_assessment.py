import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn import metrics

import islr_py as islr
from islr_py import DataError, IslrError, IslrWarning, confusion, lda, load_data, qda, roc
from tests.support import assert_matches, dataset, r_results

R = r_results("classification")


@pytest.fixture(scope="module", params=R)
def case(request):
    r = R[request.param]
    data = dataset(r["data"])
    return lda(r["formula"], data.iloc[::2]), data.iloc[1::2], r


@pytest.fixture(scope="module")
def default():
    return lda("default ~ balance + student", load_data("Default"))


@pytest.fixture(scope="module")
def iris():
    return lda("Species ~ Sepal.Length + Sepal.Width", dataset("iris"))


def test_rates_match_proc(case):
    fit, new, r = case
    result = confusion(fit, new, r["threshold"])
    assert result.table.to_numpy().tolist() == r["table"]
    for name, value in r["rates"].items():
        assert_matches(getattr(result, name), value)


def test_curve_area_and_interval_match_proc(case):
    fit, new, r = case
    result = roc(fit, new, level=0.9)
    assert_matches([result.ci[0], result.auc, result.ci[1]], r["interval"])
    assert_matches(result.se**2, r["variance"])
    assert_matches(result.curve.threshold[1:-1], r["thresholds"])
    assert_matches(result.curve[["specificity", "sensitivity"]], r["rates_along"])


def test_the_books_figures(default):
    assert default.confusion().table.to_numpy().tolist() == [[9644, 252], [23, 81]]
    assert default.confusion().error == 0.0275
    assert confusion(default, threshold=0.2).table.to_numpy().tolist() == [[9432, 138], [235, 195]]
    assert round(default.roc().auc, 4) == 0.9496


def test_several_classes_have_a_rate_and_a_curve_each(iris):
    truth, predicted, result = dataset("iris").Species, iris.predict(), confusion(iris)
    precision, recall, f2, _ = metrics.precision_recall_fscore_support(
        truth, predicted, beta=2, average=None
    )
    assert_matches(
        [result.precision, result.sensitivity, result.f_score(2)], [precision, recall, f2]
    )
    tn, fp, fn, _ = metrics.multilabel_confusion_matrix(truth, predicted).reshape(3, 4).T
    assert_matches([result.specificity, result.npv], [tn / (tn + fp), tn / (tn + fn)])
    areas = metrics.roc_auc_score(truth, iris.predict(type="prob"), multi_class="ovr", average=None)
    assert_matches(roc(iris).auc, areas)
    assert roc(iris)["virginica"].positive == "virginica"


def test_the_default_threshold_gives_the_predicted_classes():
    data = load_data("Smarket")
    fit = islr.knn("Direction ~ Lag1 + Lag2", data[:1000], 2)
    expected = islr.table(fit.predict(data[1000:]), data.Direction[1000:])
    assert np.array_equal(confusion(fit, data[1000:]).table, expected)


@pytest.mark.parametrize("model", [lda, islr.multinom])
def test_identical_rows_tie(model):
    distinct = dataset("Pima.tr").head(40)
    fit = model("type ~ .", distinct.sample(1003, replace=True, random_state=1))
    assert len(roc(fit).curve) == len(distinct) + 1


def test_a_backward_ranking_is_not_flipped():
    fit = lda("y ~ x", {"x": [1, 2, 3, 4], "y": list("aabb")})
    assert roc(fit, {"x": [1, 2, 3, 4], "y": list("bbaa")}).auc == 0


def test_weights_count_as_repeated_rows():
    data = dataset("Pima.tr").assign(w=lambda d: d.npreg % 3)
    repeated = data.loc[data.index.repeat(data.w)]
    fit = islr.multinom("type ~ glu", data, weights="w")
    assert confusion(fit).table.equals(confusion(fit, repeated).table)
    assert confusion(fit, data, weights="w").table.equals(confusion(fit).table)
    assert_matches(roc(fit).ci, roc(fit, repeated).ci)
    assert_matches(
        roc(fit, data, weights=np.full(200, 0.01)).ci, roc(fit, data.drop(columns="w")).ci
    )
    assert islr.test_error(fit, data, weights="w") == pytest.approx(confusion(fit).error)
    assert "counted by weight" in str(confusion(fit, data, weights="w / 2"))


@pytest.mark.parametrize("assess", [confusion, roc, islr.test_error])
def test_incomplete_rows_are_counted(assess, default):
    new = load_data("Default").head(500).copy()
    new.loc[0, "balance"], new.loc[1, "default"] = np.nan, np.nan
    with pytest.warns(IslrWarning, match="Left out: 2 rows"):
        result = assess(default, new)
    assert str(result).startswith(str(assess(default, new[2:])))
    with pytest.raises(DataError, match="nothing to assess"):
        assess(default, new[:2])
    with pytest.raises(DataError, match="'default'"):
        assess(default, new.drop(columns="default"))
    with pytest.raises(DataError, match="Maybe"):
        assess(default, new.assign(default="Maybe"))


def test_test_error_is_the_mean_squared_error_of_a_regression():
    cars = dataset("mtcars")
    fit = islr.lm("log(mpg) ~ wt", cars[:20])
    expected = ((np.log(cars.mpg[20:]) - fit.predict(cars[20:])) ** 2).mean()
    assert fit.test_error(cars[20:]) == pytest.approx(expected)
    with pytest.raises(IslrError, match="nearest is test_error"):
        confusion(fit)


def test_a_rate_of_nothing_is_nan(default):
    assert np.isnan(confusion(default, threshold=1).precision)


def test_overlaid_curves_get_names_that_tell_them_apart(default):
    data = load_data("Default")
    assert roc([default, qda(default.formula, data)]).auc.index[1].startswith("Quadratic")
    assert roc([default, lda("default ~ income", data)]).auc.index[1] == "default ~ income"
    assert list(roc([roc(default), roc(default, data)]).auc.index) == ["training rows", "new rows"]
    assert roc({"mine": default}).auc.to_dict() == {"mine": roc(default).auc}


def test_what_has_no_answer_is_refused(default, iris):
    data = load_data("Default")
    for call, message in [
        (lambda: confusion(iris, threshold=0.3), "two classes"),
        (lambda: confusion(default, threshold=2), "at most 1"),
        (lambda: confusion(data.default, data.student), r"table\(\)"),
        (lambda: roc(default, data[data.default == "No"]), "only 'No'"),
        (lambda: roc([iris]), "3 classes"),
        (lambda: roc([]), "at least one"),
        (lambda: roc([roc(default)], data), "finished curve"),
        (lambda: roc([roc(default)], weights="balance"), "cannot take weights="),
        (lambda: roc(default, data, weights="-balance"), "zero or more"),
    ]:
        with pytest.raises(IslrError, match=message):
            call()


def test_the_threshold_chart_shows_the_confusion_matrix_at_each_threshold(default):
    overall, negatives, positives = roc(default).charts("threshold")[0].layers
    at = confusion(default, threshold=overall.x[100])
    expected = [at.error, 1 - at.specificity, 1 - at.sensitivity]
    assert_matches([line.y[100] for line in (overall, negatives, positives)], expected)


def test_calibration_has_wilson_intervals(default):
    points = roc(default).charts("calibration", bins=2)[0].layers[1]
    expected = [81 / 104, *binomtest(81, 104).proportion_ci(method="wilson")]
    assert_matches([points.estimate[1], points.lower[1], points.upper[1]], expected)


@pytest.mark.parametrize("assess", [confusion, roc])
def test_results_print_pickle_and_report(assess, iris):
    cats = lda("Sex ~ Bwt", dataset("cats"))
    assert "Positive class: M" in str(assess(cats))
    assert "Pass newdata=" not in str(assess(cats, dataset("cats")))
    for result in (assess(cats), assess(iris)):
        assert "will usually do worse on new" in str(result)
        assert str(pickle.loads(pickle.dumps(result))) == str(islr.summary(result))
        assert result.title in result.report().html


def test_a_row_of_counts_weighs_by_its_trials():
    data = dataset("menarche")
    fit = islr.glm("cbind(Menarche, Total - Menarche) ~ Age", data.iloc[::2], family="binomial")
    new = data.iloc[1::2]
    squares = (new.Menarche / new.Total - fit.predict(new, type="response")) ** 2
    assert_matches(islr.test_error(fit, new), np.average(squares, weights=new.Total))
    weighted = np.average(squares, weights=new.Total * new.Age)
    assert_matches(islr.test_error(fit, new, weights="Age"), weighted)


SEATS = load_data("Carseats")
NEW_SEATS = SEATS.iloc[200:].assign(Sales=SEATS.Sales.mask(SEATS.index == 203))


@pytest.mark.parametrize(
    ("model", "options", "choice"),
    [
        (islr.cv_glmnet, {"seed": 1}, {"s": "lambda_min"}),
        (islr.regsubsets, {}, {"id": 1}),
        (islr.pcr, {}, {"ncomp": 1}),
        (islr.gbm, {"n_trees": 20, "seed": 1}, {"n_trees": 3}),
    ],
)
def test_test_error_takes_predict_s_choice_of_model(model, options, choice):
    fit = model("Sales ~ Price + Age + Income", SEATS.iloc[:200], **options)
    with pytest.warns(IslrWarning, match="Left out: 1 row"):
        error = islr.test_error(fit, NEW_SEATS, **choice)
    assert_matches(error, ((NEW_SEATS.Sales - fit.predict(NEW_SEATS, **choice)) ** 2).mean())


@pytest.mark.parametrize("new", [None, SEATS.iloc[200:]], ids=["training", "new"])
def test_confusion_and_roc_take_predict_s_choice_of_model(new):
    fit = islr.lasso("US ~ Price + Age + Advertising", SEATS, family="binomial", subset="Age > 40")
    truth = SEATS.US[SEATS.Age > 40] if new is None else new.US
    shares = fit.predict(new, s=0.1, type="response")
    error = ((shares > 0.6) != (truth == "Yes")).mean()
    assert_matches(confusion(fit, new, 0.6, s=0.1).error, error)
    assert_matches(roc([fit], new, s=0.1).auc, [metrics.roc_auc_score(truth == "Yes", shares)])
    if new is not None:
        assert_matches(islr.test_error(fit, new, threshold=0.6, s=0.1), error)


@pytest.mark.parametrize("verb", [islr.test_error, confusion, roc])
@pytest.mark.parametrize(
    ("choice", "message"), [({"s": [0.1, 0.2]}, "s= must be one"), ({"id": 2}, "no argument 'id'")]
)
def test_a_choice_must_name_one_of_the_fit_s_models(verb, choice, message):
    fit = islr.lasso("US ~ Price + Age", SEATS, family="binomial", lambda_=0.01)
    with pytest.raises(IslrError, match=message):
        verb(fit, SEATS, **choice)


@pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")
def test_identical_rows_tie_even_if_rounding_parts_their_scores(monkeypatch):
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"g": rng.choice(list("abc"), 200), "y": rng.integers(2, size=200)})
    fit = islr.glm("y ~ g", data, family="binomial")
    scores = data.groupby("g").y.transform("mean").to_numpy()
    gaps = scores[data.y == 1, None] - scores[data.y == 0]
    exact = type(fit).predict_scores

    def rounded_by_row(self, frame):
        return exact(self, frame) * (1 + 1e-15 * (np.arange(len(frame)) % 3))

    monkeypatch.setattr(type(fit), "predict_scores", rounded_by_row)
    expected = pytest.approx(np.mean((gaps > 0) + (gaps == 0) / 2))
    assert roc(fit).auc == expected
    assert islr.test_error(fit, data, loss="auc") == expected
