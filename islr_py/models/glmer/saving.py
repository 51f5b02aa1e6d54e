"""How a generalised linear mixed model is stored."""

from islr_py.models.shared.mixed.saving import mixed_saving
from islr_py.models.shared.saving import STATISTIC, family_of
from islr_py.saving.facts import Flags

SAVING = mixed_saving(
    {"deviance": ("_deviance", STATISTIC), "unbounded": ("separated", Flags("columns"))}, family_of
)
