"""R's ``f(fit, ...)``. Each function calls the fit's method of the same name."""

# A verb is a signature and its help, and `_verb` gives it a body.
# mypy: disable-error-code="empty-body"

import inspect
from collections.abc import Callable, Hashable, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast, overload

import pandas as pd

from islr_py.arguments import refuse_unknown, within_memory
from islr_py.arrays import ArrayLike
from islr_py.core.fit import Fit
from islr_py.core.result import Result, Which
from islr_py.data.frames import Data
from islr_py.errors import DataError, NotApplicableError, UnknownArgumentError, listing
from islr_py.formula.inputs import PerRow
from islr_py.inference.classical.result import HypothesisTest
from islr_py.inference.estimates import Covariance, LogLikelihood
from islr_py.inference.nesting import Scope
from islr_py.inference.residual_tests import OutlierTest
from islr_py.inference.wald import WaldTable
from islr_py.plots.distribution_plots import barplot
from islr_py.plots.variables import plot_variables
from islr_py.results.crosstab import Counts, CrossTable
from islr_py.results.export import Typeset
from islr_py.results.frame_summary import summarise_frame
from islr_py.results.numbers import ShortFloat
from islr_py.results.summary import Printed
from islr_py.results.tables import AnovaTable, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_Fit = TypeVar("_Fit", bound=Fit)
_Function = TypeVar("_Function", bound=Callable[..., Any])
_Summary_co = TypeVar("_Summary_co", covariant=True)

# What the examples in the verbs' help are given.
_EXAMPLE_SUBJECTS = {
    "fit": 'lm("mpg ~ weight + horsepower", load_data("Auto"))',
    "logistic": 'glm("default ~ balance", load_data("Default"), family="binomial")',
    "counts": 'glm_nb("Advertising ~ Population", load_data("Carseats"))',
    "cox": 'coxph("Surv(time, status) ~ sex + ki", load_data("BrainCancer"))',
    "mixed": 'lmer("mpg ~ weight + (1 | year)", load_data("Auto"))',
    "grown": 'tree("Purchase ~ .", load_data("OJ"))',
    "pca": 'prcomp(load_data("USArrests"), scale=True)',
    "dendrogram": 'hclust(load_data("USArrests"), scale=True)',
    "replicates": 'boot(lm("mpg ~ weight", load_data("Auto")), R=200)',
}

_HELP = """{purpose}

Not every model takes every argument, and some take more: see ``help({subject}.{name})``.

Examples
--------
>>> from islr_py import *
>>> {subject} = {made}
>>> result = {name}({example})
"""


def _forward(verb: str, fit: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    is_table = isinstance(fit, AnovaTable | Printed) and hasattr(type(fit), "tidy")
    if not isinstance(fit, Result) and not (verb == "tidy" and is_table):
        raise NotApplicableError(f"{verb}() takes a fitted model, not {type(fit).__name__}.")
    member = getattr(fit, verb)
    method = member if callable(member) else lambda: member
    signature = inspect.signature(method)
    try:
        signature.bind(*arguments, **keywords)
    except TypeError as error:
        if not any(part.kind is part.VAR_KEYWORD for part in signature.parameters.values()):
            refuse_unknown(f"{verb}()", keywords, list(signature.parameters))
        names = listing([f"{name}=" for name in signature.parameters], 20) or "nothing more"
        raise UnknownArgumentError(f"{verb}(): {error}. After the fit it takes {names}.") from None
    answer = method(*arguments, **keywords)
    return ShortFloat(answer) if type(answer) is float else answer


def _verb(example: str = "fit") -> Callable[[_Function], _Function]:
    """Pass on only the arguments that were given, so that each model's own defaults apply."""

    def define(declared: _Function) -> _Function:
        name, subject = declared.__name__, example.partition(",")[0]
        parameters = inspect.signature(declared).parameters.values()
        optional = {parameter.name for parameter in parameters if parameter.default is None}

        @wraps(declared)
        def verb(fit: Result, /, *arguments: Any, **keywords: Any) -> Any:
            given = {k: v for k, v in keywords.items() if v is not None or k not in optional}
            return _forward(name, fit, arguments, given)

        made = _EXAMPLE_SUBJECTS[subject]
        verb.__doc__ = _HELP.format(
            purpose=declared.__doc__, name=name, subject=subject, made=made, example=example
        )
        return cast(_Function, verb)

    return define


class _Summarised(Protocol[_Summary_co]):
    def summary(self) -> _Summary_co: ...


@overload
def summary(fit: _Summarised[_Summary_co], /, *more: Any, **options: Any) -> _Summary_co: ...
@overload
def summary(fit: object, /) -> Any: ...
@within_memory
def summary(fit: Any, /, *more: Any, **options: Any) -> Any:
    """R's summary of a fitted model, or of a table's columns.

    A model with coefficients takes ``vcov=`` for its standard errors, and ``level=`` for intervals.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> round(summary(lm("mpg ~ horsepower", load_data("Auto"))).r_squared, 4)
    0.6059
    """
    if isinstance(fit, Result):
        return _forward("summary", fit, more, options)
    if more or options:
        raise DataError("The summary of a table takes no further arguments.")
    return fit if isinstance(fit, Typeset) else summarise_frame(fit)


@within_memory
def plot(
    fit: Any, /, *more: Any, which: Which = None, ax: "Axes | None" = None, **options: Any
) -> "Figure":
    """A result's plots, among which ``which=`` chooses; or, as in R, a plot of data.

    ``plot(x, y)`` and ``plot("y ~ x", data)`` draw a scatter, or boxes if x is a factor. One vector
    is drawn against its positions (or its index, if that is named and rises), one factor as
    counts, and a table as its ``pairs``.

    Any one panel takes R's ``main``, ``xlab``, ``ylab``, ``xlim`` and ``ylim``.
    A plot of data also takes ``log``, ``type``,
    ``pch``, ``cex``, ``lty`` and ``lwd``. ``col`` is a colour, a colour for each row, or groups to
    tell apart: a vector, or the name of a column.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> auto = load_data("Auto")
    >>> figure = plot(lm("mpg ~ horsepower", auto), "residuals")
    >>> figure = plot("mpg ~ factor(cylinders)", auto)
    """
    options |= {name: v for name, v in {"which": which, "ax": ax}.items() if v is not None}
    if not isinstance(fit, Result):
        draw: Any = barplot if isinstance(fit, Counts | CrossTable) and not more else plot_variables
        drawn: Figure = draw(fit, *more, **options)
        return drawn
    figure: Figure = _forward("plot", fit, more, options)
    return figure


@_verb('fit, "~ . + year", test="F"')
def add1(
    fit: Result, /, scope: str | Sequence[str], *, test: str | None = None, k: float = 2
) -> AnovaTable:
    """Test each new term of a scope, by adding it alone to the fit."""


@overload
def aic(fit: Result, /, *, k: float = 2) -> float: ...
@overload
def aic(fit: Result, other: Fit, /, *more: Fit, k: float = 2) -> Table: ...
@_verb()
def aic(fit: Result, /, *others: Fit, k: float = 2) -> float | Table:
    """Akaike's criterion, -2 log L + k df; for several fits, a table."""


@_verb("fit, type=2")
def anova(
    fit: Result,
    /,
    *others: Fit,
    type: int | None = None,
    test: str | None = None,
    vcov: Covariance = None,
    level: float | None = None,
) -> AnovaTable:
    """Tests of a fit's terms, or of nested fits. As in R, ``type`` is 1, but 3 for ``lmer``."""


@_verb()
def augment(fit: Result, /, newdata: Any = None, *more: Any, **options: Any) -> pd.DataFrame:
    """The data, with the model's result for each row beside it."""


@_verb("cox")
def basehaz(fit: Result, /, *, centered: bool = True) -> pd.DataFrame:
    """A Cox model's cumulative baseline hazard, at the columns' means or else at zero."""


@overload
def bic(fit: Result, /) -> float: ...
@overload
def bic(fit: Result, other: Fit, /, *more: Fit) -> Table: ...
@_verb()
def bic(fit: Result, /, *others: Fit) -> float | Table:
    """The Bayesian criterion, -2 log L + log(n) df; for several fits, a table."""


@_verb("pca, scale=0")
def biplot(
    fit: Result, /, choices: Sequence[int] = (1, 2), *, scale: float = 1, **options: Any
) -> "Figure":
    """Scores and loadings of two principal components."""


@_verb('replicates, type="perc"')
def boot_ci(
    fit: Result, /, conf: float = 0.95, type: str | Sequence[str] = "all", **options: Any
) -> pd.DataFrame:
    """Confidence intervals from a bootstrap."""


@_verb()
def bptest(
    fit: Result, /, varformula: str | None = None, *, studentize: bool = True
) -> HypothesisTest:
    """Breusch and Pagan's test for non-constant variance."""


@_verb()
def coef(fit: Result, /, *more: Any, **options: Any) -> Any:
    """The estimated coefficients: a Series, or a table where there are several sets."""


@_verb("cox")
def concordance(fit: Result, /, newdata: Data | None = None) -> Any:
    """The share of pairs of rows whose events a survival model puts in the right order."""


@_verb("fit, level=0.9")
def confint(
    fit: Result,
    /,
    parm: Any = None,
    level: float = 0.95,
    *more: Any,
    vcov: Covariance = None,
    **options: Any,
) -> pd.DataFrame:
    """Confidence intervals for the coefficients, or for those that ``parm`` names."""


@_verb()
def cooks_distance(fit: Result, /) -> pd.Series:
    """How far each row moves the whole fit."""


@_verb("dendrogram, k=4")
def cutree(
    fit: Result, /, k: ArrayLike | None = None, h: ArrayLike | None = None
) -> pd.Series | pd.DataFrame:
    """The clusters from cutting a dendrogram into ``k`` groups, or at the height ``h``."""


@_verb("grown, seed=1")
def cv_tree(
    fit: Result,
    /,
    K: int = 10,
    *,
    method: str | None = None,
    seed: int | None = None,
    **options: Any,
) -> Any:
    """Cross-validated error along a tree's pruning sequence."""


@_verb()
def deviance(fit: Result, /) -> Any:
    """The deviance, or one for each penalty. For least squares it is the RSS."""


@_verb()
def dfbetas(fit: Result, /) -> pd.DataFrame:
    """How far each row moves each coefficient, in standard errors."""


@_verb()
def dffits(fit: Result, /) -> pd.Series:
    """How far each row moves its own fitted value, in standard errors."""


@_verb('fit, test="F"')
def drop1(
    fit: Result,
    /,
    scope: Scope = None,
    *,
    test: str | None = None,
    k: float = 2,
    vcov: Covariance = None,
    level: float | None = None,
) -> AnovaTable:
    """Test each term, by dropping it alone from the fit."""


@_verb()
def dwtest(
    fit: Result, /, order_by: PerRow = None, *, alternative: str = "greater"
) -> HypothesisTest:
    """Durbin and Watson's test for correlated errors, from Σ(eₜ - eₜ₋₁)² / Σeₜ²."""


@_verb()
def fitted(fit: Result, /, *more: Any, **options: Any) -> pd.Series | pd.DataFrame:
    """The fitted value of each row used."""


@_verb("mixed")
def fixef(fit: Result, /) -> pd.Series:
    """The fixed effects of a mixed model."""


@_verb()
def glance(fit: Result, /) -> pd.DataFrame:
    """One row of figures for the whole model."""


@_verb()
def hatvalues(fit: Result, /) -> pd.Series:
    """Each row's leverage: the diagonal of the hat matrix."""


@_verb("cox")
def hazard_ratios(fit: Result, /, level: float = 0.95, *, vcov: Covariance = None) -> pd.DataFrame:
    """The exponentiated coefficients of a Cox model, with their intervals."""


@_verb("mixed")
def icc(fit: Result, /) -> pd.DataFrame:
    """The intraclass correlation: the share of the variance that lies between groups."""


@_verb("grown")
def importance(fit: Result, /, *more: Any, **options: Any) -> pd.DataFrame:
    """How much each variable matters to the predictions."""


@_verb("mixed")
def is_singular(fit: Result, /) -> bool:
    """Whether a mixed model has a variance of 0, or a correlation of 1 or -1."""


@_verb('fit, ["weight = 0"]')
def linear_hypothesis(
    fit: Result,
    /,
    hypotheses: str | Sequence[str],
    *,
    vcov: Covariance = None,
    test: str | None = None,
    level: float = 0.95,
) -> WaldTable:
    """A joint Wald test of equations in the coefficients, with an estimate for each."""


@_verb()
def log_lik(fit: Result, /) -> LogLikelihood:
    """The maximised log-likelihood."""


@_verb()
def nobs(fit: Result, /) -> int:
    """The number of rows used."""


@_verb("logistic")
def odds_ratios(
    fit: Result, /, level: float = 0.95, *, vcov: Covariance = None, **options: Any
) -> pd.DataFrame:
    """The exponentiated coefficients of a logistic model, with their intervals."""


@_verb()
def outlier_test(fit: Result, /, cutoff: float = 0.05, n_max: int = 10) -> OutlierTest:
    """Bonferroni tests of the largest studentised residuals."""


@_verb('fit, {"weight": [3000], "horsepower": [98]}')
def predict(
    fit: Result,
    /,
    newdata: Data | None = None,
    *more: Any,
    type: str | None = None,
    threshold: float | None = None,
    interval: str | None = None,
    level: float = 0.95,
    se_fit: bool = False,
    vcov: Covariance = None,
    unseen: str = "error",
    **options: Any,
) -> pd.Series | pd.DataFrame:
    """A prediction for each row of new data, or each row used. Each model has its own ``type``."""


@_verb("grown, best=4")
def prune_misclass(
    fit: Result,
    /,
    k: ArrayLike | None = None,
    best: int | None = None,
    *,
    newdata: Data | None = None,
) -> Any:
    """A tree pruned by misclassification, or its pruning sequence."""


@_verb("grown, best=4")
def prune_tree(
    fit: Result,
    /,
    k: ArrayLike | None = None,
    best: int | None = None,
    *,
    newdata: Data | None = None,
    method: str = "deviance",
    **options: Any,
) -> Any:
    """A tree pruned by cost complexity, or its pruning sequence."""


@_verb("mixed")
def r2(fit: Result, /) -> pd.DataFrame:
    """A mixed model's conditional and marginal R²."""


@_verb("mixed")
def ranef(fit: Result, /) -> Any:
    """Each group's random effects, with their conditional SDs."""


@_verb("mixed")
def ranova(fit: Result, /) -> AnovaTable:
    """Likelihood ratio tests of a mixed model's random terms."""


@_verb("counts")
def rate_ratios(
    fit: Result, /, level: float = 0.95, *, vcov: Covariance = None, **options: Any
) -> pd.DataFrame:
    """Exponentiated coefficients under a log link, with their intervals."""


@_verb()
def residuals(fit: Result, /, type: str | None = None, **options: Any) -> pd.Series | pd.DataFrame:
    """The residual of each row used. For a ``glm``, the default type is "deviance"."""


@_verb()
def rstandard(fit: Result, /, type: str | None = None) -> pd.Series:
    """Standardised residuals: each over its estimated standard deviation."""


@_verb()
def rstudent(fit: Result, /) -> pd.Series:
    """Studentised residuals, each scaled without its own row."""


@_verb("pca")
def screeplot(fit: Result, /, npcs: int | None = None, *, ax: "Axes | None" = None) -> "Figure":
    """The variance of each principal component."""


@_verb()
def sigma(fit: Result, /) -> float:
    """The residual standard error."""


@_verb()
def tidy(
    fit: Result | AnovaTable | Printed,
    /,
    *more: Any,
    conf_int: bool = False,
    conf_level: float | None = None,
    level: float | None = None,
    exponentiate: bool = False,
    vcov: Covariance = None,
    **options: Any,
) -> pd.DataFrame:
    """A row for each part of the model, such as a coefficient."""


@_verb('fit, ". ~ . - weight"')
def update(fit: _Fit, /, formula: str | None = None, **changes: Any) -> _Fit:
    """Fit the model again with a change. A new formula may have dots, as ``". ~ . - age"`` does."""


@_verb("mixed")
def var_corr(fit: Result, /) -> Any:
    """The SDs and correlations of a mixed model's random effects."""


@_verb('fit, type="HC3"')
def vcov(
    fit: Result,
    /,
    type: str | None = None,
    *,
    cluster: PerRow = None,
    lag: int | None = None,
    prewhite: bool | None = None,
) -> pd.DataFrame:
    """The covariance of the coefficients: classical, robust or clustered."""


@_verb()
def vif(fit: Result, /) -> pd.DataFrame:
    """Each term's generalised variance inflation factor."""


@_verb("fit, [320]")
def without_rows(
    fit: _Fit, /, labels: Sequence[Hashable] = (), *, positions: Sequence[int] = ()
) -> _Fit:
    """The model fitted again without some rows, by index label or by position from 0."""
