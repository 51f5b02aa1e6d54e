"""Known answers, hazards and bad input."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import islr_py as islr
from islr_py import DataError, IslrError, IslrWarning, glm, glm_nb
from tests.support import assert_matches, dataset

DEFAULT, MTCARS, ESOPH = dataset("Default"), dataset("mtcars"), dataset("esoph")


def noted(pattern, model, *arguments, **keywords):
    """The fit, which must warn of the hazard and keep it in its summary."""
    with pytest.warns(IslrWarning) as caught:
        fit = model(*arguments, **keywords)
    assert [str(warning.message) for warning in caught] == list(fit.notes)
    assert pattern in " ".join(str(fit.summary()).split())
    return fit


def test_the_books_answers():
    assert glm("default ~ balance", DEFAULT, "binomial").coef().round(4).tolist() == [
        -10.6513,
        0.0055,
    ]
    assert glm("default ~ student", DEFAULT, "binomial").coef().round(4).tolist() == [
        -3.5041,
        0.4049,
    ]
    fit = glm("default ~ balance + income + student", DEFAULT, family="binomial")
    people = {"balance": [1500] * 2, "income": [40_000] * 2, "student": ["Yes", "No"]}
    assert fit.predict(people, type="response").round(3).tolist() == [0.058, 0.105]
    assert islr.confint(glm("am ~ wt", MTCARS, "binomial"), "wt").round(2).to_numpy().tolist() == [
        [-7.70, -1.83]
    ]


IS_YES = DEFAULT.default == "Yes"


@pytest.mark.parametrize(
    ("response", "classes", "event"),
    [
        (DEFAULT.default, ("No", "Yes"), "y = Yes"),
        (DEFAULT.default.astype(str), ("No", "Yes"), "y = Yes"),
        (IS_YES, (False, True), "y = TRUE"),
        (IS_YES.astype("boolean"), (False, True), "y = TRUE"),
        (IS_YES.astype("int8"), (0, 1), "y = 1"),
        (IS_YES.astype(float), (0, 1), "y = 1"),
    ],
)
def test_every_kind_of_two_class_response_models_the_second_and_says_so(response, classes, event):
    data = DEFAULT.assign(y=response)
    fit = glm("y ~ balance", data, "binomial")
    assert round(fit.coef()["balance"], 6) == 0.005499
    assert fit.classes == classes
    assert fit.observed(fit.frame_for(data, with_response=True)).tolist() == IS_YES.tolist()
    outputs = [fit, fit.summary(), fit.coef(), fit.fitted(), fit.predict(), fit.tidy(), fit.anova()]
    for output in (*outputs, fit.odds_ratios(method="wald"), fit.confint(method="wald")):
        assert event in repr(output)


def test_classes_follow_the_threshold():
    fit = glm("default ~ balance", DEFAULT, "binomial")
    probabilities = fit.predict(type="prob")
    assert_matches(probabilities["Yes"], special.expit(fit.predict()))
    for threshold in (None, 0.2):
        predicted = fit.predict(type="class", threshold=threshold)
        assert (predicted == "Yes").equals(fit.fitted().rename(None) > (threshold or 0.5))


def test_counts_of_successes_are_proportions_with_trials_and_empty_rows_do_not_count():
    empty = pd.concat([ESOPH, ESOPH.iloc[:2].assign(ncases=0, ncontrols=0)], ignore_index=True)
    fit, padded = (
        glm("cbind(ncases, ncontrols) ~ agegp + alcgp", d, "binomial") for d in (ESOPH, empty)
    )
    assert (padded.nobs(), padded.df_residual, len(padded.hatvalues())) == (88, 79, 88)
    assert_matches([padded.aic(), *padded.coef()], [fit.aic(), *fit.coef()])
    new, total = fit.frame_for(ESOPH, with_response=True), ESOPH.ncases + ESOPH.ncontrols
    assert (fit.classes, fit.event) == (None, "ncases")
    assert_matches(fit.observed(new), ESOPH.ncases / total)
    assert_matches(fit.response.case_weights(new), total)


def test_a_gaussian_fit_is_lm():
    ours, linear = (model("mpg ~ wt + hp", MTCARS, weights="gear") for model in (glm, islr.lm))
    options = {"interval": "confidence", "se_fit": True}
    assert_matches(ours.predict(MTCARS, **options), linear.predict(MTCARS, **options))
    assert_matches(ours.predict(type="terms"), linear.predict(type="terms"))


@pytest.mark.parametrize(
    "family", ["Gamma", "inverse.gaussian", "gaussian(link=inverse)", "Gamma(log)"]
)
def test_limits_for_the_mean_are_ordered_and_possible_even_near_a_pole(family):
    fit = glm("mpg ~ wt", MTCARS.iloc[:8], family)
    pole = 0 if "log" in family else -fit.coef().iloc[0] / fit.coef().iloc[1]
    limits = fit.predict({"wt": [pole + 0.01, 3, 50]}, type="response", interval="confidence")
    assert ((limits.lwr > 0) & (limits.lwr < limits.fit) & (limits.fit < limits.upr)).all()
    assert np.isinf(limits.upr[0]) == ("log" not in family)


def test_ratios_are_the_exponentials_and_need_their_link():
    logistic, counts = glm("am ~ wt", MTCARS, "binomial"), glm("carb ~ hp", MTCARS, "poisson")
    for fit, table in ((logistic, islr.odds_ratios(logistic)), (counts, islr.rate_ratios(counts))):
        assert_matches(table, np.exp(np.column_stack([fit.coef(), fit.confint()])))
    with pytest.raises(IslrError, match="logit link, not probit"):
        logistic.update(link="probit").odds_ratios()


@pytest.mark.parametrize(("family", "unit"), [("inverse.gaussian", 1e12), ("gaussian", 1e-9)])
def test_units_do_not_stop_the_iteration_early(family, unit):
    plain, scaled = (glm(f"I(mpg * {u}) ~ wt", MTCARS, family, link="log") for u in (1, unit))
    assert_matches(scaled.coef()["wt"], plain.coef()["wt"], 1e-4)


@pytest.mark.parametrize(
    ("formula", "family", "start"),
    [("am ~ wt", "binomial", [-20, 9]), ("I(carb - 1) ~ I(hp^2)", "quasipoisson(identity)", None)],
)
def test_a_bad_start_still_reaches_the_maximum(formula, family, start):
    fit = glm(formula, MTCARS, family, start=start)
    scores = fit.frame.matrix * (fit.working_weights * fit.working_residuals)[:, None]
    assert fit.converged
    assert (np.abs(scores.sum(axis=0)) < 1e-2 * np.linalg.norm(scores, axis=0)).all()


@pytest.mark.parametrize(
    ("formula", "data", "family", "note"),
    [
        ("I(wt > 3) ~ hp + wt", "mtcars", "binomial", "Complete separation: 'wt' predicts"),
        ("am ~ wt + hp + qsec", "mtcars", "binomial", "separation: 'wt' and 'qsec' predict am"),
        ("am ~ hp + gear", "mtcars", "binomial(probit)", "Quasi-complete separation: 'gear'"),
        ("I(wage > 250) ~ age + education", "Wage", "binomial", "perfectly in 268 rows"),
        ("I(carb * (cyl > 4)) ~ wt + factor(cyl)", "mtcars", "poisson", "(cyl)' picks out 11"),
        ("mpg ~ wt", "mtcars", "poisson", "not whole numbers"),
        ("I(carb / 9) ~ wt", "mtcars", "binomial", "number of trials as weights="),
        ("breaks ~ wool", "warpbreaks", "poisson", "Overdispersion: breaks varies 5.8 times"),
        ("cbind(ncases, ncontrols) ~ tobgp", "esoph", "binomial", 'Use family="quasibinomial"'),
        ("am ~ wt", "mtcars", "binomial(link=log)", "edge of its range"),
    ],
)  # fmt: skip
def test_hazards_are_named(formula, data, family, note):
    noted(note, glm, formula, dataset(data), family)


def test_non_convergence_and_an_unbounded_theta_are_named():
    assert not noted("did not converge in 2", glm, "am ~ wt", MTCARS, "binomial", maxit=2).converged
    fit = noted("theta has no finite estimate", glm_nb, "gear ~ wt", MTCARS)
    assert_matches(fit.coef(), glm("gear ~ wt", MTCARS, "poisson").coef(), 1e-4)


def test_a_heavy_tail_reaches_the_joint_maximum_of_theta_and_the_coefficients():
    fit = glm_nb("I(carb^5) ~ qsec + wt", MTCARS)

    def loss(values):
        theta, mu = np.exp(values[0]), np.exp(fit.frame.matrix @ values[1:])
        return -stats.nbinom.logpmf(MTCARS.carb**5, theta, theta / (theta + mu)).sum()

    best = optimize.minimize(loss, [np.log(fit.theta), *fit.coef()], method="Nelder-Mead")
    assert fit.converged
    assert_matches(fit.log_lik(), -best.fun)


def test_a_strong_predictor_and_sparse_counts_raise_no_alarm():
    x = np.arange(400.0)
    y = x > 200
    y[[200, 201]] = True, False
    assert glm("y ~ x", {"x": x, "y": y}, "binomial", maxit=50).notes == ()
    counts = np.random.default_rng(0).poisson(np.exp(x / 40 - 9), (20, 400))
    assert not any(glm("y ~ x", {"x": x, "y": y}, "poisson").notes for y in counts)


def test_under_separation_one_limit_is_infinite_and_the_other_is_on_the_profile():
    fit = noted("Complete", glm, "am ~ wt + qsec", MTCARS, "binomial")
    limits = fit.confint().to_numpy()
    assert np.isinf(limits).tolist() == [[False, True], [True, False], [True, False]]
    signed = fit.frame.matrix * (2 * MTCARS.am.to_numpy() - 1)[:, None]
    for column, value in enumerate(limits[np.isfinite(limits)]):

        def deviance(others, column=column, value=value):
            return 2 * np.logaddexp(0, -signed @ np.insert(others, column, value)).sum()

        best = optimize.minimize(deviance, [0, 0], method="Nelder-Mead", tol=1e-9)
        assert_matches(best.fun, stats.chi2.ppf(0.95, 1), 1e-5)
    assert fit.odds_ratios()["Odds ratio"].isna().all()


@pytest.mark.parametrize(
    ("family", "draw"),
    [
        ("binomial", lambda g, mu: g.random(len(mu)) < mu / (1 + mu)),
        ("poisson", lambda g, mu: g.poisson(mu)),
        ("nb", lambda g, mu: g.negative_binomial(2, 2 / (2 + mu))),
        ("Gamma(log)", lambda g, mu: g.gamma(2, mu / 2)),
        ("inverse.gaussian(log)", lambda g, mu: g.wald(mu, 9)),
    ],
)
def test_quantile_residuals_are_normal_under_the_model_and_never_change(family, draw):
    generator = np.random.default_rng(3)
    x = generator.uniform(-1, 1, 4000)
    data = {"x": x, "y": draw(generator, np.exp(x))}
    fit = glm_nb("y ~ x", data) if family == "nb" else glm("y ~ x", data, family)
    residuals = fit.residuals("quantile")
    assert stats.kstest(residuals, "norm").pvalue > 0.01
    assert residuals.equals(fit.residuals("quantile"))


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("factor(cyl) ~ wt", {"family": "binomial"}, r"has 3: .*multinom\(\)"),
        ("am ~ wt", {"family": "binomial", "subset": "am == 1"}, "only one class, '1'"),
        ("factor(am) ~ wt", {"family": "binomial", "subset": "am == 1"}, "only one class, '1'"),
        ("am ~ wt", {"family": "binomial", "weights": "1 - am"}, "only one class, '0'"),
        ("cbind(0 * am, gear) ~ wt", {"family": "binomial"}, "no successes"),
        ("cbind(am, gear - 4) ~ wt", {"family": "binomial"}, "negative in 15 rows"),
        ("cbind(am, vs, vs) ~ wt", {"family": "binomial"}, "two columns"),
        ("gear ~ wt", {"family": "binomial"}, r"outside 0 to 1.*factor\(gear\)"),
        ("I(carb - 2) ~ wt", {"family": "poisson"}, r"negative in 7 rows \(-1 in row Datsun 710"),
        ("I(0 * carb) ~ wt", {"family": "poisson"}, "0 in every row"),
        ("am ~ wt", {"family": "Gamma"}, "not positive"),
        ("factor(am) ~ wt", {}, 'family="binomial"'),
        ("am ~ wt", {"family": "binomal"}, "Did you mean 'binomial'"),
        ("am ~ wt", {"family": "negative.binomial"}, "glm_nb"),
        ("am ~ wt", {"family": "poisson", "link": "logit"}, "link= must be one of"),
        ("am ~ wt", {"family": "binomial(probit)", "link": "logit"}, "but link= is"),
        ("am ~ wt", {"start": [1]}, "start= must have a number"),
        ("am ~ wt", {"maxit": 0}, "maxit="),
    ],
)
def test_bad_input_names_its_cause(formula, options, message):
    with pytest.raises(DataError, match=message):
        glm(formula, MTCARS, **options)


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda fit: fit.predict(threshold=0.3), 'type="class"'),
        (lambda fit: fit.predict(type="class", se_fit=True), "se_fit="),
        (lambda fit: fit.predict(interval="prediction"), "confidence"),
        (lambda fit: fit.confint(method="profile", vcov="HC0"), "wald"),
        (lambda fit: fit.anova(fit.update(link="probit")), "one family and link"),
        (lambda fit: fit.anova(fit.update(". ~ hp")), "not nested"),
        (lambda fit: fit.anova(islr.lm("am ~ wt", MTCARS)), "cannot compare glm and lm"),
    ],
)
def test_misuse_of_a_fit_is_refused(misuse, message):
    with pytest.raises(DataError, match=message):
        misuse(glm("am ~ wt", MTCARS, "binomial"))


def test_a_long_formula_is_broken_over_tables_where_r_breaks_it():
    first = "Sales ~ CompPrice + Income + Advertising + Population + Price + "
    rest = "ShelveLoc + Age + Education + Urban"
    data = dataset("Carseats")
    small, large = glm("Sales ~ Price", data), glm(first + rest, data)
    for table in (small.anova(large), large.drop1(), large.add1("~ . + US")):
        assert table.heading.endswith(f"{first}\n    {rest}")


def test_separation_names_the_levels_at_fault_only_if_they_are_whole():
    message = "in 268 rows, those where 'education' is '1. < HS Grad'."
    noted(message, glm, "I(wage > 250) ~ year + education", dataset("Wage"), "binomial")
    noted("is one of '3' and '5'.", glm, "am ~ factor(gear)", MTCARS, "binomial")
    noted("predicts am perfectly in 20 rows.", glm, "am ~ gear", MTCARS, "binomial")


def test_an_odds_ratio_that_overflows_is_reported_without_numpys_warnings():
    x = np.random.default_rng(0).normal(size=900)
    with pytest.warns(IslrWarning):
        fit = glm("y ~ x", pd.DataFrame({"x": x, "y": x > 0.3}), family="binomial")
    with pytest.warns(IslrWarning, match="separated"):
        pairs = islr.emmeans(fit, "x", at={"x": [1, 0]}, type="response").pairs()
    ratio = pairs.tidy().iloc[0]
    assert ratio.estimate == np.inf
    assert np.isnan(ratio["std.error"])
    assert "separation" in islr.report(fit).html
