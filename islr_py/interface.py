"""All that a new model needs, whether it is defined in this package or in yours.

Write a function that returns a subclass of Fit, and ``declare`` the two. The manual's page
"Adding a model" has a whole example.
"""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any, get_args

from islr_py.arguments import known_keywords, one_of
from islr_py.assess.checks.finding import Finding
from islr_py.assess.checks.topics import refuse_unknown_checks
from islr_py.assess.teaching.coefficient_meaning import CoefficientMeaning, Ratio
from islr_py.core import model_info
from islr_py.core.call import Call
from islr_py.core.fit import Classifier, Fit
from islr_py.core.model_info import MODELS, Assumptions, Flexibility, Topic
from islr_py.core.response import OrdinalResponse, Response, response_of
from islr_py.core.response_checks import class_response, numeric_response, refuse_unused
from islr_py.core.result import ChartMakers, Result, Views
from islr_py.core.summaries import TextSummary, missingness_lines
from islr_py.core.training import Training
from islr_py.errors import DataError
from islr_py.formula.inputs import Inputs
from islr_py.formula.training import training_frame
from islr_py.inference.boundary_plots import boundary_charts
from islr_py.inference.capabilities import BASES, has_coefficients
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.effect_plots import effect_charts, effect_panels
from islr_py.inference.estimates import Estimates, LogLikelihood
from islr_py.inference.submodels import LikelihoodSubmodels
from islr_py.results.code import RCall, RScript
from islr_py.results.coefficient_text import coefficient_text
from islr_py.results.document import Block, Description, Part, Prose, Section, Tabular
from islr_py.results.printing import vector_text
from islr_py.results.tables import Table
from islr_py.saving.facts import Saving

# fmt: off
__all__ = [
    "Assumptions", "Call", "Classifier", "CoefficientMeaning", "CoefficientModel", "Estimates",
    "Finding", "Fit", "Flexibility", "Inputs", "LikelihoodSubmodels", "LogLikelihood",
    "OrdinalResponse", "RCall", "RScript", "Ratio", "Response", "Topic", "Training", "Views",
    "class_response", "declare", "known_keywords", "numeric_response", "refuse_unused",
    "response_of", "training_frame",
]
# fmt: on

# The kinds of response of a model that takes any classes, and of one that takes numbers too.
CLASSES: tuple[model_info.ResponseKind, ...] = ("binary", "nominal")
NUMBERS_OR_CLASSES: tuple[model_info.ResponseKind, ...] = ("numeric", *CLASSES)


def declare(
    fit_class: type[Result],
    functions: Mapping[Callable[..., Any], str],
    *,
    area: model_info.Area = "Other",
    takes_weights: bool = True,
    responses: Collection[model_info.ResponseKind],
    assumptions: Assumptions,
    capabilities: Collection[model_info.Capability] = (),
    r_package: str | None = None,
    r_code: Callable[[Any], RCall | RScript] | None = None,
    views: Views | None = None,
    lessons: Callable[[Any], Any] | None = None,
    row_lessons: Callable[[Any, int, str], Any] | None = None,
    coefficient_meaning: Callable[[Any, int], CoefficientMeaning] | None = None,
    flexibility: Flexibility | None = None,
    saving: Saving | None = None,
) -> None:
    """Say, once, what kind of model a class of fits is. Every verb and the command line read this.

    Parameters
    ----------
    fit_class : a subclass of Fit
    functions : dict
        Each function that returns such a fit, with a few words on what it fits.
    area : str
        The heading under which ``islr --help`` lists it, such as "Regression".
    takes_weights : bool
        False if its functions refuse ``weights=``.
    responses : list of {"numeric", "trials", "binary", "nominal", "ordinal", "survival"}
    assumptions : Assumptions
        What ``check`` should judge. A model with nothing to check would pass every check.
    capabilities : list of {"coefficients", "likelihood", "least_squares", "family", "mixed"}
    r_package : str, optional
        The R package whose function of the same name takes the same arguments, such as "MASS".
    r_code : function, optional
        Gives a fit's RCall or RScript, where R's call differs. With neither, no R code is shown.
    views : Views, optional
        How it prints, plots and reports. Any view that is left out has a plain default.
    lessons, row_lessons : function, optional
        What ``explain`` adds on this kind of model, and on its prediction for one row.
    coefficient_meaning : function, optional
        Given a fit and a position in its ``estimates``, how ``explain`` should read that one.
    flexibility : Flexibility, optional
        What ``bias_variance`` varies, and over which values, unless it is told.
    saving : Saving, optional
        The facts that ``save_model`` stores. Without it, the model cannot be saved.
    """
    one_of("area", area, get_args(model_info.Area))
    for kind in responses:
        one_of("responses", kind, get_args(model_info.ResponseKind))
    for capability in capabilities:
        if not issubclass(fit_class, base := BASES[one_of("capabilities", capability, BASES)]):
            raise DataError(f"To have {capability!r}, derive the class from {base.__name__}.")
    views = views or Views()
    if issubclass(fit_class, Fit):
        charts = partial(_with_shared_charts, views)
        summary = views.summary or _plain_summary
        views = Views(views.text or _plain_text, summary, charts, views.report or _plain_report)
    same_call = None if r_package is None else lambda fit: fit.call.r(package=r_package)
    info = model_info.ModelInfo(
        functions,
        responses,
        assumptions,
        capabilities,
        lessons,
        row_lessons,
        r_code or same_call,
        coefficient_meaning,
        area=area,
        takes_weights=takes_weights,
        flexibility=flexibility,
        saving=saving,
    )
    refuse_unknown_checks(info)
    fit_class.info, fit_class.views = info, views
    for function, subject in functions.items():
        # Ours are declared on first use, which may come after a user has taken the name.
        earlier = MODELS.get(function.__name__)
        if earlier is None or _is_ours(earlier.result_class) or not _is_ours(fit_class):
            MODELS[function.__name__] = model_info.Model(function, subject, info, fit_class)


def _is_ours(fit_class: type[Result]) -> bool:
    return fit_class.__module__.startswith("islr_py.")


def _with_shared_charts(own: Views, fit: Fit) -> ChartMakers:
    makers = dict(own.chart_makers(fit))
    makers.setdefault("effects", partial(effect_charts, fit))
    if fit.classes is not None:
        makers.setdefault("boundary", partial(boundary_charts, fit))
    return makers


def _plain_text(fit: Fit) -> str:
    estimates = [f"Coefficients:\n{vector_text(fit.coef())}"] if has_coefficients(fit) else []
    return "\n\n".join([_heading(fit), *estimates])


def _plain_summary(fit: Fit) -> TextSummary:
    parts = [coefficient_text(fit.coefficient_table())] if has_coefficients(fit) else _tidied(fit)
    return TextSummary("\n\n".join(map(str, [_heading(fit), *parts, fit.glance()])), fit.notes)


def _tidied(fit: Fit) -> list[Any]:
    """The fit's ``tidy`` table, if it has one."""
    return [] if type(fit).tidy is Fit.tidy else [Table.of(fit.tidy())]


def _heading(fit: Fit) -> str:
    return "\n".join([f"{fit.title}: {fit.formula}", *missingness_lines(fit)])


def _plain_report(fit: Fit) -> Description:
    if has_coefficients(fit):
        return fit.description([], [], [])  # A report adds its findings, tables and plots.
    blocks: list[Block] = [
        Tabular(t, Prose("The estimates."), show_index=False) for t in _tidied(fit)
    ]
    blocks += effect_panels(fit)
    return fit.description([], [], [Section("estimates", "Estimates", blocks, Part.ESTIMATES)])
