"""What the rest of the package may expect of every model, given what it declares."""

import ast
import pickle
from pathlib import Path

import numpy as np
import pytest

import islr_py as islr
from islr_py.core.model_info import MODELS
from islr_py.interface import Assumptions, Fit, declare
from tests.contract.cases import CASES, carseats

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")

BROOM = "term estimate std.error statistic p.value"
LM_GLANCE = (
    "r.squared adj.r.squared sigma statistic p.value df logLik AIC BIC deviance df.residual nobs"
)
GLM = BROOM, "null.deviance df.null logLik AIC BIC deviance df.residual nobs"
WILKS = "term wilks statistic p.value", "wilks statistic p.value training.error nobs"
PATH = "term step estimate lambda dev.ratio", "nulldev lambda df dev.ratio nobs"
COMPONENTS = "term estimate", "ncomp x.variance r.squared rmsep.CV rmsep.adjCV nobs"
FOREST = "term", "ntree mtry oob.error nobs"
# The columns of tidy and of glance that every fit of a model has, in order. Some fits add more.
COLUMNS = {
    "lm": (BROOM, LM_GLANCE),
    "aov": ("term df sumsq meansq statistic p.value", LM_GLANCE),
    "rlm": (BROOM, "sigma converged deviance nobs"),
    "glm": GLM,
    "glm_nb": (BROOM, f"{GLM[1]} theta"),
    "lmer": (
        "effect group term estimate std.error statistic df p.value",
        "nobs sigma logLik AIC BIC REMLcrit df.residual",
    ),
    "glmer": (f"effect group {BROOM}", "nobs sigma logLik AIC BIC deviance df.residual"),
    "gam": GLM,
    "multinom": (
        f"y.level {BROOM}",
        "edf null.deviance deviance logLik AIC BIC training.error nobs",
    ),
    "polr": (f"{BROOM} coef.type", "edf logLik AIC BIC deviance df.residual nobs"),
    "coxph": (
        BROOM,
        "n nevent statistic.log p.value.log statistic.sc p.value.sc statistic.wald p.value.wald "
        "statistic.robust p.value.robust r.squared r.squared.max concordance "
        "std.error.concordance logLik AIC BIC nobs",
    ),
    "lda": WILKS,
    "qda": WILKS,
    "naive_bayes": ("term parameter class estimate", "training.error nobs"),
    "knn": ("term std.dev distance.share", "k training.error nobs"),
    "regsubsets": ("r.squared adj.r.squared BIC mallows_cp", "id size rss rsq adjr2 cp bic nobs"),
    "pcr": COMPONENTS,
    "plsr": COMPONENTS,
    "lasso": PATH,
    "ridge": PATH,
    "glmnet": PATH,
    "cv_glmnet": (
        "lambda estimate std.error conf.low conf.high nzero",
        "lambda.min lambda.1se nobs",
    ),
    "smooth_spline": ("term df", "df lambda cv.crit pen.crit spar sigma nobs"),
    "loess": ("term df", "df enp sigma r.squared nobs"),
    "tree": ("node split var n dev yval", "size depth null.deviance deviance df.residual nobs"),
    "svm": ("row response", "kernel cost n.sv nobs"),
    "bagging": FOREST,
    "random_forest": FOREST,
    "gbm": (
        "term rel.inf",
        "distribution n.trees interaction.depth shrinkage train.error cv.error nobs",
    ),
    "bart": ("term varcount by.chance shuffled", "ntree ndpost nobs"),
}
VARYING = {"regsubsets", "tree", "svm", "bagging", "random_forest", "bart"}


@pytest.fixture(scope="module", params=CASES, ids=str)
def fit(request):
    return request.param.fit(carseats())


def test_every_declared_model_has_a_case():
    supervised = {name for name, model in MODELS.items() if model.info.responses}
    supervised -= {"survfit", "survdiff"}  # They describe groups, and predict no rows.
    ours = {name for name in supervised if MODELS[name].function.__module__.startswith("islr_py.")}
    assert ours == {case.model.__name__ for case in CASES} == COLUMNS.keys()
    assert ours <= set(islr.__all__)


def test_tidy_and_glance_keep_their_columns(fit):
    name = fit.call.function.__name__
    columns = COLUMNS[name]
    if "Error" in fit.design.terms.grouping_kinds:
        columns = f"stratum {columns[0]}", "sigma df.residual strata nobs"
    for table, promised in zip((fit.tidy(), fit.glance()), columns, strict=True):
        found = [c for c in table.columns if c in promised.split() or name not in VARYING]
        assert found == promised.split()
    if fit.can("coefficients") and name != "aov":
        added = fit.tidy(conf_int=True).columns.difference(fit.tidy().columns)
        assert list(added) == ["conf.high", "conf.low"]


def test_the_response_is_of_a_declared_kind(fit):
    assert fit.response.kind in fit.info.responses


def test_prediction_needs_no_training_rows(fit):
    bare, new = pickle.loads(pickle.dumps(fit.without_training())), carseats().iloc[5:12]
    assert bare.predict(new).equals(fit.predict(new))
    if fit.can("coefficients"):
        assert bare.vcov().equals(fit.vcov())
    if fit.can("least_squares"):
        intervals = [each.predict(new, interval="confidence") for each in (bare, fit)]
        assert intervals[0].equals(intervals[1])
    with pytest.raises(islr.DataError, match="rows that the model was fitted to"):
        islr.cv(bare)


def test_prediction_at_other_coefficients(fit):
    """A change in one slope must do what the same change in its column's offset would."""
    if not fit.can("coefficients"):
        return
    new = carseats().iloc[:6]
    frame, values = fit.frame_for(new), fit.estimates.values
    np.testing.assert_allclose(fit.predict_at(frame, values), fit.response.expected(fit, frame))
    name = "Income" if "Income" in fit.design.columns else "Price"
    if name in fit.design.columns:
        doubled = values.copy()
        doubled[fit.estimates.of_columns(np.array([fit.design.columns.index(name)]))] *= 2
        expected = fit.response.expected(fit, fit.frame_for(new.assign(**{name: 2 * new[name]})))
        np.testing.assert_allclose(fit.predict_at(frame, doubled), expected)


def test_a_likelihood_ratio_is_that_of_a_refit_without_the_term(fit):
    if not fit.can("likelihood") or fit.has_curves or fit.call.function is islr.glm_nb:
        return
    if fit.can("mixed"):  # lme4 lays these tables out in its own way.
        return
    term = fit.design.terms.labels[-1]
    smaller = fit.update(f". ~ . - {term}")
    assert fit.drop1().loc[term, "Df"] == fit.rank - smaller.rank
    step = fit.anova(smaller).iloc[-1]
    gain = next(
        step[name] for name in ("Sum of Sq", "LR stat.", "Deviance", "Chisq") if name in step
    )
    assert abs(gain) == pytest.approx(smaller.deviance() - fit.deviance())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"assumptions": Assumptions()}, "must name some checks"),
        ({"assumptions": Assumptions(["nonlinarity"])}, "Did you mean 'nonlinearity'"),
        ({"responses": ["counts"]}, "responses= must be one of"),
        ({"capabilities": ["likelihood"]}, "derive the class from CoefficientModel"),
    ],
)
def test_a_bad_declaration_is_refused(changes, message):
    class Mine(Fit):
        pass

    sound = {"responses": ["numeric"], "assumptions": Assumptions(["overfitting"])}
    with pytest.raises(islr.DataError, match=message):
        declare(Mine, {}, **sound | changes)


def source_trees():
    paths = Path(islr.__file__).parent.rglob("*.py")
    return {path: ast.parse(path.read_text(encoding="utf-8")) for path in paths}


def test_shared_code_tests_no_models_class():
    def subclasses(cls):
        return {name for sub in cls.__subclasses__() for name in (sub.__name__, *subclasses(sub))}

    found = [
        f"{path.name}:{node.lineno}"
        for path, tree in source_trees().items()
        if {"assess", "inference", "reporting"} & {path.parent.name, path.parent.parent.name}
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "isinstance"
        if subclasses(Fit) & {getattr(part, "id", "") for part in ast.walk(node.args[1])}
    ]
    assert found == []


def test_one_name_means_one_class():
    names = [
        node.name
        for tree in source_trees().values()
        for node in tree.body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    ]
    assert sorted({name for name in names if names.count(name) > 1}) == []
