"""How an analysis of variance is stored: as a linear model or, with ``Error()``, by strata."""

from dataclasses import replace

from islr_py.models.aov.multistratum import MultistratumFit
from islr_py.models.aov.stratum import Stratum
from islr_py.models.lm import saving as linear
from islr_py.models.shared.saving import decomposition
from islr_py.saving.facts import Array, Facts, ListOf, Maybe, Real, Record, Saving, String, Whole

_STRATUM: Facts = {
    "name": String(),
    "df": ("dimension", Whole(1)),
    "r": ("triangle", Array(None, "columns+1")),
}
_WITH_ERROR = Saving(
    {
        "qr": ("solution", decomposition()),
        "strata": ListOf(Record(Stratum, _STRATUM), "strata"),
        "grand_mean": ("_mean", Real()),
        "shares_of_mean": ("_shares", Maybe(Array("strata"))),
        "imbalance": Maybe(String(["split", "sizes", "slopes"])),
        "split_terms": ("_split", ListOf(String())),
        "as_mixed_model": ("_instead", String()),
        "formula_in_r": ("_formula_in_r", String()),
    },
    rules={
        "have strata that can hold its terms": lambda fit: min(s.df for s in fit.strata) >= 0,
        "have shares of its mean, or say why not": lambda fit: (
            fit.imbalance or fit._shares is not None
        ),
    },
)
SAVING = replace(linear.SAVING, variants={"error_strata": (MultistratumFit, _WITH_ERROR)})
