"""The variance components, as a table and as R prints them."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from islr_py.arguments import one_of
from islr_py.core.result import Result
from islr_py.inference.random_terms import VarianceComponent
from islr_py.results.layout import aligned, grid_text
from islr_py.results.numbers import format_numbers
from islr_py.results.tables import Table


class VarianceParameter(NamedTuple):
    """The SD of one effect, or the correlation of two. The residual's SD has no component."""

    component: VarianceComponent | None
    effects: tuple[int, ...]
    covariance: float
    value: float

    @property
    def group(self) -> str:
        """The component's name."""
        return self.component.name if self.component else "Residual"

    @property
    def columns(self) -> list[str]:
        """The effects' names."""
        return [self.component.columns[k] for k in self.effects] if self.component else []

    @property
    def label(self) -> str:
        """As ``confint`` names it."""
        if self.component is None:
            return "sigma"
        kind = "sd" if len(self.effects) == 1 else "cor"
        return f"{kind}_{'.'.join(self.columns[::-1])}|{self.component.group}"

    @property
    def term(self) -> str:
        """As ``tidy`` names it."""
        kind = "cor" if len(self.effects) == 2 else "sd"
        return f"{kind}__{'.'.join(self.columns) or 'Observation'}"


class VarCorr(Result):
    """``x["g"]`` is the covariance of a term's effects, and ``sc`` the residual SD, if any."""

    components: Sequence[VarianceComponent]
    sc: float | None

    @property
    def title(self) -> str:
        return "Variance components"

    def __getitem__(self, name: str) -> pd.DataFrame:
        named = {part.name: part for part in self.components}
        part = named[one_of("group", name, named)]
        return pd.DataFrame(part.covariance, list(part.columns), list(part.columns))

    def __iter__(self) -> Iterator[str]:
        return (part.name for part in self.components)

    def parameters(self) -> list[VarianceParameter]:
        """For each term its SDs and then its correlations; last, the residual SD."""
        found = []
        for part in self.components:
            found += [VarianceParameter(part, (k,), sd**2, sd) for k, sd in enumerate(part.sd)]
            found += [
                VarianceParameter(part, pair, part.covariance[pair], part.correlation[pair])
                for pair in combinations(range(len(part.columns)), 2)
            ]
        return found + (
            [] if self.sc is None else [VarianceParameter(None, (), self.sc**2, self.sc)]
        )

    def tidy(self) -> pd.DataFrame:
        """R's ``as.data.frame``: a variance and an SD, or a covariance and a correlation."""
        rows = [
            (p.group, *[*p.columns, None, None][:2], p.covariance, p.value)
            for p in self.parameters()
        ]
        return Table.of(pd.DataFrame(rows, columns=["grp", "var1", "var2", "vcov", "sdcor"]))

    def __str__(self) -> str:
        return self.text(5)

    def text(self, digits: int, with_variance: bool = False) -> str:
        """A line for each effect, beside its correlations with those above it."""
        rows = [p for p in self.parameters() if len(p.effects) < 2]
        sds = np.array([p.value for p in rows])
        columns = [
            ["Groups", *("" if any(p.effects) else p.group for p in rows)],
            ["Name", *("".join(p.columns) for p in rows)],
            *[["Variance", *format_numbers(sds**2, digits)]] * with_variance,
            ["Std.Dev.", *format_numbers(sds, digits)],
        ]
        for k in range(max(len(part.columns) for part in self.components) - 1):
            cells = (
                f"{p.component.correlation[p.effects[0], k]:.{digits - 2}f}".replace("nan", "NaN")
                if p.component and p.effects[0] > k
                else ""
                for p in rows
            )
            columns.append(["" if k else "Corr", *aligned(list(cells), right=True)])
        return grid_text([""] * len(rows), columns, right=False)
