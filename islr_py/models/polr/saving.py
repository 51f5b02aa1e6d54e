"""How an ordinal regression is stored."""

from collections.abc import Mapping

import numpy as np

from islr_py.models.polr.likelihood import LATENTS, CumulativeLink
from islr_py.models.shared.saving import STATISTIC, decomposition
from islr_py.saving.facts import Array, Flag, Flags, Real, Record, Saving, String, filled


def _estimated(sizes: Mapping[str, int]) -> int:
    """The slopes, which have no intercept, and the thresholds."""
    return sizes["rank"] - 1 + sizes["classes"] - 1


_SOLUTION = Record(
    filled(CumulativeLink),
    {
        "qr": ("basis", decomposition()),
        "slopes_and_thresholds": ("values", Array(_estimated)),
        "covariance": Array(_estimated, _estimated, finite=False),
        "deviance": STATISTIC,
        "converged": Flag(),
        "is_separated": Flag(),
        "unbounded": ("undetermined", Flags(_estimated)),
    },
)
SAVING = Saving(
    {
        "method": String(LATENTS),
        "solution": _SOLUTION,
        "n_cases": ("n", Real(0)),
        "is_regular": Flag(),
    },
    rules={"have its thresholds in order": lambda fit: (np.diff(fit.zeta) >= 0).all()},
)
