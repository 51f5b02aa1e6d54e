"""How K-means is stored: as its centres."""

from typing import Any

import numpy as np

from islr_py.models.shared.unsupervised import saving as shared
from islr_py.saving.facts import Array, Converted, Flag, Maybe, Real, Whole, Wholes, require
from islr_py.saving.values import VALUE


def _kept(fit: Any) -> str:
    """In one variable, a mean and a sum of squares determine two values."""
    are_known = (fit._withinss == 0) | (fit._sizes <= (2 if fit._centres.shape[1] == 1 else 1))
    return "the centres of its clusters, of which some give their rows away" * bool(are_known.any())


def _with_rows(fit: Any, facts: dict[str, Any]) -> dict[str, Any]:
    found = np.unique(facts["_codes"], return_counts=True)
    wanted = np.arange(len(fit._sizes)), fit._sizes
    require(np.array_equal(found, wanted), "have as many rows in each cluster as it counts")
    return shared.with_rows(fit, facts)


SAVING = shared.unsupervised_saving(
    {
        "variables": ("observations", shared.VARIABLES),
        "centres": ("_centres", Array("clusters", "variables")),
        "means": ("_means", Array("clusters", "variables")),
        "counts": ("_sizes", Wholes("clusters", least=1)),
        "sums_of_squares": ("_withinss", Array("clusters", least=0)),
        "total_sum_of_squares": ("totss", Real(0)),
        "n_starts": ("nstart", Maybe(Whole(1))),
        "seed": VALUE,
        "most_iterations": ("iter_max", Whole(1)),
        "iterations": ("iter", Whole()),
        "converged": (
            "ifault",
            Converted(Flag(), lambda fault: not fault, lambda ok: 0 if ok else 2),
        ),
    },
    rules={"count each row in a cluster": lambda fit: fit._sizes.sum() == fit.nobs()},
    row_facts={**shared.ROW_FACTS, "clusters": ("_codes", Wholes(None))},
    with_rows=_with_rows,
    keeps_rows=_kept,
)
