"""The report of hierarchical clustering."""

import numpy as np
import pandas as pd

from islr_py.errors import count
from islr_py.models.hclust.fit import Hierarchy
from islr_py.models.shared.unsupervised.cluster_profiles import Profiles, size_range
from islr_py.models.shared.unsupervised.result import description
from islr_py.results.code import Statement
from islr_py.results.document import Description, Headline, Panels, Part, Prose, Section, Tabular
from islr_py.results.readable import percent, readable
from islr_py.results.wording import say

_MOST_CUTS = 10


def describe(fit: Hierarchy) -> Description:
    """The dendrogram, cut at its widest gap, and the clusters that this gives."""
    observations, heights = fit.observations, fit.height.to_numpy()
    cuts = _cuts(fit)
    k = int(cuts["Gap"].to_numpy().argmax()) + 2
    codes = fit.cutree(k).to_numpy() - 1
    headlines = [
        Headline("Last merge", readable(heights[-1]), "height at which all rows are joined"),
        Headline("Widest gap", count(k, "cluster"), size_range(codes)),
        Headline("Largest cluster", percent(np.bincount(codes).max() / len(codes)), "of the rows"),
    ]
    reading = Prose(
        "Two rows are alike if their branches join low down. How near they stand from left to "
        "right means nothing."
    )
    caption = Prose(
        "The first few cuts. The gap is between the merge that a cut undoes and the one before."
    )
    blocks = (Panels(fit.charts(k=k), reading), Tabular(cuts, caption))
    findings = [say("clusters.hclust.widest_gap", most=len(cuts) + 1, k=k)]
    sections = [Section("tree", "The tree", blocks, Part.ESTIMATES)]
    if observations is not None:
        profiles = Profiles(observations, codes)
        findings += profiles.findings()
        sections.append(Section("clusters", "The clusters", profiles.blocks()))
    settings = {"Distance": fit.dist_method or "as given", "Linkage": fit.method}
    content = headlines, [*findings, say("clusters.caution")], sections
    code = Statement(fit.python_call, "fit"), fit.r_call
    return description(fit, observations or fit.nobs(), settings, content, code)


def _cuts(fit: Hierarchy) -> pd.DataFrame:
    from_top = np.append(0.0, fit.height)[::-1]
    # A cut into single rows says nothing, unless it is the only one.
    counts = np.arange(2, max(min(_MOST_CUTS, fit.nobs() - 1), 2) + 1)
    sizes = [np.bincount(fit.cutree(k).to_numpy())[1:] for k in counts.tolist()]
    columns = {
        "Merge undone at": from_top[counts - 2],
        "Gap": from_top[counts - 2] - from_top[counts - 1],
        "Smallest cluster": [size.min() for size in sizes],
        "Largest cluster": [size.max() for size in sizes],
    }
    return pd.DataFrame(columns, pd.Index(counts, name="Clusters"))
