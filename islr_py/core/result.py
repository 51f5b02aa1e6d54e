"""What every result can do: print, plot and report.

Imports run one way, but ``fit.plot()``, ``fit.report()``, ``fit.cv()`` and their kin are done by
later layers. This is the one file that crosses to them.
"""

import importlib
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import MethodType
from typing import TYPE_CHECKING, Any, ClassVar

from islr_py.arguments import one_of, refuse_unknown
from islr_py.errors import NotApplicableError, warn
from islr_py.results.charts import Chart
from islr_py.results.document import Description
from islr_py.results.summary import Printed
from islr_py.results.tables import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

ChartMaker = Callable[..., Sequence[Chart]]
Which = str | int | Sequence[str | int] | None

# For each verb that some models lack, the nearest others in order of preference.
_NEAREST_VERBS = {
    verb: nearest.split()
    for verbs, nearest in {
        "coef": "importance tidy",
        "vcov confint linear_hypothesis odds_ratios rate_ratios": "coef importance boot",
        "anova drop1 add1 step aic bic log_lik deviance": "compare cv",
        "hatvalues rstandard rstudent cooks_distance dffits dfbetas": "residuals augment",
        "bptest dwtest outlier_test": "check",
        "sigma": "glance",
        "residuals": "confusion augment",
        "importance": "coef tidy",
        "prune_tree prune_misclass cv_tree": "cv",
        "predict fitted": "cutree",
        "biplot screeplot": "plot",
        "cutree": "predict",
        "update nobs vif tidy glance augment cv boot boot_ci check explain": "summary",
        "simulate sampling_distribution": "boot",
    }.items()
    for verb in verbs.split()
}

# What users of statsmodels and scikit-learn reach for.
_ELSEWHERE = {
    "params": "coef(fit)",
    "coef_": "coef(fit)",
    "bse": "summary(fit).coefficients",
    "pvalues": "summary(fit).coefficients",
    "conf_int": "confint(fit)",
    "rsquared": "summary(fit).r_squared",
    "resid": "residuals(fit)",
    "fittedvalues": "fitted(fit)",
    "predict_proba": 'predict(fit, newdata, type="prob")',
}


class Upward:
    """A method that is the public function of the same name, with the result as first argument."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: object, owner: type) -> Callable[..., Any]:
        function: Callable[..., Any] = getattr(importlib.import_module("islr_py"), self.name)
        return function if instance is None else MethodType(function, instance)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(Printed):
    """A finished analysis. It never changes, and it warns of its ``notes`` once, when made."""

    notes: tuple[str, ...] = ()

    # For other parts of the package to call: left out of completion at the prompt.
    _hooks: ClassVar[frozenset[str]] = frozenset({"charts", "describe", "not_applicable"})

    report = Upward()

    def __post_init__(self) -> None:
        for note in self.notes:
            warn(note)

    @property
    def title(self) -> str:
        """The kind of analysis, as a report heads it: "Linear regression"."""
        raise NotImplementedError

    def summary(self) -> Printed | Table:
        """The result in full, as R summarises it. One that prints in full is its own summary."""
        return self

    def describe(self) -> Description:
        """The report's content."""
        raise NotImplementedError

    def _chart_makers(self) -> Mapping[str | int, ChartMaker]:
        """What ``which=`` may name. The first is the default."""
        raise NotImplementedError

    def _all_chart_makers(self) -> Mapping[str | int, ChartMaker]:
        """Those, and any that a whole kind of result shares."""
        return self._chart_makers()

    def charts(self, which: Which = None, **options: Any) -> list[Chart]:
        """The charts that ``plot`` draws."""
        makers = self._all_chart_makers()
        if which is None:
            which = next(iter(makers))
        names: list[Any] = list(which) if isinstance(which, list | tuple | range) else [which]
        chosen = [makers[one_of("which", name, makers)] for name in names]
        takes = [inspect.signature(maker).parameters for maker in chosen]
        refuse_unknown("This plot", options, sorted({name for known in takes for name in known}))
        return [
            chart
            for maker, known in zip(chosen, takes, strict=True)
            for chart in maker(**{name: options[name] for name in options if name in known})
        ]

    def plot(self, which: Which = None, *, ax: "Axes | None" = None, **options: Any) -> "Figure":
        """Draw the default plot, or those named by ``which``. One panel can go on your ``ax``."""
        from islr_py.plots.figures import draw

        return draw(self.charts(which, **options), ax)

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if name not in self._hooks]

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name in _ELSEWHERE:
                raise AttributeError(f"There is no .{name} here. Try {_ELSEWHERE[name]}.")
            if name not in _NEAREST_VERBS or hasattr(type(self), name):
                return object.__getattribute__(self, name)
            raise self.not_applicable(name)

    def not_applicable(self, verb: str, reason: str = "") -> NotApplicableError:
        """The error for a verb that has no meaning here, naming the nearest that has."""
        others = _NEAREST_VERBS.get(verb, [])
        nearest = next((other for other in others if hasattr(type(self), other)), "summary")
        return NotApplicableError(
            f"{verb}() has no meaning for this result ({self.title}){reason and ': ' + reason}. "
            f"The nearest is {nearest}()."
        )
