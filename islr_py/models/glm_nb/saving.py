"""How a negative binomial regression is stored. θ is with its family."""

from islr_py.models.shared.absorbed_saving import lone_rows
from islr_py.models.shared.saving import GENERALISED, HAS_DF, STATISTIC, family_of
from islr_py.numerics.families import NegativeBinomial
from islr_py.saving.facts import Saving

SAVING = Saving(
    {**GENERALISED, "se_theta": STATISTIC},
    family_of,
    {**HAS_DF, "have a theta": lambda fit: isinstance(fit.family, NegativeBinomial)},
    keeps_rows=lone_rows,
)
