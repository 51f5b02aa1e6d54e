"""Lessons on K-means clustering."""

import numpy as np

from islr_py.assess.teaching.arithmetic import ONE, Lessons, Number, lesson, line, squared, total
from islr_py.models.kmeans.fit import KMeans
from islr_py.results.printing import label_text

_MOST_PIECES = 6


def cluster_lessons(fit: KMeans) -> Lessons:
    """What K-means minimises, how much of the variation that leaves, and where a row goes."""
    seen, within, centres = fit.observations, fit.tot_withinss, fit.centers.to_numpy()
    lines = [line("W", total(_first_few(fit.withinss.to_numpy())), within)]
    formula = "W = Σ over the clusters of Σ ‖x − the cluster's mean‖²"
    words = {"k": len(centres), "most": _MOST_PIECES, "is_scaled": seen.scale is not None}
    lessons = lesson("within", "within_clusters", formula, lines, **words)
    if fit.totss > 0:
        share = fit.betweenss / fit.totss
        lines = [line("share", ONE - Number(within) / fit.totss, share)]
        lessons |= lesson("between", "between_clusters", "share = 1 − W / TSS", lines, share=share)
    x = seen.standardised(seen.values[0])
    distances = np.square(x - centres).sum(axis=1)
    lines = []
    for k in np.argsort(distances, kind="stable")[:2]:
        gaps = [squared(Number(a) - b) for a, b in zip(x[:_MOST_PIECES], centres[k], strict=False)]
        rest = _first_few(np.square(x - centres[k]))[_MOST_PIECES:]
        lines.append(line(f"to cluster {k + 1}", total([*gaps, *rest]), distances[k]))
    row = {"row": label_text(seen.index[0]), "cluster": fit.cluster.iloc[0], "p": len(x)}
    formula = "squared distance = Σ (xⱼ − the cluster's mean of xⱼ)²"
    return lessons | lesson("cluster", "nearest_cluster", formula, lines, **row, **words)


def _first_few(values: np.ndarray) -> list[float]:
    """The first values, and then the sum of any others."""
    rest = values[_MOST_PIECES:]
    return [*values[:_MOST_PIECES], *([rest.sum()] if len(rest) else [])]
