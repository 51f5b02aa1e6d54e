"""What an analysis of variance gives for its terms, with or without strata."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from islr_py.arguments import proportion
from islr_py.errors import DataError
from islr_py.inference.classical.effect_sizes import effect_table, eta_squared


def partial_eta_squared(tests: pd.DataFrame, level: float | None) -> pd.DataFrame:
    """From each term's df, the df of its error, and its F."""
    level = 0.95 if level is None else proportion("level", level)
    effects = {
        f"Partial η², {term}": eta_squared("anova", f, df + 1, error_df, df + 1 + error_df, level)
        for term, df, error_df, f in tests.dropna().itertuples()
    }
    return effect_table(effects, level)


def refuse_tidy_options(options: Mapping[str, Any], instead: str) -> None:
    """Refuse the arguments that ``tidy`` takes for coefficients."""
    if given := [name for name, value in options.items() if value is not False]:
        raise DataError(
            f"tidy() of an aov lists terms, so it has no {given[0]}=. For coefficients use "
            f"{instead}, and for differences tukey_hsd(fit)."
        )
