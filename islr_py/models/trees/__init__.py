"""Single classification and regression trees."""

from islr_py.models.trees.tree import tree

__all__ = ["tree"]
