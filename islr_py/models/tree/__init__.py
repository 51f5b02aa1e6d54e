"""Classification and regression trees."""

from typing import Any

from islr_py.assess.checks.topics import FLEXIBLE
from islr_py.interface import NUMBERS_OR_CLASSES, Assumptions, Views, declare
from islr_py.models.tree.fit import TreeFit, tree
from islr_py.models.tree.lessons import split_lesson
from islr_py.models.tree.report import CHARTS, describe, leaf_lesson
from islr_py.models.tree.saving import SAVING
from islr_py.models.tree.summary import tree_text
from islr_py.results.code import RScript


def _smaller_trees(fit: TreeFit) -> list[dict[str, Any]]:
    return [{"mindev": max(fit.call.options["mindev"], 0.01) * factor} for factor in (2, 4, 8)]


def _r_code(fit: TreeFit) -> RScript:
    differs = fit.control.gini or fit._is_weighted
    caveat = "# With weights or Gini's index, R chooses other splits." if differs else None
    return RScript(caveat, fit.call.r(package="tree"))


declare(
    TreeFit,
    {tree: "a classification or regression tree"},
    area="Trees and SVMs",
    responses=NUMBERS_OR_CLASSES,
    r_code=_r_code,
    assumptions=Assumptions(["overfitting"], FLEXIBLE, simpler=_smaller_trees, is_regularised=True),
    views=Views(tree_text, charts=CHARTS, report=describe),
    lessons=split_lesson,
    row_lessons=leaf_lesson,
    saving=SAVING,
)
