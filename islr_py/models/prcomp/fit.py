"""Principal components analysis."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from islr_py.arguments import known_keywords, one_of, whole_number
from islr_py.arrays import Floats
from islr_py.core.result import VerbAsMethod
from islr_py.core.summaries import TextSummary
from islr_py.data.frames import Data
from islr_py.errors import DataError
from islr_py.formula.inputs import Env, PerRow
from islr_py.models.shared.unsupervised.observations import observe
from islr_py.models.shared.unsupervised.reading import formula_first
from islr_py.models.shared.unsupervised.result import Unsupervised
from islr_py.numerics.components import principal_axes
from islr_py.numerics.rounding import round_decimals
from islr_py.results.printing import matrix_text
from islr_py.results.tables import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_TIDY_TABLES = {
    **dict.fromkeys(["scores", "u", "samples", "x"], "scores"),
    **dict.fromkeys(["loadings", "v", "rotation", "variables"], "loadings"),
    **dict.fromkeys(["eigenvalues", "d", "pcs"], "eigenvalues"),
}


class PrincipalComponents(Unsupervised):
    """The result of :func:`prcomp`."""

    _sdev: Floats
    _rotation: Floats

    title = "Principal components analysis"
    explain = VerbAsMethod()

    @property
    def rank(self) -> int:
        """The number of components kept."""
        return int(self._rotation.shape[1])

    @property
    def sdev(self) -> pd.Series:
        """The standard deviation of every component, kept or not."""
        return pd.Series(self._sdev, _names(len(self._sdev)), name="sdev", copy=True)

    @property
    def pve(self) -> pd.Series:
        """Each component's proportion of the total variance."""
        variances = np.square(self._sdev / self._sdev[0])
        return pd.Series(variances / variances.sum(), _names(len(variances)), name="pve")

    @property
    def rotation(self) -> pd.DataFrame:
        """The loadings: a row for each variable and a column for each component."""
        variables = self.observations.columns.copy()
        return pd.DataFrame(self._rotation, variables, _names(self.rank), copy=True)

    @property
    def x(self) -> pd.DataFrame:
        """The scores: a row for each row and a column for each component."""
        return self.predict()

    @property
    def center(self) -> pd.Series | bool:
        """The means that were subtracted, or False."""
        return self._by_variable(self.observations.center)

    @property
    def scale(self) -> pd.Series | bool:
        """The standard deviations that were divided by, or False."""
        return self._by_variable(self.observations.scale)

    def predict(self, newdata: Data | None = None) -> pd.DataFrame:
        """The scores of new rows, ((x - center) / scale) @ rotation; NaN if incomplete."""
        matrix, index = self.observations.rows_of(newdata)
        return pd.DataFrame(matrix @ self._rotation, index, _names(self.rank))

    def reconstruct(self, m: int | None = None, newdata: Data | None = None) -> pd.DataFrame:
        """The rows as the first ``m`` components approximate them, in the data's own units."""
        kept = self._rotation[:, : self.rank if m is None else whole_number("m", m, 0, self.rank)]
        matrix, index = self.observations.rows_of(newdata)
        values = self.observations.in_own_units(matrix @ kept @ kept.T)
        return pd.DataFrame(values, index, self.observations.columns.copy())

    def summary(self) -> "ComponentSummary":
        """Each component's standard deviation and share of the variance."""
        rows = {
            "Standard deviation": self._sdev,
            "Proportion of Variance": round_decimals(self.pve, 5),
            "Cumulative Proportion": round_decimals(self.pve.cumsum(), 5),
        }
        importance = pd.DataFrame(list(rows.values()), list(rows), self.sdev.index)
        total, table = len(self._sdev), matrix_text(importance.iloc[:, : self.rank], 4)
        first = f"first k={self.rank} (out of {total}) " if self.rank < total else ""
        text = f"Importance of {first}components:\n{table}"
        return ComponentSummary(text, self.notes, importance, self.rank)

    def tidy(self, matrix: str = "scores") -> pd.DataFrame:
        """The "scores", "loadings" or "eigenvalues" in long form, as broom gives them."""
        wanted = _TIDY_TABLES[one_of("matrix", matrix, _TIDY_TABLES)]
        if wanted == "eigenvalues":
            pve = self.pve.to_numpy()
            figures = {"std.dev": self._sdev, "percent": pve, "cumulative": pve.cumsum()}
            return Table.of(pd.DataFrame({"PC": np.arange(len(pve)) + 1, **figures}))
        wide, key = (self.x, "row") if wanted == "scores" else (self.rotation, "column")
        long = {
            key: wide.index.to_flat_index().repeat(self.rank),
            "PC": np.tile(np.arange(self.rank) + 1, len(wide)),
            "value": wide.to_numpy().ravel(),
        }
        return Table.of(pd.DataFrame(long))

    def augment(self, newdata: Data | None = None) -> pd.DataFrame:
        """The rows used, or new rows, with their scores as ``.fittedPC1`` and so on."""
        return self.observations.beside(self.predict(newdata).add_prefix(".fitted"), newdata)

    def biplot(
        self,
        choices: Sequence[int] = (1, 2),
        *,
        scale: float = 1,
        groups: PerRow = None,
        ax: "Axes | None" = None,
    ) -> "Figure":
        """Rows as points and variables as arrows, on the components numbered in ``choices``.

        As in R, scores are divided and loadings multiplied by (sdev √n)^``scale``, so ``scale=0``
        draws both as they are. ``groups``, a column's name or a value for each row, colours rows.
        """
        return self.plot("biplot", ax=ax, choices=choices, scale=scale, groups=groups)

    def screeplot(self, npcs: int | None = None, *, ax: "Axes | None" = None) -> "Figure":
        """The share of the variance in each of the first ``npcs`` components."""
        return self.plot("scree", ax=ax, npcs=npcs)

    def _by_variable(self, values: Floats | None) -> pd.Series | bool:
        variables = self.observations.columns.copy()
        return False if values is None else pd.Series(values, variables, copy=True)


class ComponentSummary(TextSummary):
    """R's table of the components' ``importance``, with proportions rounded to five decimals."""

    importance: pd.DataFrame
    rank: int


@formula_first
@known_keywords
def prcomp(
    data: Data,
    *,
    center: bool = True,
    scale: bool = False,
    rank: int | None = None,
    formula: str | None = None,
    subset: PerRow = None,
    env: Env = None,
) -> PrincipalComponents:
    """Principal components, from the singular value decomposition X = U D Vᵀ.

    The loadings are V, the scores X V and the standard deviations D / √(n - 1). Each component's
    largest loading is positive.

    Parameters
    ----------
    data
        A table or array of numbers, or a file's path. A one-sided formula may come before it.
    center, scale
        Whether to subtract each variable's mean, and to divide by its standard deviation.
    rank
        The most components to keep. By default, as many as there are rows or variables.
    formula, subset, env
        The variables, the rows to use, and extra values for the formula.

    Returns
    -------
    PrincipalComponents
        R's ``.rotation``, ``.x``, ``.sdev``, ``.center`` and ``.scale``. ``.pve`` is each
        component's share of the variance, and ``.reconstruct(m)`` gives the rows as m components
        approximate them. ``plot`` also draws "cumulative", "loadings" and "scores".

    Examples
    --------
    >>> from islr_py import load_data
    >>> prcomp(load_data("USArrests"), scale=True).pve.round(3).tolist()
    [0.62, 0.247, 0.089, 0.043]
    """
    most = None if rank is None else whole_number("rank", rank)
    observations = observe(data, formula, subset, env, center=center, scale=scale)
    sizes, axes = principal_axes(observations.matrix)
    if sizes[0] == 0:
        raise DataError("Every variable is constant, so there is no variance to divide up.")
    return PrincipalComponents(
        observations=observations,
        _sdev=sizes / np.sqrt(len(observations) - 1),
        _rotation=axes[:, :most].copy(),
        notes=observations.notes,
    )


def _names(n_components: int) -> list[str]:
    return [f"PC{number + 1}" for number in range(n_components)]
