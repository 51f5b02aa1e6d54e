"""How K-nearest neighbours is stored: as its training points, in sorted order."""

from islr_py.models.knn.fit import Metric
from islr_py.numerics.neighbours import Neighbours
from islr_py.saving.facts import Array, Flag, Real, Record, Saving, Whole

_METRIC = Record(
    Metric,
    {"centres": Array("predictor_columns"), "sds": Array("predictor_columns"), "scaled": Flag()},
)
_NEIGHBOURS = Record(
    Neighbours,
    {
        "points": Array("points", "predictor_columns"),
        "counts": ("sizes", Array("points", least=1)),
        "totals": Array("points", "classes"),
        "k": Whole(1),
        "tie_tolerance": ("tolerance", Real(0)),
        "last_tied_rank": ("last_rank", Whole(1)),
    },
    {"have k rows": lambda found: found.k <= min(found.sizes.sum(), found.last_rank)},
)
SAVING = Saving(
    {
        "metric": ("_metric", _METRIC),
        "neighbours": ("_neighbours", _NEIGHBOURS),
        "training_error": ("_training_error", Real(0)),
    },
    keeps_rows="each training row's predictors and response",
)
