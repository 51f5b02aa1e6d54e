"""What the plots and the report of a glm say."""

import numpy as np
import pytest

from islr_py import glm
from islr_py.assess.findings.question import Question
from islr_py.assess.findings.report import with_findings
from islr_py.results.document import Tabular
from tests.support import dataset

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")
MTCARS = dataset("mtcars")


def described(fit):
    return with_findings(fit.describe(), fit, fit.check(), Question())


def findings(fit):
    return " ".join(map(str, described(fit).findings))


@pytest.mark.parametrize(
    ("formula", "family", "phrase"),
    [
        # R's slope is -0.06856, and exp(-0.6856) is 0.504.
        ("vs ~ hp", "binomial", "odds ratio of vs = 1 is 0.504 for each extra 10 units of hp"),
        ("vs ~ hp", "binomial(probit)", "The probability of vs = 1 is 0.0"),
        ("vs ~ hp", "binomial(cloglog)", "on average over the rows"),
        ("carb ~ hp", "poisson", "% higher for each extra 10 units of hp"),
        ("carb ~ hp + offset(log(cyl))", "poisson", "The rate of carb per unit of cyl"),
        ("mpg ~ hp", "Gamma", "lower with hp = 120 than with 70"),
        ("am ~ hp + gear", "binomial", "no finite estimate for a coefficient of gear"),
        ("am ~ 1", "binomial", "No predictor can be tested"),
    ],
)
def test_sentences_suit_the_link(formula, family, phrase):
    assert phrase in findings(glm(formula, MTCARS, family))


@pytest.mark.parametrize(
    ("formula", "family"),
    [
        ("am ~ 0", "binomial"),
        ("am ~ 0 + wt", "quasibinomial"),
        ("I(wt > 3) ~ wt", "binomial"),
        ("vs ~ wt + am + I(1 - am)", "binomial"),
        ("cbind(carb, cyl) ~ wt * am", "binomial"),
        ("mpg ~ wt + offset(log(hp))", "quasipoisson"),
        ("mpg ~ 0 + wt", "Gamma"),
        ("I(2 * wt) ~ wt", "gaussian"),
        ("I(1 + 0 * wt) ~ wt", "Gamma"),
        ("hp ~ factor(row)", "poisson"),
        ("hp ~ factor(row)", "Gamma(log)"),
    ],
)
def test_awkward_fits_print_describe_and_chart(formula, family):
    fit = glm(formula, MTCARS.assign(row=range(32)), family)
    assert "Residual deviance" in str(fit.summary())
    assert "nan" not in findings(fit).lower().split()
    assert len(fit.charts("all")) == 6
    assert len(fit.charts("binned")) == 1


def test_two_classes_never_get_a_qq_plot_of_deviance_residuals():
    fit = glm("am ~ wt", MTCARS, "quasibinomial")
    assert fit.charts()[0].title == "Binned residuals"
    assert fit.charts("qq")[0].y.label == "Quantile residual"


def test_binned_residuals_show_a_missing_curve_and_only_that():
    generator = np.random.default_rng(2)
    x = generator.uniform(0, 2, 5000)
    data = {"x": x, "y": generator.random(5000) < 1 / (1 + np.exp(3 - 2 * x**2))}
    right, wrong = (glm(f, data, "binomial").charts("binned")[0] for f in ("y ~ I(x^2)", "y ~ x"))
    assert np.mean(np.square(right.layers[-1].y)) < 1.5 < np.mean(np.square(wrong.layers[-1].y))


def test_a_large_fit_reports_wald_intervals_and_says_so():
    fit = glm("bikers ~ hr + mnth + weathersit + temp", dataset("Bikeshare"), "quasipoisson")
    blocks = described(fit).sections[0].blocks
    captions = " ".join(str(block.caption) for block in blocks if isinstance(block, Tabular))
    assert "Wald intervals" in captions
    assert "A Wald test" in captions
