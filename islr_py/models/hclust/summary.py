"""How hierarchical clustering prints."""

from islr_py.core.summaries import TextSummary
from islr_py.models.hclust.fit import Hierarchy
from islr_py.results.printing import frame_text

_MERGES_IN_A_SUMMARY = 10


def fit_text(fit: Hierarchy) -> str:
    """What R prints."""
    distance = f"Distance         : {fit.dist_method} \n" if fit.dist_method else ""
    return (
        f"\nCall:\n{fit.r_call}\n\nCluster method   : {fit.method} \n{distance}"
        f"Number of objects: {fit.nobs()} \n"
    )


def summarise(fit: Hierarchy) -> TextSummary:
    """The method, and the last few merges."""
    last = fit.tidy().tail(_MERGES_IN_A_SUMMARY)[["clusters", "height", "size"]]
    table = frame_text(last, 4, row_names=False)
    return TextSummary(f"{fit}\nLast merges, and the clusters left:\n{table}", fit.notes)
