"""The report on principal components."""

import numpy as np
import pandas as pd

from islr_py.models.prcomp.fit import PrincipalComponents
from islr_py.models.shared.unsupervised.result import description
from islr_py.numerics.ranking import largest
from islr_py.results.code import Code, RCall, Statement
from islr_py.results.document import Description, Headline, Panels, Part, Prose, Section, Tabular
from islr_py.results.printing import axis_labels, label_text
from islr_py.results.readable import percent
from islr_py.results.wording import say

_ENOUGH = 0.9
_MOST_COMPONENT_ROWS, _MOST_COMPONENT_COLUMNS, _MOST_VARIABLES = 12, 5, 20
_NAMED_LOADINGS, _EXTREME_ROWS = 4, 4
_NO_VARIANCE = 1e-20


def describe(fit: PrincipalComponents) -> Description:
    """How the variance divides, what the leading components weigh, and the biplot."""
    observations, pve = fit.observations, fit.pve
    needed = int(np.searchsorted(pve.cumsum(), _ENOUGH - 1e-12)) + 1
    is_centred = observations.center is not None
    whole = "variance" if is_centred else "variation about zero"
    headlines = [
        Headline(str(name), percent(share), f"share of {whole}")
        for name, share in pve.head(2).items()
    ]
    headlines.append(Headline("Components for 90%", f"{needed:,}", f"out of {len(pve):,}"))
    leading = 1 if len(pve) < 3 else 2
    figures = {"share": pve.head(leading).sum(), "variables": len(fit.rotation), "needed": needed}
    overall = say("prcomp.variance", leading=leading, centred=is_centred, **figures)
    described = [j for j in range(min(fit.rank, 2)) if pve.iloc[j] > _NO_VARIANCE]
    findings = [overall, *(_sentence(fit.rotation.iloc[:, j]) for j in described)]
    sections = [_variance(fit), _loadings(fit), _scores(fit)]
    content = headlines, [*findings, say("prcomp.signs")], sections
    centring = "on each variable's mean" if is_centred else "none"
    return description(fit, observations, {"Centring": centring}, content, _calls(fit))


def _sentence(loadings: pd.Series) -> Prose:
    """Name the variables whose loadings are at least half the largest."""
    top = loadings.iloc[largest(loadings.abs().to_numpy(), _NAMED_LOADINGS)]
    top = top[top.abs() >= top.abs().max() / 2]
    weight = float(np.square(top).sum())
    parts = [say("prcomp.loading", variable=label_text(name), loading=x) for name, x in top.items()]
    return say("prcomp.component", component=loadings.name, loadings=parts, weight=weight)


def _variance(fit: PrincipalComponents) -> Section:
    pve = fit.pve
    columns = {"Standard deviation": fit.sdev, "Share (%)": 100 * pve}
    table = pd.DataFrame({**columns, "Cumulative (%)": 100 * pve.cumsum()})
    table = table[pve > _NO_VARIANCE].head(_MOST_COMPONENT_ROWS).rename_axis("Component")
    some = f"the first {len(table)} of {len(pve):,} components"
    caption = Prose(f"The variance in {some if len(table) < len(pve) else 'each component'}.")
    elbow = Prose("Components after the scree plot levels off add little, and are often left out.")
    blocks = (Tabular(table, caption), Panels(fit.charts(["scree", "cumulative"]), elbow))
    return Section("variance_explained", "Variance explained", blocks, Part.ESTIMATES)


def _loadings(fit: PrincipalComponents) -> Section:
    table = fit.rotation.iloc[:, :_MOST_COMPONENT_COLUMNS].rename_axis("Variable")
    caption = "Loadings: each variable's weight in a component. A column's squares sum to 1."
    if len(table) > _MOST_VARIABLES:
        caption += f" These {_MOST_VARIABLES} of {len(table):,} weigh most in the leading two."
        weights = np.square(table.to_numpy()[:, :2]).sum(axis=1)
        table = table.iloc[largest(weights, _MOST_VARIABLES)]
    bars = Panels(fit.charts("loadings"), Prose("The loadings in order of size."))
    blocks = (Tabular(table.round(3), Prose(caption)), bars)
    return Section("loadings", "Loadings", blocks, Part.ESTIMATES)


def _scores(fit: PrincipalComponents) -> Section:
    scores = fit.x.iloc[:, :_MOST_COMPONENT_COLUMNS]
    order = np.argsort(-scores.to_numpy()[:, 0], kind="stable")
    if len(order) > 2 * _EXTREME_ROWS:
        order = np.append(order[:_EXTREME_ROWS], order[-_EXTREME_ROWS:])
    table = scores.iloc[order].set_axis(pd.Index(axis_labels(scores.index[order]), name="Row"))
    ends = Tabular(table, Prose("The scores of the rows at each end of PC1."))
    caption = Prose(
        "Each row's scores, with an arrow for each variable's loadings. As far as these two "
        "components show, a row that lies far along an arrow is high in that variable. Among "
        "many rows, only the outermost are labelled."
    )
    biplot = [Panels(fit.charts("biplot", scale=0), caption)] if fit.rank > 1 else []
    return Section("scores", "Scores", [*biplot, ends])


def _calls(fit: PrincipalComponents) -> tuple[Statement, RCall]:
    observations = fit.observations
    options: dict[str, bool | int] = {} if observations.center is not None else {"center": False}
    if fit.rank < len(fit.sdev):
        options["rank"] = fit.rank
    in_r = {**options, **({} if observations.scale is None else {"scale": True})}
    dotted = {name if name == "center" else f"{name}.": value for name, value in in_r.items()}
    python = Statement(observations.python("prcomp", **options), "fit")
    return python, RCall("prcomp", [Code(observations.r_values)], dotted)
