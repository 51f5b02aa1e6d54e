"""What a model declares about itself, and the registry of those declarations."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Literal, NamedTuple

from islr_py.results.code import RCall, RScript
from islr_py.results.document import Prose

ResponseKind = Literal["numeric", "trials", "binary", "nominal", "ordinal", "survival"]

# In the order in which the models are listed.
Area = Literal[
    "Regression",
    "Classification",
    "Selection",
    "Smoothers",
    "Trees and SVMs",
    "Survival",
    "Unsupervised",
    "Other",
]

# Each is a promise that the fit derives from one of the classes in ``inference``.
Capability = Literal["coefficients", "likelihood", "least_squares", "family", "mixed"]


class Topic(NamedTuple):
    """``consequence`` follows if a check is flagged; ``healthy`` describes its plot if not."""

    name: str
    consequence: str
    healthy: str


class Flexibility(NamedTuple):
    """What ``bias_variance`` varies by default: an argument, or a name in ``formula``."""

    parameter: str
    values: Sequence[float]
    formula: str = "y ~ x"


@dataclass(frozen=True)
class Assumptions:
    """The ``checks`` that apply, and the ``reason`` why the other regression checks do not.

    Every classifier is also checked for overfitting and class imbalance. The rest is optional, and
    each function is given the fit.

    Attributes
    ----------
    stand_in
        The regression whose residuals are judged. By default they are those of ``predict_mean``.
    more_flexible, balanced
        Code for the remedy for a curve, if it is not a change of formula, and for a rare class.
    simpler
        Ever simpler settings against overfitting.
    is_regularised
        Whether the model is built for many columns.
    own, topics
        The checks that only this model can make, each giving a Finding, or None if the question
        does not arise. Their words are in ``topics``, or in the model's own wording file.
    together, wording
        Given the fit and ``order``, Findings by name that depend on each other; and the wording
        file of the model's own checks, if it is not named for the model.
    columns_used
        Which columns a selection kept.
    scaled_by
        The argument that standardises the columns, which "scaling" needs.
    by_column
        The arguments that are tied to the columns, which a change of formula must clear.
    """

    checks: Collection[str] = ()
    reason: str | Callable[[], Prose] = ""
    stand_in: Callable[[Any], Any] | None = None
    more_flexible: Callable[[Any], str] | None = None
    balanced: Callable[[Any], str] | None = None
    simpler: Callable[[Any], Sequence[Mapping[str, Any]]] | None = None
    is_regularised: bool = False
    own: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)
    topics: Mapping[str, Topic] = field(default_factory=dict)
    together: Callable[[Any, Any], Mapping[str, Any]] | None = None
    wording: str = ""
    columns_used: Callable[[Any], Any] | None = None
    scaled_by: str = ""
    by_column: Collection[str] = ()


@dataclass(frozen=True)
class ModelInfo:
    """One answer to "what kind of model is this?".

    ``functions`` are those that fit it, each with a few words on what it is. An unsupervised
    method has no ``responses``, and a model that R lacks has no ``r_code``.
    """

    functions: Mapping[Callable[..., Any], str]
    responses: Collection[ResponseKind]
    assumptions: Assumptions
    capabilities: Collection[Capability] = ()
    lessons: Callable[[Any], Any] | None = None
    row_lessons: Callable[[Any, int, str], Any] | None = None
    r_code: Callable[[Any], RCall | RScript] | None = None
    coefficient_meaning: Callable[[Any, int], Any] | None = None
    area: Area = "Other"
    takes_weights: bool = True
    flexibility: Flexibility | None = None
    # A Saving, which a later layer defines.
    saving: Any = None


@dataclass(frozen=True)
class Model:
    """A function that fits a model, as the registry holds it."""

    function: Callable[..., Any]
    subject: str
    info: ModelInfo
    result_class: type[Any]


# The models declared so far, by their functions' names. Ours are declared when first used.
MODELS: dict[str, Model] = {}


def model_named(name: str) -> Model | None:
    """The model with this function. One of the package's own is imported if need be."""
    package = import_module("islr_py")
    if name not in MODELS and name in package.__all__:
        getattr(package, name)
    return MODELS.get(name)


def all_models() -> dict[str, Model]:
    """The registry, with all of the package's own models in it."""
    for name in import_module("islr_py").__all__:
        model_named(name)
    return MODELS
