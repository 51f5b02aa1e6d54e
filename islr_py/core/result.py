"""What every result can do: print, plot and report.

A result does not import the files that print, draw and describe it. They import it, and its folder
names them once, as its Views.
"""

import importlib
import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from types import MethodType
from typing import TYPE_CHECKING, Any, ClassVar, Self, dataclass_transform

from typing_extensions import TypeAliasType

from islr_py import wrong_names
from islr_py.arguments import one_of, refuse_unknown, within_memory
from islr_py.core.model_info import Capability, ModelInfo
from islr_py.core.new_rows import on_new_rows
from islr_py.data.vectors import Vector
from islr_py.errors import NeedsRowsError, NotApplicableError, quietly, warn
from islr_py.plots.figures import draw
from islr_py.plots.parameters import TITLES, retitled
from islr_py.results.charts import Chart
from islr_py.results.document import Description
from islr_py.results.summary import Printed

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

ChartMaker = Callable[..., Sequence[Chart]]
NamedCharts = Mapping[str, ChartMaker]
ChartMakers = Mapping[str | int, ChartMaker]
Which = TypeAliasType("Which", str | int | Sequence[str | int] | None)

# What one part of the package asks of another: left out of completion at the prompt.
_HOOKS = frozenset(
    """
    additive averaged_link averaged_over averaged_response back_transform blocks can case_scores
    charts chooser chosen_by cluster_type code coef_of_refit coefficient_table contest curve curves
    describe description df_of_means estimable estimates_under expected_limits family_residuals
    fitted_again fitted_rows floor footer found frame frame_for groups groups_named has_curves
    has_free_probabilities headed held_out influence info inputs is_least_squares is_quick
    is_regular is_step_function is_training iter_max iterated linear_predictor mean_at mean_slope_at
    n_cases nested_table not_applicable observations observed of other_covariance outcome
    pairwise_by parameters path penalty position predict_at predict_band predict_choices
    predict_codes predict_mean predict_probabilities predict_scores problem procedure
    profiles_intervals python_call python_code quantities r_call r_code r_fitting r_foldid ranking
    ratio_names refit response revised search section shares shown_header
    several_classes simpler_when_larger sizes smoothed_points smooths solution splits stranded_on
    subject submodels term_effect term_errors test_df training unbounded verdicts views
    cause_of_imbalance has_same_rows require_effects
    by_maximum_likelihood coefficient_intervals pearson_residuals term_of variance_parts
    baseline recounted sample_size
    bare_inputs holds_part_of_rows in_memory in_memory_class n_counted of_partitions row_digests
    sample_note sampled to_save with_whole_table
    backfit grid_facts has_varying_weights n_missing pearson_squares residual_quartiles
    at_estimates baseline_hazard global_tests hazard_of likelihood_of model_based stratum_codes
    without_training link_name stopped_short working_residuals working_weights
    """.split()  # noqa: SIM905
)


class VerbAsMethod:
    """A method that is the public function of the same name, with the result as first argument."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: object, owner: type) -> Callable[..., Any]:
        function: Callable[..., Any] = getattr(importlib.import_module("islr_py"), self.name)
        return function if instance is None else MethodType(function, instance)


@dataclass(frozen=True)
class Views:
    """The functions that present a result. Each takes the result first.

    ``charts`` has a function for each name that ``which=`` may be, of which the first is the
    default; or, where the names depend on the result, it gives its ChartMakers. Without a
    ``summary``, a result is its own.
    """

    text: Callable[[Any], str] | None = None
    summary: Callable[..., Any] | None = None
    charts: NamedCharts | ChartMakers | Callable[[Any], ChartMakers] | None = None
    report: Callable[[Any], Description] | None = None

    def chart_makers(self, result: Any) -> ChartMakers:
        """What ``which=`` may name for this result."""
        if callable(self.charts):
            return self.charts(result)
        return {name: partial(maker, result) for name, maker in (self.charts or {}).items()}


@dataclass_transform(eq_default=False, kw_only_default=True, frozen_default=True)
@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(Printed):
    """A finished analysis. It never changes, and it warns of its ``notes`` once, when made.

    Each subclass is a frozen dataclass, whose fields are given by name.
    """

    notes: tuple[str, ...] = ()
    # The notes that do not warn: those that an earlier step has raised, and mere advice.
    _quiet_notes: Collection[str] = ()

    views: ClassVar[Views] = Views()
    info: ClassVar[ModelInfo | None] = None

    # True on a result that came from a file, which holds all that printing it needs.
    _is_loaded: ClassVar[bool] = False

    # True where a Dask frame of new rows gives a lazy result. Otherwise it is collected.
    _predicts_lazily: ClassVar[bool] = False

    report = VerbAsMethod()
    save_model = VerbAsMethod()

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False, repr=False, kw_only=True)(cls)
        for name, member in list(vars(cls).items()):
            if inspect.isfunction(member) and name[0] != "_" and name not in _HOOKS:
                if name in ("predict", "augment") and "newdata" in member.__code__.co_varnames:
                    member = on_new_rows(member)
                setattr(cls, name, within_memory(member))

    def __post_init__(self) -> None:
        for note in self.notes:
            if note not in self._quiet_notes:
                warn(note)

    def _replaced(self, **fields: Any) -> Self:
        """A copy with other fields, which does not warn again."""
        with quietly():
            return replace(self, **fields)

    @property
    def title(self) -> str:
        """The kind of analysis, as a report heads it: "Linear regression"."""
        raise NotImplementedError

    @property
    def subject(self) -> str:
        """What was analysed, as a report says under its title."""
        return ""

    def can(self, capability: Capability) -> bool:
        """Whether the model has declared this capability."""
        return self.info is not None and capability in self.info.capabilities

    def _source_columns(self) -> Mapping[str, Vector] | None:
        """An empty vector for each column that ``predict`` may read; None if it reads them all."""
        return None

    def _smoothed_columns(self) -> Collection[str]:
        """The columns in which ``predict`` warns of any step outside the training range."""
        return ()

    def __str__(self) -> str:
        return self.views.text(self) if self.views.text else self.title

    def summary(self) -> Any:
        """The result in full, as R summarises it."""
        return self.views.summary(self) if self.views.summary else self

    def describe(self) -> Description:
        """The report's content."""
        if self.views.report is None:
            raise self.not_applicable("report", "its model has not been declared")
        return self.views.report(self)

    def _chart_makers(self) -> ChartMakers:
        if self.views.charts is None:
            raise self.not_applicable("plot", "it has no plots")
        return self.views.chart_makers(self)

    def charts(self, which: Which = None, **options: Any) -> list[Chart]:
        """The charts that ``plot`` draws."""
        makers = self._chart_makers()
        if which is None:
            which = next(iter(makers))
        names: list[Any] = list(which) if isinstance(which, list | tuple | range) else [which]
        chosen = [makers[one_of("which", name, makers)] for name in names]
        takes = [inspect.signature(maker).parameters for maker in chosen]
        own = sorted({name for known in takes for name in known})
        shared = [name for name in TITLES if name not in own]
        refuse_unknown("This plot", options, [*own, *shared])
        charts = [
            chart
            for maker, known in zip(chosen, takes, strict=True)
            for chart in maker(**{name: options[name] for name in options if name in known})
        ]
        return retitled(charts, {k: options[k] for k in shared if options.get(k) is not None})

    @within_memory
    def plot(self, which: Which = None, *, ax: "Axes | None" = None, **options: Any) -> "Figure":
        """Draw the default plot, or those named by ``which``. One panel can go on your ``ax``."""
        return draw(self.charts(which, **options), ax)

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if name not in _HOOKS]

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            # A result that was saved without its rows lacks the fields that have a value for each.
            if name in self.__dataclass_fields__ and self._is_loaded:
                raise NeedsRowsError
            if message := wrong_names.on_attribute(name):
                raise AttributeError(message)
            if not wrong_names.is_verb(name) or hasattr(type(self), name):
                return object.__getattribute__(self, name)
            raise self.not_applicable(name)

    def not_applicable(self, verb: str, reason: str = "") -> NotApplicableError:
        """The error for a verb that has no meaning here, naming the nearest that has."""
        return NotApplicableError(wrong_names.on_verb(verb, self.title, reason, self._answers))

    def _answers(self, verb: str) -> bool:
        """Whether the verb works here. Only ``coef`` is cheap enough to find out by trying."""
        method = getattr(type(self), verb, None)
        if verb == "coef" and callable(method):
            try:
                method(self)
            except NotApplicableError:
                return False
        return method is not None
