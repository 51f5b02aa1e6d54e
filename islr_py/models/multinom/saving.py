"""How a multinomial regression is stored."""

from collections.abc import Mapping

from islr_py.models.shared.saving import STATISTIC, decomposition
from islr_py.numerics.softmax import Softmax
from islr_py.saving.facts import Array, Flag, Flags, Real, Record, Saving, Whole, filled


def _estimated(sizes: Mapping[str, int]) -> int:
    return sizes["rank"] * (sizes["classes"] - 1)


_SOLUTION = Record(
    filled(Softmax),
    {
        "qr": ("basis", decomposition()),
        "orthonormal_slopes": ("slopes", Array("rank", "classes-1")),
        "information_root": ("root", Array(_estimated, _estimated)),
        "deviance": STATISTIC,
        "iterations": Whole(),
        "converged": Flag(),
    },
)
SAVING = Saving(
    {
        "solution": _SOLUTION,
        "n_cases": ("n", Real(0)),
        "is_regular": Flag(),
        "unbounded": Flags(lambda n: n["columns"] * (n["classes"] - 1)),
        "null_deviance": STATISTIC,
        "training_error": ("_training_error", STATISTIC),
    }
)
