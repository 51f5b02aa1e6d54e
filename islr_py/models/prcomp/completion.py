"""Matrix completion by principal components: the book's Algorithm 12.1."""

import numpy as np
import pandas as pd

from islr_py.arguments import flag, known_keywords, positive, whole_number
from islr_py.arrays import Floats, Mask
from islr_py.core.result import ChartMakers, Result
from islr_py.data.frames import Data
from islr_py.errors import DataError, count, listing
from islr_py.models.shared.unsupervised import reading
from islr_py.models.shared.unsupervised.observations import observe
from islr_py.numerics.components import principal_axes
from islr_py.results.charts import Axis, Chart, Line
from islr_py.results.code import Code, PythonCall, PythonScript
from islr_py.results.document import Description, Headline, Panels, Prose, Section, Tabular
from islr_py.results.readable import percent
from islr_py.results.summary import with_notes, wrapped
from islr_py.results.tables import Table
from islr_py.results.wording import say


@known_keywords
def complete_matrix(
    data: Data,
    rank: int = 1,
    *,
    center: bool = True,
    scale: bool = False,
    thresh: float = 1e-7,
    maxit: int = 1000,
) -> "MatrixCompletion":
    """Fill in missing values by minimising Σ (xᵢⱼ − Σₘ aᵢₘ bⱼₘ)² over the cells observed.

    Gaps start at their columns' means. Each round then finds the principal components of the
    filled matrix, and puts their approximation in the gaps.

    Parameters
    ----------
    data
        A table or array of numbers, or a file's path.
    rank
        The number of components, M.
    center
        Whether each round fits the columns' means too. The book's lab does not.
    scale
        Whether to divide each variable by the standard deviation of its observed values.
    thresh, maxit
        Stop when a round lowers the objective by less than this share of the observed values'
        sum of squares, or after this many rounds.

    Returns
    -------
    MatrixCompletion
        ``.completed`` is the table in its own units, and ``tidy`` lists the values filled in.
        ``.objective`` follows the squared error in the observed cells.

    Examples
    --------
    >>> data = {"a": [1, 2, 3, 4], "b": [10, 20, None, 40], "c": [5, 4, 3, 2]}
    >>> complete_matrix(data, scale=True).completed["b"].round(1).tolist()
    [10.0, 20.0, 30.0, 40.0]
    """
    center, scale, thresh = flag("center", center), flag("scale", scale), positive("thresh", thresh)
    table, maxit = reading.as_table(data), whole_number("maxit", maxit)
    values = reading.numbers_in(table)
    gaps = np.isnan(values)
    rank = _checked_rank(rank, ~np.isfinite(values), list(table.columns), center)
    start = np.where(gaps, np.mean(values, axis=0, where=np.isfinite(values)), values)
    # This refuses infinite values and constant columns, and notes one that dominates.
    table = pd.DataFrame(start, table.index, table.columns)
    seen = observe(table, None, None, None, center=True, scale=scale)
    spreads = np.nanstd(values, axis=0, ddof=1) if scale else 1.0
    filled, path, total = _filled(start / spreads, gaps, rank, center, thresh, maxit)
    notes = list(seen.notes)
    if len(path) == maxit and gaps.any():
        notes.append(f"The values had not settled after {count(maxit, 'round')}. Raise maxit=.")
    if n_bare := int(((~gaps).sum(axis=1) < rank).sum()):
        notes.append(
            f"{count(n_bare, 'row has', 'rows have')} fewer observed values than the rank, so the "
            "data do not determine the values filled in there."
        )
    options = {"center": center, "scale": scale, "thresh": thresh, "maxit": maxit}
    return MatrixCompletion(
        notes=tuple(notes),
        rank=rank,
        _table=pd.DataFrame(np.where(gaps, filled * spreads, values), table.index, table.columns),
        _gaps=gaps,
        _path=path,
        _total=total,
        _subject=seen.subject,
        _call=PythonCall("complete_matrix", [Code("data"), rank], options),
    )


def _checked_rank(rank: int, gaps: Mask, columns: list[str], center: bool) -> int:
    if bare := [name for name, n in zip(columns, (~gaps).sum(axis=0), strict=True) if n < 2]:
        raise DataError(
            f"There are fewer than 2 values in {listing(bare)}. Leave such columns out."
        )
    most = min(len(gaps) - center, len(columns)) - 1
    if (rank := whole_number("rank", rank)) > most:
        raise DataError(
            f"With rank={rank:,}, the components can match any values in the gaps. These "
            f"{len(gaps):,} rows and {count(len(columns), 'column')} allow at most {most:,}."
        )
    return rank


def _filled(
    x: Floats, gaps: Mask, rank: int, center: bool, thresh: float, maxit: int
) -> tuple[Floats, Floats, float]:
    """The filled matrix, the objective after each round, and the objective with no component."""
    total, path = float(np.square(x - center * x.mean(axis=0))[~gaps].sum()), [np.inf]
    if total == 0:
        raise DataError("Every variable is constant, so there are no components.")
    for _ in range(maxit):
        means = center * x.mean(axis=0)
        axes = principal_axes(x - means)[1][:, :rank]
        approximation = means + (x - means) @ axes @ axes.T
        x = np.where(gaps, approximation, x)
        path.append(float(np.square(x - approximation).sum()))
        if path[-2] - path[-1] <= thresh * total:
            break
    return x, np.array(path[1:]), total


class MatrixCompletion(Result):
    """The result of :func:`complete_matrix`."""

    rank: int
    _table: pd.DataFrame
    _gaps: Mask
    _path: Floats
    _total: float
    _subject: str
    _call: PythonCall

    title = "Matrix completion"

    @property
    def completed(self) -> pd.DataFrame:
        """The data with its gaps filled, in its own units."""
        return self._table.copy()

    @property
    def objective(self) -> pd.Series:
        """The sum of squared errors in the observed cells, after each round."""
        rounds = pd.RangeIndex(1, len(self._path) + 1, name="round")
        return pd.Series(self._path, rounds, name="objective", copy=True)

    def tidy(self) -> pd.DataFrame:
        """A row for each value filled in, column by column."""
        (j, i), table = np.nonzero(self._gaps.T), self._table
        cells = {"row": table.index.to_flat_index()[i], "column": table.columns[j]}
        return Table.of(pd.DataFrame({**cells, "value": table.to_numpy()[i, j]}))

    def __str__(self) -> str:
        parts = [f"{self.title}: {self._subject}", str(self._finding)]
        return with_notes("\n\n".join(wrapped(part, hanging="") for part in parts), self.notes)

    def describe(self) -> Description:
        headlines = [
            Headline("Values filled in", f"{self._gaps.sum():,}", f"of {self._gaps.size:,} cells"),
            Headline("Components", f"{self.rank:,}", f"{percent(self._share)} of the variation"),
        ]
        counts = pd.DataFrame({"Filled in": self._gaps.sum(axis=0)}, self._table.columns)
        counts = counts.nlargest(20, "Filled in").rename_axis("Variable")
        caption = say("prcomp.captions.completion")
        gaps = Tabular(counts, Prose("The variables with the most gaps."))
        section = Section("completion", "The fit", [Panels(self.charts(), caption), gaps])
        content = {"Rows": f"{len(self._table):,}"}, headlines, [self._finding], [section]
        return Description(
            self.title, self._subject, *content, self.notes, PythonScript(self._call)
        )

    @property
    def _share(self) -> float:
        return 1 - float(self._path[-1]) / self._total

    @property
    def _finding(self) -> Prose:
        counts = {"n": int(self._gaps.sum()), "rounds": len(self._path), "rank": self.rank}
        return say("prcomp.completion", share=self._share, **counts)

    def _chart_makers(self) -> ChartMakers:
        axes = Axis("Round", integers=True), Axis("Squared error in the observed cells")
        line = Line(self.objective.index, self._path, markers=True)
        alt = "The objective of matrix completion, which falls with each round."
        return {"objective": lambda: [Chart(self.title, *axes, [line], alt=alt)]}
