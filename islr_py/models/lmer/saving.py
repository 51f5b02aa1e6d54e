"""How a linear mixed model is stored."""

from typing import Any

import pandas as pd

from islr_py.models.lmer.term_tests import HEADERS
from islr_py.models.shared.mixed.saving import mixed_saving
from islr_py.numerics.families import family_named
from islr_py.saving.facts import Array, ListOf, require


def _derived(fit: Any) -> dict[str, Any]:
    require(len(fit._f_tables) == fit._highest_type, "have F tests of each type")
    require(isinstance(fit.call.options["REML"], bool), "say whether it was fitted by REML")
    tables = [pd.DataFrame(rows, list(fit.design.terms.labels), HEADERS) for rows in fit._f_tables]
    return {"family": family_named("gaussian"), "_f_tables": tables}


SAVING = mixed_saving({"f_tests": ("_f_tables", ListOf(Array(None, 6, finite=False)))}, _derived)
