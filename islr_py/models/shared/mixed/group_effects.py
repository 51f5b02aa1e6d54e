"""Each group's estimated effects: their tables and their caterpillar plots."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np
import pandas as pd

from islr_py.arguments import one_of, proportion
from islr_py.core.result import Result, Views
from islr_py.inference.random_terms import VarianceComponent
from islr_py.numerics.distributions import t_multiplier
from islr_py.results.charts import Axis, Chart, Guide, Intervals
from islr_py.results.tables import Table

_MOST_NAMED = 30
_MOST_DRAWN = 300


def caterpillar_charts(components: Sequence[VarianceComponent], level: float) -> list[Chart]:
    """For each effect, the groups in order of their modes, each ± z conditional SDs."""
    z, charts = t_multiplier(proportion("level", level), np.inf), []
    for part in components:
        n = len(part.levels)
        ranks = np.unique(np.linspace(0, n - 1, min(n, _MOST_DRAWN)).round().astype(np.intp))
        for column, modes, sds in zip(part.columns, part.modes.T, part.sds.T, strict=True):
            at = np.argsort(modes, kind="stable")[ranks]
            ranges = modes[at], modes[at] - z * sds[at], modes[at] + z * sds[at]
            names = Axis.of_rows(part.group, [part.levels[k] for k in at])
            charts.append(
                Chart(
                    f"{column} by {part.group}",
                    Axis(f"Difference from the population, with {100 * level:g}% interval"),
                    names if n <= _MOST_NAMED else Axis(f"Rank among {n:,} groups", integers=True),
                    [Guide(x=0), Intervals(ranks + (n > _MOST_NAMED), *ranges, horizontal=True)],
                    alt=f"The effect {column} of each group of {part.group}, with its interval.",
                    note=f"{len(ranks)} evenly spaced groups are shown." * (n > len(ranks)),
                )
            )
    return charts


class GroupTables(Result):
    """``x["g"]`` is a table with a row for each group of ``g``."""

    tables: dict[str, pd.DataFrame]

    @property
    def title(self) -> str:
        return "Coefficients by group"

    def __getitem__(self, group: str) -> pd.DataFrame:
        return Table.of(self.tables[one_of("group", group, self.tables)].copy())

    def __iter__(self) -> Iterator[str]:
        return iter(self.tables)

    def keys(self) -> list[str]:
        """The grouping factors."""
        return list(self.tables)

    def __str__(self) -> str:
        return "\n\n".join(f"${group}\n{self[group]}" for group in self)

    def tidy(self) -> pd.DataFrame:
        """A row for each group and term."""
        parts = (
            table.rename_axis("level").assign(group=group).set_index("group", append=True)
            for group, table in self.tables.items()
        )
        long = [
            part.melt(var_name="term", value_name="estimate", ignore_index=False) for part in parts
        ]
        return Table.of(pd.concat(long).reset_index()[["group", "level", "term", "estimate"]])


class RandomEffects(GroupTables):
    """The conditional modes. ``sd`` has their conditional SDs, in tables of the same shape."""

    components: Sequence[VarianceComponent]
    sd: GroupTables

    views: ClassVar[Views] = Views(
        charts={"caterpillar": lambda x, level=0.95: caterpillar_charts(x.components, level)}
    )

    @classmethod
    def of(cls, components: Sequence[VarianceComponent]) -> "RandomEffects":
        """The terms of one grouping factor share a table."""

        def tables(field: str) -> dict[str, pd.DataFrame]:
            parts: dict[str, list[pd.DataFrame]] = {}
            for part in components:
                table = pd.DataFrame(getattr(part, field), list(part.levels), list(part.columns))
                parts.setdefault(part.group, []).append(table)
            return {group: pd.concat(each, axis=1) for group, each in parts.items()}

        return cls(
            tables=tables("modes"), components=components, sd=GroupTables(tables=tables("sds"))
        )

    @property
    def title(self) -> str:
        return "Random effects"

    def tidy(self) -> pd.DataFrame:
        """A row for each group and effect. ``std.error`` is the conditional SD."""
        return super().tidy().assign(**{"std.error": self.sd.tidy()["estimate"]})
