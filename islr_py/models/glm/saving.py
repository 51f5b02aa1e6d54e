"""How a generalised linear model is stored."""

from islr_py.models.shared.absorbed_saving import lone_rows
from islr_py.models.shared.saving import GENERALISED, HAS_FAMILY, family_of
from islr_py.saving.facts import Saving

SAVING = Saving(GENERALISED, family_of, HAS_FAMILY, keeps_rows=lone_rows)
