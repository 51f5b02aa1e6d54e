"""Best subsets and stepwise selection."""

from islr_py.models.selection.regsubsets import regsubsets
from islr_py.models.selection.step import step, step_path

__all__ = ["regsubsets", "step", "step_path"]
