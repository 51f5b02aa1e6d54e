"""How BART is stored: as the regions that its splits make, and each draw's values in them."""

from types import SimpleNamespace as Parts

import numpy as np
import pandas as pd
import scipy

from islr_py.models.bart.fit import BartFit, column_owners
from islr_py.models.bart.posterior import Posterior
from islr_py.models.bart.sampler import MarkovChain, Schedule
from islr_py.models.shared.ensemble_saving import ENSEMBLE, with_features
from islr_py.saving.facts import (
    Array,
    ByName,
    Converted,
    Facts,
    Maybe,
    Real,
    Record,
    Saving,
    Whole,
    Wholes,
    require,
)

_SCHEDULE: Facts = {
    "ntree": Whole(1),
    "ndpost": Whole(2),
    "nskip": Whole(),
    "keepevery": Whole(1),
    **dict.fromkeys(["k", "power", "base"], Real(0)),
}


def _posterior(leaf_values: Parts, **splits: np.ndarray) -> Posterior:
    parents, leaves, starts = splits["parents"], leaf_values, leaf_values.indptr
    require((parents <= 2 * np.arange(len(parents))).all(), "split only regions already made")
    is_rising = len(starts) and starts[0] == 0 and (np.diff(starts) > 0).all()
    require(is_rising and starts[-1] == len(leaves.data), "give each leaf to one draw")
    shape = len(starts) - 1, 2 * len(parents) + 1
    values = scipy.sparse.csr_array((leaves.data, leaves.indices, starts), shape)
    return Posterior(**splits, leaf_values=values)


_LEAVES: Facts = {
    "draw_starts": ("indptr", Wholes(None)),
    "regions": ("indices", Wholes("leaves", below=lambda n: 2 * n["splits"] + 1)),
    "values": ("data", Array("leaves")),
}
_POSTERIOR: Facts = {
    "split_regions": ("parents", Wholes("splits")),
    "columns": Wholes("splits", below="with_dummies"),
    "thresholds": Array("splits"),
    "leaves": ("leaf_values", Record(Parts, _LEAVES)),
}
_CHAIN = Record(
    MarkovChain,
    {
        "settings": ("schedule", Record(Schedule, _SCHEDULE)),
        "split_counts": Array("with_dummies", least=0),
        "posterior": Record(_posterior, _POSTERIOR),
        "trace": Array(None, least=0),
    },
    {
        "trace every sweep": lambda c: len(c.trace) == c.schedule.sweeps,
        "have every draw": lambda c: c.posterior.leaf_values.shape[0] == c.schedule.ndpost,
    },
)


def _suits_predictors(fit: BartFit) -> bool:
    has_columns = len(fit._chain.split_counts) == len(column_owners(fit._features))
    return has_columns and list(fit._shuffled_changes.index) == list(fit.design.terms.labels)


SAVING = Saving(
    {
        **ENSEMBLE,
        "chain": ("_chain", _CHAIN),
        "mean_weight": ("_mean_weight", Maybe(Real(0))),
        "shuffled_changes": ("_shuffled_changes", Converted(ByName(Real(0)), dict, pd.Series)),
    },
    with_features,
    {"split on its predictors": _suits_predictors},
)
