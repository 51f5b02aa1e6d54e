"""How a linear model is stored."""

from islr_py.models.shared.absorbed_saving import lone_rows
from islr_py.models.shared.saving import HAS_DF, LINEAR, QUARTILES
from islr_py.saving.facts import Flag, Real, Saving

SAVING = Saving(
    {
        **LINEAR,
        "residual_quartiles": QUARTILES,
        "sum_log_weights": ("_log_weights", Real()),
        "weights_vary": ("has_varying_weights", Flag()),
    },
    rules=HAS_DF,
    keeps_rows=lone_rows,
)
