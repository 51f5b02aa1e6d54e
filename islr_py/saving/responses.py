"""How a Response is stored, with its family."""

from islr_py.core import response
from islr_py.core.survival import SurvivalResponse
from islr_py.numerics.families import FAMILIES, NegativeBinomial, family_named
from islr_py.numerics.links import LINKS
from islr_py.saving.facts import Case, Converted, Facts, Flag, Maybe, OneOf, Real, Record, String
from islr_py.saving.values import LEVELS

_LINK = Converted(String(LINKS), lambda link: link.name, LINKS.__getitem__)
_FAMILY = OneOf(
    {
        "negative_binomial": Case(
            NegativeBinomial, Record(NegativeBinomial.of, {"theta": Real(0), "link": _LINK})
        ),
        "exponential": Case(
            object,
            Record(
                lambda name, link: family_named(name, link.name),
                {"name": String(FAMILIES), "link": _LINK},
            ),
        ),
    }
)


def _case(cls: type[response.Response], facts: Facts, n_classes: range = range(1)) -> Case:
    rules = {"have another number of classes": lambda r: len(r.classes or ()) in n_classes}
    record = Record(cls, {"label": String(), "family": Maybe(_FAMILY), **facts}, rules)
    return Case(lambda value: type(value) is cls, record)


_TRIALS: Facts = {"is_cbind": Flag(), "successes": String()}
_SEVERAL = range(1, 2**31)
RESPONSE = OneOf(
    {
        "numeric": _case(response.NumericResponse, {}),
        "counts": _case(response.CountResponse, {}),
        "trials": _case(response.TrialsResponse, _TRIALS),
        "survival": _case(SurvivalResponse, {"event": ("event_is", String()), "has_start": Flag()}),
        "binary": _case(response.BinaryResponse, {"classes": LEVELS}, range(2, 3)),
        "nominal": _case(response.NominalResponse, {"classes": LEVELS}, _SEVERAL),
        "ordinal": _case(response.OrdinalResponse, {"classes": LEVELS}, _SEVERAL),
    }
)
