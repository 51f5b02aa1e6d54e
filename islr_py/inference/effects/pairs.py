"""``pairs``, which as in R compares adjusted means or draws a table's scatterplot matrix."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, overload

from islr_py.arguments import refuse_unknown, within_memory
from islr_py.core.fit import Fit
from islr_py.data.frames import Data
from islr_py.errors import DataError
from islr_py.inference.effects import adjusted_means
from islr_py.inference.effects.contrasts import contrast
from islr_py.plots.pairs import scatterplot_matrix

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@overload
def pairs(
    x: adjusted_means.AdjustedMeans | adjusted_means.MeansAndContrasts,
    *,
    adjust: str | None = None,
    reverse: bool = False,
    by: adjusted_means.By = adjusted_means.SAME_GROUPS,
    simple: str | Sequence[str] | None = None,
    infer: adjusted_means.Infer = None,
    level: float | None = None,
    type: str | None = None,
) -> adjusted_means.AdjustedMeans: ...
@overload
def pairs(x: Data, data: Data | None = None, **parameters: Any) -> "Figure": ...
@within_memory
def pairs(
    x: Any,
    data: Data | None = None,
    *,
    adjust: str | None = None,
    reverse: bool = False,
    by: adjusted_means.By = adjusted_means.SAME_GROUPS,
    simple: str | Sequence[str] | None = None,
    infer: adjusted_means.Infer = None,
    level: float | None = None,
    type: str | None = None,
    **parameters: Any,
) -> Any:
    """Compare each pair of adjusted means; or plot each column of a table against each other.

    For means it is ``contrast(means, "pairwise")``: mᵢ - mⱼ, with Tukey's adjustment within each
    by-group. In a plot, a factor or a column of text is drawn as its codes 1, 2, ..., as in R, and
    a row with a missing value is left out of only the panels that need that value.

    Parameters
    ----------
    x : means, table or str
        The result of :func:`emmeans` or :func:`emtrends`; a table of 2 to 20 columns besides
        ``col``; or a formula such as ``"~ a + log(b)"``.
    data : table, optional
        The data, when ``x`` is a formula.
    adjust, reverse, by, simple, infer, level, type
        For means, as in :func:`contrast`.
    **parameters
        For a plot: ``col`` (also spelt ``colour``), ``main``, ``xlab``, ``ylab``, ``log``,
        ``type``, ``pch`` and ``cex``, as for :func:`plot`; and ``labels``, for the diagonal.

    Examples
    --------
    >>> from islr_py import emmeans, lm, load_data
    >>> auto = load_data("Auto")
    >>> list(pairs(emmeans(lm("mpg ~ factor(origin) + weight", auto), "origin")).predict().index)
    ['origin1 - origin2', 'origin1 - origin3', 'origin2 - origin3']
    >>> figure = pairs("~ mpg + horsepower + log(weight)", auto, col="origin")
    >>> len(figure.axes)
    9
    """
    options: dict[str, Any] = {"adjust": adjust, "infer": infer, "level": level, "simple": simple}
    if isinstance(x, adjusted_means.AdjustedMeans | adjusted_means.MeansAndContrasts):
        refuse_unknown("pairs()", parameters, [*options, "reverse", "by", "type"])
        if data is not None:
            raise DataError('For means, give options by name, as in pairs(means, adjust="holm").')
        return contrast(x, "pairwise", reverse=reverse, by=by, type=type, **options)
    is_for_means = (
        reverse or by != adjusted_means.SAME_GROUPS or any(v is not None for v in options.values())
    )
    if isinstance(x, Fit) or is_for_means:
        raise DataError('To compare groups, pass their means: pairs(emmeans(fit, "a")).')
    return scatterplot_matrix(x, data, type=type or "p", **parameters)
