"""How a generalised linear model is stored."""

from islr_py.models.shared.saving import GENERALISED, HAS_FAMILY, family_of
from islr_py.saving.facts import Saving

SAVING = Saving(GENERALISED, family_of, HAS_FAMILY)
