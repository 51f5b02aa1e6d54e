"""Best subsets and stepwise selection."""

from islr_py.models.selection.regsubsets import regsubsets

__all__ = ["regsubsets"]
