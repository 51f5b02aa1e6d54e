import pickle
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest

import islr_py as ip
from islr_py.assess.performance import performance
from islr_py.assess.teaching.syllabus import Syllabus
from islr_py.errors import NotApplicableError, quietly
from islr_py.results.document import Part
from tests.assess.teaching.calculator import calculate, checked_answers, rounds_to

SEATS = ip.load_data("Carseats").iloc[:120]
SEATS = SEATS.assign(High=np.where(SEATS.Sales > 8, "Yes", "No"), w=SEATS.Education % 4)
SEATS.index = [f"store {k}" for k in SEATS.index]
BINOMIAL = {"family": "binomial"}

LINEAR = [
    ("lm", "Sales ~ Price", {}),
    ("lm", "Sales ~ 1", {}),
    ("lm", "Sales ~ 0 + Price + Income", {}),
    ("lm", "Sales ~ 0 + ShelveLoc + Price", {"weights": "Age"}),
    ("lm", "Sales ~ Price * ShelveLoc + offset(Income / 50)", {"weights": "w"}),
    ("lm", "log(Income) ~ log(Price) + US", {}),
    ("lm", "log10(Income) ~ ns(Price, 3) + poly(Age, 2)", {"subset": "Age > 30"}),
    ("lm", "I(Sales * 1e14) ~ I(Price * 1e-9) + Age", {}),
    ("lm", "I(Sales / 1e9) ~ I(Price + 1e7)", {}),
    ("lm", "Sales ~ Price + I(Price + Age / 1e4)", {}),
    ("lm", "Sales ~ Price + I(2 * Price) + Age", {"weights": "w"}),
    ("glm", "High ~ Price + ShelveLoc", BINOMIAL),
    ("glm", "High ~ I(Price * 1e12) + I(-Price) + I(Age / 1e12)", BINOMIAL),
    ("glm", "High ~ Price + Age", {**BINOMIAL, "link": "probit", "weights": "w"}),
    ("glm", "cbind(Education, w) ~ Price + US", {**BINOMIAL, "link": "cloglog"}),
    ("glm", "Advertising ~ US + Price + offset(log(Population))", {"family": "poisson"}),
    ("glm", "Advertising ~ Price + Age", {"family": "quasipoisson"}),
    ("glm", "Price ~ CompPrice + US", {"family": "Gamma"}),
    ("glm", "Price ~ CompPrice", {"family": "inverse.gaussian", "link": "log"}),
    ("glm", "Sales ~ Price + Age", {"weights": "Education"}),
    ("glm_nb", "Advertising ~ Price + Sales", {}),
    ("gam", "Sales ~ s(Price, 4) + Age + US", {}),
    ("gam", "High ~ lo(Price) + Age", BINOMIAL),
]
OTHERS = [
    ("multinom", "ShelveLoc ~ Price + Sales", {}),
    ("multinom", "High ~ Price", {"weights": "Education"}),
    ("lda", "High ~ Price + Age", {}),
    ("lda", "High ~ Price + Age", {"prior": [0.3, 0.7]}),
    ("qda", "ShelveLoc ~ Price + Sales", {}),
    ("naive_bayes", "High ~ Price + US", {}),
    ("knn", "High ~ Price + Age", {"k": 7}),
    ("tree", "Sales ~ Price + ShelveLoc", {"weights": "Education"}),
    ("tree", "High ~ Price + ShelveLoc", {}),
    ("svm", "High ~ Price + Age + ShelveLoc", {"kernel": "linear"}),
    ("svm", "Sales ~ Price + Age", {}),
    ("ridge", "Sales ~ Price + Age", {}),
    ("lasso", "High ~ Price + Age", BINOMIAL),
    ("glmnet", "Sales ~ Price + Age + US", {"alpha": 0.4}),
    ("pcr", "Sales ~ Price + Age", {}),
    ("regsubsets", "Sales ~ Price + Age + Income", {}),
    ("smooth_spline", "Sales ~ Price", {"df": 5}),
    ("loess", "Sales ~ Price", {}),
    ("random_forest", "High ~ Price + Age", {"ntree": 30, "seed": 1}),
    ("gbm", "Sales ~ Price + Age", {"n_trees": 10, "seed": 1}),
]
MODELS = LINEAR + OTHERS


def over(models):
    return pytest.mark.parametrize(
        "position", range(len(models)), ids=[f"{name} {formula}" for name, formula, _ in models]
    )


def model(name, formula, data=SEATS, **options):
    with quietly():
        return getattr(ip, name)(formula, data, **options)


@cache
def fitted(position):
    name, formula, options = MODELS[position]
    return model(name, formula, **options)


def answers(fit, what=None):
    return {lesson.name: checked_answers(lesson) for lesson in ip.explain(fit, what).lessons}


def shown(found, pattern, symbol):
    (name,) = (name for name in found if re.match(pattern, name))
    return found[name][symbol]


def meaning(fit, what):
    return str(ip.explain(fit, what).lessons[0].meaning)


@over(MODELS)
def test_every_line_works_on_a_calculator_and_prints_in_80_columns(position):
    fit = fitted(position)
    for what in [None, *fit.design.predictors, *fit.frame.index[::40]]:
        assert answers(fit, what)
        assert max(map(len, str(ip.explain(fit, what)).splitlines())) <= 80


@over(LINEAR)
def test_coefficient_values_are_the_fit_s(position):
    fit = fitted(position)
    limits = fit.confint(**({} if LINEAR[position][0] == "lm" else {"method": "wald"}))
    for name, (b, error, statistic, p) in fit.tidy().set_index("term").dropna().iterrows():
        found = answers(fit, name)
        stated = re.match(r"β̂ = (.* = )?(.*)", ip.explain(fit, name).lessons[0].worked)[2]
        assert rounds_to(b, stated)
        assert rounds_to(error, shown(found, "Standard error", "SE"))
        assert rounds_to(statistic, *found[next(k for k in found if "statistic" in k)].values())
        assert p < 1e-300 or rounds_to(p, shown(found, "p-value", "p-value"))
        for symbol, limit in zip(["lower", "upper"], limits.loc[name], strict=True):
            assert rounds_to(limit, shown(found, "95%", symbol))
    for term, (factor, df, widening) in fit.vif().query("VIF < inf").iterrows():
        (value,) = answers(fit, "VIF")[f"{'Generalised ' * (df > 1)}VIF of {term}"].values()
        assert rounds_to(widening if df > 1 else factor, value)


@over(LINEAR)
def test_row_values_are_the_fit_s(position):
    fit = fitted(position)
    for label in fit.hatvalues().index[[3, -1]]:
        found = answers(fit, label)
        assert rounds_to(fit.rstudent()[label], shown(found, "Studentised", "t"))
        assert rounds_to(fit.cooks_distance()[label], shown(found, "Cook", "D"))
        leverage = fit.hatvalues()
        assert rounds_to(
            leverage[label] * len(leverage) / fit.rank, shown(found, "Lev", "h / average")
        )
        assert fit.has_curves or rounds_to(leverage[label], shown(found, "Leverage", "h"))
        assert rounds_to(
            fit.predict()[label], next(iter(found[f"Fitted value of row {label}"].values()))
        )
    assert ip.explain(fit, "leverage").lessons[0].name.endswith(fit.hatvalues().idxmax())


@over(LINEAR)
def test_whole_fit_values_are_the_fit_s(position):
    fit = fitted(position)
    found, summary = answers(fit), fit.summary()
    if np.isfinite(fit.aic()):
        assert rounds_to(fit.aic(), found["AIC"]["AIC"])
        assert rounds_to(fit.bic(), answers(fit, "bic")["BIC"]["BIC"])
    if LINEAR[position][0] != "lm":
        assert rounds_to(
            1 - fit.deviance() / fit.null_deviance, found["Deviance"]["share explained"]
        )
        assert "D" not in found["Deviance"] or rounds_to(fit.deviance(), found["Deviance"]["D"])
        return
    assert rounds_to(summary.sigma, found["Residual standard error"]["RSE"])
    if summary.fstatistic:
        assert rounds_to(summary.r_squared, found["R²"]["R²"])
        assert rounds_to(summary.adj_r_squared, found["Adjusted R²"]["adjusted R²"])
        assert rounds_to(summary.fstatistic.value, found["F statistic"]["F"])


@over(MODELS)
def test_errors_are_those_of_the_predictions(position):
    fit = fitted(position)
    found, weights = answers(fit), fit.frame.weights_or_ones
    if fit.classes is None:
        squares = (fit.observed(fit.frame) - fit.predict_mean(fit.frame)) ** 2
        if "cbind" in fit.formula:
            weights = SEATS.Education + SEATS.w
        assert rounds_to(np.average(squares, weights=weights), shown(found, "Mean sq", "MSE"))
        return
    truth = SEATS[fit.design.response].to_numpy()
    is_right = np.array(fit.classes)[fit.predict_codes(fit.frame)] == truth
    assert rounds_to(np.average(~is_right, weights=weights), shown(found, "Error rate", "error"))
    if len(fit.classes) == 2:
        for rate, level in (("sensitivity", "Yes"), ("specificity", "No")):
            share = np.average(is_right, weights=weights * (truth == level))
            assert rounds_to(share, shown(found, rate.title(), rate))


def test_the_operands_are_what_the_formulas_call_them():
    fit = model("lm", "Sales ~ Price + CompPrice", weights="Age")
    other = model("lm", "Price ~ CompPrice", weights="Age")
    r = other.residuals()
    worked = {lesson.name: lesson.worked for lesson in ip.explain(fit, "Price").lessons}
    above, below = re.match(r"β̂ = (\S+) / (\S+) =", worked["Coefficient of Price"]).groups()
    assert rounds_to((SEATS.Age * r * SEATS.Sales).sum(), above)
    assert rounds_to((SEATS.Age * r**2).sum(), below)
    assert rounds_to(other.summary().r_squared, re.search(r"− (\S+)\)", worked["VIF of Price"])[1])


@pytest.mark.parametrize(
    ("name", "formula", "options", "kind", "base"),
    [
        ("glm", "High ~ Price", BINOMIAL, "Odds ratio", np.e),
        ("glm", "Advertising ~ Price", {"family": "poisson"}, "Rate ratio", np.e),
        ("lm", "log2(Income) ~ Price", {}, "Ratio", 2),
    ],
)
def test_ratios(name, formula, options, kind, base):
    fit = model(name, formula, **options)
    found = answers(fit, "Price")[f"{kind} of Price"]
    assert rounds_to(base ** fit.coef()["Price"], found["ratio"])
    assert rounds_to(base ** (10 * fit.coef()["Price"]), found["for 10 units"])


@pytest.mark.parametrize("alpha", [0, 0.4, 1])
def test_the_penalty_shown_is_the_one_minimised(alpha):
    fit = model("glmnet", "Sales ~ Price + Age", alpha=alpha, lambda_=0.3)
    b, x, y = fit.coef(0.3).to_numpy(), fit.frame.matrix, SEATS.Sales.to_numpy()
    found, book = answers(fit, "penalty")["Penalty"], len(y) * 0.3 * (2 if alpha else 1 / y.std())

    def objective(b):
        sizes = (b * x.std(axis=0))[1:]
        mixed = alpha * abs(sizes).sum() + (1 - alpha) * (sizes @ sizes) / (2 * y.std())
        return len(y) * (y - x @ b).var() + book * (mixed if alpha else sizes @ sizes)

    assert rounds_to(book, found["λ"])
    assert rounds_to(objective(b), found["minimum"])
    assert all(
        objective(b + step) > objective(b) for step in 1e-5 * np.r_[np.eye(3)[1:], -np.eye(3)[1:]]
    )


def test_a_flexible_model_s_own_quantities():
    label = "store 5"
    tree, lda = model("tree", "Sales ~ Price + Age"), model("lda", "High ~ Price")
    assert rounds_to(tree.predict()[label], answers(tree, label)[f"Leaf of row {label}"]["ŷ"])
    posterior = shown(answers(lda, label), "Posterior", "posterior")
    assert rounds_to(lda.predict(type="prob").loc[label].max(), posterior)
    assert rounds_to((SEATS.High == "Yes").mean(), shown(answers(lda), "Prior", "prior of Yes"))
    curve = model("lm", "Sales ~ ns(Price, 3)")
    quartiles = SEATS.Price.quantile([0.25, 0.75], interpolation="nearest").to_frame()
    difference = shown(answers(curve, "Price"), "Predictions", "difference")
    assert rounds_to(curve.predict(quartiles).diff().iloc[1], difference)


@pytest.mark.parametrize(
    ("name", "formula", "options", "what", "words"),
    [
        ("lm", "Sales ~ Price + US", {}, "Price", "Price is one unit higher and the other pred"),
        ("lm", "Sales ~ ShelveLoc", {}, "ShelveLocGood", "ShelveLoc is Good rather than Bad"),
        ("lm", "Sales ~ 0 + ShelveLoc", {}, "ShelveLocGood", "With no intercept"),
        ("lm", "Sales ~ US", {"contrasts": {"US": "sum"}}, "US1", "a contrast"),
        ("lm", "Sales ~ Price * US", {}, "Price", "only where US = No"),
        ("lm", "Sales ~ Price * US", {}, "USYes", "only where Price = 0"),
        ("lm", "Sales ~ Price * US", {"contrasts": {"US": "sum"}}, "Price", "cannot change alone"),
        ("lm", "Sales ~ Price * US", {}, "Price:USYes", "interaction"),
        ("lm", "Sales ~ Price + I(Price^2)", {}, "Price", "cannot change alone"),
        ("lm", "Sales ~ Price + offset(Price)", {}, "Price", "cannot change alone"),
        ("lm", "Sales ~ poly(Price, 2)", {}, "poly(Price, 2)1", "one of 2"),
        ("lm", "log(Income) ~ Price", {}, "Price", "the mean of log(Income)"),
        ("lm", "log(Income) ~ Price", {}, "ratio", "geometric mean of Income"),
        ("lm", "Sales ~ 0 + Price", {}, "R2", "about zero"),
        ("lm", "Sales ~ Price + offset(Age)", {}, "R²", "less its offset"),
        ("lm", "Sales ~ Price", {"weights": "Age"}, "RSE", "weight 1"),
        ("lm", "Sales ~ ShelveLoc", {}, "VIF", "the only term"),
        ("lm", "Sales ~ Price", {}, "p-value", "not the chance that"),
        ("lm", "Sales ~ Price + I(2 * Price)", {}, "Price", "no meaning alone"),
        ("lm", "Sales ~ Price + I(2 * Price)", {}, "I(2 * Price)", "determine this column"),
        ("glm", "High ~ Price", BINOMIAL, "Price", "log odds of High = Yes"),
        ("glm", "High ~ Price", {**BINOMIAL, "link": "probit"}, "Price", "the probit of"),
        ("glm", "High ~ Sales", BINOMIAL, "Sales", "separated"),
        ("gam", "Sales ~ s(Price)", {}, "s(Price)", "only the straight-line part"),
        ("random_forest", "Sales ~ Price", {"ntree": 30}, "error", "out-of-bag rows"),
    ],
)
def test_meanings_follow_the_model(name, formula, options, what, words):
    assert words in meaning(model(name, formula, **options), what)


@pytest.mark.parametrize(
    ("formula", "rows"),
    [
        ("Sales ~ Price", 2),
        ("Sales ~ Price", 3),
        ("Sales ~ 0", 20),
        ("I(2 * Price) ~ Price", 20),
        ("I(0 * Price) ~ Price", 20),
        ("Sales ~ I(Price == max(Price)) + Age", 20),
        ("Sales ~ Price + I(2 * Price)", 20),
    ],
)
@pytest.mark.parametrize("name", ["lm", "glm"])
def test_degenerate_fits_show_no_false_sums(name, formula, rows):
    fit = model(name, formula, SEATS.iloc[:rows])
    for what in [None, *fit.design.columns, *fit.frame.index]:
        explanation = ip.explain(fit, what)
        assert not re.search(r"\bnan\b|\binf\b", str(explanation))
        for line in "\n".join(lesson.worked for lesson in explanation.lessons).splitlines():
            if len(parts := line.split(" = ")) == 3:
                assert rounds_to(calculate(parts[1]), parts[2]), line


def test_the_data_s_names_come_before_statistics():
    fit = model("lm", "Sales ~ F", SEATS.assign(F=SEATS.Price).reset_index(drop=True))
    names = [ip.explain(fit, what).lessons[0].name for what in ("F", "F statistic", 0, "Cook's D")]
    assert names[:3] == ["Coefficient of F", "F statistic", "Fitted value of row 0"]
    assert names[3] == f"Cook's distance of row {fit.cooks_distance().idxmax()}"


@pytest.mark.parametrize(
    ("what", "message"),
    [
        ("Pirce", "Did you mean 'Price'"),
        ("levrage", "Did you mean 'leverage'"),
        ("stor 1", "Did you mean 'store 1'"),
        ("store 0", "did not use it"),
        (999, "Its statistics are"),
        ("odds ratio", "has no odds ratio.*'RSE'"),
        (["Price"], "one name"),
    ],
)
def test_what_is_not_there_is_named(what, message):
    with pytest.raises(ip.DataError, match=message):
        ip.explain(model("lm", "Sales ~ Price", subset="Age > 50"), what)


def test_a_repeated_label_is_refused():
    with pytest.raises(ip.DataError, match="240 rows are labelled a"):
        ip.explain(model("lm", "Sales ~ Price", pd.concat([SEATS] * 2).set_axis(["a"] * 240)), "a")


def test_an_explanation_is_a_result(tmp_path):
    explanation = model("lm", "Sales ~ `<b>`", SEATS.rename(columns={"Price": "<b>"})).explain()
    assert str(pickle.loads(pickle.dumps(explanation))) == str(explanation)
    explanation.report(tmp_path / "page.html")
    for page in ((tmp_path / "page.html").read_text("utf-8"), explanation._repr_html_()):
        assert "Standard error of `&lt;b&gt;`" in page
        assert "`<b>`" not in page
    with pytest.raises(NotApplicableError):
        explanation.plot()


def test_a_report_s_lessons_are_few():
    wide = pd.DataFrame(np.random.default_rng(1).normal(size=(400, 201))).add_prefix("x")
    fit = ip.lm("x0 ~ .", wide)
    parts = Syllabus(fit).overview()
    assert list(parts) == [Part.ESTIMATES, Part.UNUSUAL_ROWS, Part.PERFORMANCE]
    assert sum(map(len, parts.values())) < 20
    assert all(checked_answers(lesson) for lessons in parts.values() for lesson in lessons)
    assert len(ip.explain(fit, "SE").lessons) == 6


@pytest.mark.parametrize(("name", "formula"), [("lm", "Sales ~ Price"), ("lda", "High ~ Price")])
def test_a_report_s_error_is_worked_on_the_rows_that_it_assesses(name, formula):
    fit, test = model(name, formula, SEATS.iloc[:60]), SEATS.iloc[60:]
    lesson = Syllabus(fit).overview(performance(fit, test))[Part.PERFORMANCE][0]
    assert lesson.name.endswith("new rows")
    assert rounds_to(ip.test_error(fit, test), next(iter(checked_answers(lesson).values())))
