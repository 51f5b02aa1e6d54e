"""R's ``f(fit, ...)``. Each function forwards to the fit's method of the same name."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from islr_py.arguments import refuse_unknown
from islr_py.core.result import Result
from islr_py.errors import DataError, NotApplicableError, UnknownArgumentError, listing
from islr_py.plots.variables import plot_variables
from islr_py.results.frame_summary import summarise_frame

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _forward(verb: str, fit: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    if not isinstance(fit, Result):
        raise NotApplicableError(f"{verb}() takes a fitted model, not {type(fit).__name__}.")
    method = getattr(fit, verb)
    signature = inspect.signature(method)
    try:
        signature.bind(*arguments, **keywords)
    except TypeError as error:
        if not any(part.kind is part.VAR_KEYWORD for part in signature.parameters.values()):
            refuse_unknown(f"{verb}()", keywords, list(signature.parameters))
        names = listing([f"{name}=" for name in signature.parameters], 20) or "nothing more"
        raise UnknownArgumentError(f"{verb}(): {error}. After the fit it takes {names}.") from None
    return method(*arguments, **keywords)


# What the examples in the verbs' help are given.
_EXAMPLE_SUBJECTS = {
    "fit": 'lm("mpg ~ weight + horsepower", load_data("Auto"))',
    "logistic": 'glm("default ~ balance", load_data("Default"), family="binomial")',
    "counts": 'glm_nb("Advertising ~ Population", load_data("Carseats"))',
    "grown": 'tree("Purchase ~ .", load_data("OJ"))',
    "pca": 'prcomp(load_data("USArrests"), scale=True)',
    "dendrogram": 'hclust(load_data("USArrests"), scale=True)',
    "replicates": 'boot(lm("mpg ~ weight", load_data("Auto")), R=200)',
}
_HELP = """{purpose}

The arguments depend on the model: see ``help({subject}.{name})``.

Examples
--------
>>> from islr_py import *
>>> {subject} = {made}
>>> result = {name}({example})
"""


def _verb(name: str, purpose: str, example: str = "fit") -> Callable[..., Any]:
    def verb(fit: Result, /, *arguments: Any, **keywords: Any) -> Any:
        return _forward(name, fit, arguments, keywords)

    verb.__name__ = verb.__qualname__ = name
    subject = example.partition(",")[0]
    verb.__doc__ = _HELP.format(
        name=name,
        purpose=purpose,
        example=example,
        subject=subject,
        made=_EXAMPLE_SUBJECTS[subject],
    )
    return verb


def summary(fit: Any, /, *arguments: Any, **keywords: Any) -> Any:
    """R's summary of a fitted model, or of a table's columns.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> round(summary(lm("mpg ~ horsepower", load_data("Auto"))).r_squared, 4)
    0.6059
    """
    if isinstance(fit, Result):
        return _forward("summary", fit, arguments, keywords)
    if arguments or keywords:
        raise DataError("The summary of a table takes no further arguments.")
    return summarise_frame(fit)


def plot(fit: Any, /, *arguments: Any, **keywords: Any) -> "Figure":
    """A result's plots, among which ``which=`` chooses; or, as in R, a plot of data.

    ``plot(x, y)`` and ``plot("y ~ x", data)`` draw a scatter, or boxes if x is a factor. One vector
    is drawn against its positions, one factor as counts, and a table as its ``pairs``.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> auto = load_data("Auto")
    >>> figure = plot(lm("mpg ~ horsepower", auto), "residuals")
    >>> figure = plot("mpg ~ factor(cylinders)", auto)
    """
    if not isinstance(fit, Result):
        refuse_unknown("A plot of data", keywords, ["y", "data", "ax"])
        return plot_variables(fit, *arguments, **keywords)
    figure: Figure = _forward("plot", fit, arguments, keywords)
    return figure


add1 = _verb(
    "add1", "The fit with each new term of a scope in turn.", 'fit, "~ . + year", test="F"'
)
aic = _verb("aic", "Akaike's criterion, -2 log L + 2 df.")
anova = _verb(
    "anova", "Tests of a fit's terms, or of nested fits against each other.", "fit, type=2"
)
augment = _verb("augment", "The data, with the model's result for each row beside it.")
bic = _verb("bic", "The Bayesian criterion, -2 log L + log(n) df.")
biplot = _verb("biplot", "Scores and loadings of two principal components.", "pca, scale=0")
boot_ci = _verb("boot_ci", "Confidence intervals from a bootstrap.", 'replicates, type="perc"')
bptest = _verb("bptest", "Breusch and Pagan's test for non-constant variance.")
coef = _verb("coef", "The estimated coefficients.")
confint = _verb("confint", "Confidence intervals for the coefficients.", "fit, level=0.9")
cooks_distance = _verb("cooks_distance", "How far each row moves the whole fit.")
cutree = _verb("cutree", "The clusters from cutting a dendrogram.", "dendrogram, k=4")
cv_tree = _verb(
    "cv_tree", "Cross-validated error along a tree's pruning sequence.", "grown, seed=1"
)
deviance = _verb("deviance", "The deviance; for least squares, the residual sum of squares.")
dfbetas = _verb("dfbetas", "How far each row moves each coefficient, in standard errors.")
dffits = _verb("dffits", "How far each row moves its own fitted value, in standard errors.")
drop1 = _verb("drop1", "The fit without each term in turn.", 'fit, test="F"')
dwtest = _verb("dwtest", "Durbin and Watson's test for correlated errors.")
fitted = _verb("fitted", "The fitted value of each row used.")
glance = _verb("glance", "One row of figures for the whole model.")
hatvalues = _verb("hatvalues", "Each row's leverage.")
importance = _verb("importance", "How much each variable matters to the predictions.", "grown")
linear_hypothesis = _verb(
    "linear_hypothesis", "A joint test of equations in the coefficients.", 'fit, ["weight = 0"]'
)
log_lik = _verb("log_lik", "The maximised log-likelihood.")
nobs = _verb("nobs", "The number of rows used.")
odds_ratios = _verb(
    "odds_ratios", "The exponentiated coefficients of a logistic model.", "logistic"
)
outlier_test = _verb("outlier_test", "Bonferroni tests of the largest studentised residuals.")
predict = _verb(
    "predict",
    "One prediction for each row of new data, or each row used.",
    'fit, {"weight": [3000], "horsepower": [98]}',
)
prune_misclass = _verb("prune_misclass", "A tree pruned by misclassification.", "grown, best=4")
prune_tree = _verb(
    "prune_tree", "A tree pruned by cost complexity, or its pruning sequence.", "grown, best=4"
)
rate_ratios = _verb(
    "rate_ratios", "The exponentiated coefficients of a model with a log link.", "counts"
)
residuals = _verb("residuals", "The residual of each row used.")
rstandard = _verb("rstandard", "Standardised residuals.")
rstudent = _verb("rstudent", "Studentised residuals, each scaled without its own row.")
screeplot = _verb("screeplot", "The variance of each principal component.", "pca")
sigma = _verb("sigma", "The residual standard error.")
tidy = _verb("tidy", "A row for each part of the model, such as a coefficient.")
update = _verb(
    "update",
    'The model fitted again with a change, such as ``". ~ . - age"``.',
    'fit, ". ~ . - weight"',
)
vcov = _verb(
    "vcov", "The covariance of the coefficients: classical, robust or clustered.", 'fit, type="HC3"'
)
vif = _verb("vif", "Each term's generalised variance inflation factor.")
without_rows = _verb(
    "without_rows", "The model fitted again without some rows, by index label.", "fit, [320]"
)
