"""A sequence of pruned trees, with the cost of each."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd

from islr_py.core.result import ChartMakers, Result
from islr_py.core.subset_code import names_in_r, subset_in_python
from islr_py.models.tree.grown_tree import GrownTree
from islr_py.results.charts import Axis, Chart, Layer, Line, Points
from islr_py.results.code import Code, PythonCall, PythonScript, RCall, RScript, Statement
from islr_py.results.document import Block, Description, Headline, Panels, Section, Tabular
from islr_py.results.printing import unnamed_vector_text
from islr_py.results.readable import readable
from islr_py.results.tables import Table
from islr_py.results.wording import say

_MOST_ROWS = 30


class TreeSequence(Result):
    """What ``prune_tree`` and ``cv_tree`` find. ``rows`` says on which rows ``dev`` is measured."""

    tree: GrownTree
    method: str
    rows: Literal["training", "new", "held-out"]
    _steps: pd.DataFrame
    _arguments: Mapping[str, Any]
    seed: int | None = None

    @property
    def title(self) -> str:
        """Whether the costs are cross-validated."""
        return "Cross-validated pruning" if self.rows == "held-out" else "Cost-complexity pruning"

    @property
    def size(self) -> pd.Series:
        """The number of leaves in each subtree."""
        return self._steps["size"].copy()

    @property
    def dev(self) -> pd.Series:
        """Each subtree's total deviance, or number of errors."""
        return self._steps["dev"].copy()

    @property
    def k(self) -> pd.Series:
        """The price of a leaf at which each subtree becomes the best."""
        return self._steps["k"].copy()

    @property
    def best_size(self) -> int:
        """The size of the smallest subtree with the lowest ``dev``."""
        return int(self.size[np.isclose(self.dev, self.dev.min(), rtol=1e-12, atol=0)].min())

    def __str__(self) -> str:
        parts: dict[Any, Any] = {**dict(self._steps.items()), "method": [self.method]}
        return "\n".join(f"${name}\n{unnamed_vector_text(part)}\n" for name, part in parts.items())

    def tidy(self) -> pd.DataFrame:
        """A row for each subtree."""
        return Table.of(self._steps.copy())

    def describe(self) -> Description:
        """The cost against the size of the tree."""
        cost, best, lowest = self._cost_name(), self.best_size, readable(self.dev.min(), 4)
        on_rows = f"total over {self.rows} rows"
        table = self._steps.tail(_MOST_ROWS).set_axis(["Leaves", cost, "k"], axis="columns")
        caption = say("tree.pruning.subtrees", is_cut=len(table) < len(self._steps))
        blocks: list[Block] = [
            Panels(self.charts(), say("tree.pruning.plot", cost=cost, rows=self.rows)),
            Tabular(table.replace(-np.inf, np.nan), caption, show_index=False),
        ]
        return Description(
            self.title,
            self.tree.design.terms.formula.text,
            {"Rows used to grow the tree": f"{self.tree.nobs():,}", "Pruned by": cost.lower()},
            [
                Headline("Leaves", f"{self.tree.size:,}", "before pruning"),
                Headline("Best size", f"{best:,}", f"leaves, judged on {self.rows} rows"),
                Headline(cost, lowest, f"at that size, {on_rows}"),
            ],
            [say("tree.pruning.best_size", rows=self.rows, size=best)],
            [Section("pruning_sequence", "The pruning sequence", blocks)],
            self.tree.notes,
            *self._calls(),
            self.seed,
        )

    def _calls(self) -> tuple[PythonScript, RScript]:
        function = "cv_tree" if self.rows == "held-out" else "prune_tree"
        arguments = {**self._arguments, "method": self.method}
        keywords = arguments if self.seed is None else {**arguments, "seed": self.seed}
        call, inputs = self.tree.call, self.tree.inputs
        python = Statement(call.python, "fit"), PythonCall(function, [Code("fit")], keywords)
        in_r = RCall(function.replace("_", "."), [Code("fit")], arguments)
        return (
            PythonScript(subset_in_python(inputs), *python),
            RScript(names_in_r(inputs), Statement(call.r(package="tree"), "fit"), in_r),
        )

    def _cost_name(self) -> str:
        return "Errors" if self.method == "misclass" else "Deviance"

    def _chart_makers(self) -> ChartMakers:
        return {
            "size": lambda: [self._chart("size", Axis("Leaves", integers=True))],
            "k": lambda: [self._chart("k", Axis("Price of a leaf, k"))],
        }

    def _chart(self, column: str, axis: Axis) -> Chart:
        steps = self._steps[np.isfinite(self._steps[column])].sort_values(column)
        layers: list[Layer] = [Line(steps[column], steps["dev"], markers=True)]
        if self.rows != "training":
            best = steps[steps["size"] == self.best_size]
            layers.append(
                Points(best[column], best["dev"], "ring", 2.5, label="Lowest", colour="accent")
            )
        measure = f"{self._cost_name()}, {self.rows} rows"
        return Chart(self.title, axis, Axis(measure), layers, alt=f"{measure}, by {axis.label}.")
