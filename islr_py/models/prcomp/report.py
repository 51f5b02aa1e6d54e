"""The report on principal components."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from islr_py.errors import count
from islr_py.models.shared.unsupervised.observations import scripts
from islr_py.numerics.ranking import largest
from islr_py.results.code import Code, PythonScript, RCall, RScript, Statement
from islr_py.results.document import (
    Block,
    Description,
    Headline,
    Name,
    Panels,
    Part,
    Prose,
    Section,
    Tabular,
    joined,
)
from islr_py.results.printing import axis_labels, label_text
from islr_py.results.readable import percent, readable

if TYPE_CHECKING:
    from islr_py.models.prcomp.fit import PrincipalComponents

_ENOUGH = 0.9
_MOST_COMPONENT_ROWS, _MOST_COMPONENT_COLUMNS, _MOST_VARIABLES = 12, 5, 20
_NAMED_LOADINGS, _EXTREME_ROWS = 4, 4
_NO_VARIANCE = 1e-20


def describe_components(fit: "PrincipalComponents") -> Description:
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
    leading = "The first component holds" if len(pve) < 3 else "The first two components hold"
    overall = Prose(
        f"{leading} {percent(pve.head(1 if len(pve) < 3 else 2).sum())} of the {whole} in "
        f"{count(len(observations.columns), 'variable')}. It takes {count(needed, 'component')} "
        "to reach 90%."
    )
    described = [j for j in range(min(fit.rank, 2)) if pve.iloc[j] > _NO_VARIANCE]
    signs = Prose("A component's sign is arbitrary; here its largest loading is made positive.")
    return Description(
        fit.title,
        observations.subject,
        {**observations.facts, "Centring": "on each variable's mean" if is_centred else "none"},
        headlines,
        [overall, *(_sentence(fit.rotation.iloc[:, j]) for j in described), signs],
        [_variance(fit), _loadings(fit), _scores(fit)],
        fit.notes,
        *_calls(fit),
    )


def _sentence(loadings: pd.Series) -> Prose:
    """Name the variables whose loadings are at least half the largest."""
    top = loadings.iloc[largest(loadings.abs().to_numpy(), _NAMED_LOADINGS)]
    top = top[top.abs() >= top.abs().max() / 2]
    weight = float(np.square(top).sum())
    parts = [
        Prose(Name(label_text(name)), f" ({readable(value, 2)})") for name, value in top.items()
    ]
    spread = (
        f" These carry only {percent(weight)} of its weight, which is spread over many variables."
    )
    return Prose(
        Name(str(loadings.name)), " loads most on ", joined(parts), ".", spread * (weight < 0.5)
    )


def _variance(fit: "PrincipalComponents") -> Section:
    pve = fit.pve
    columns = {"Standard deviation": fit.sdev, "Share (%)": 100 * pve}
    table = pd.DataFrame({**columns, "Cumulative (%)": 100 * pve.cumsum()})
    table = table[pve > _NO_VARIANCE].head(_MOST_COMPONENT_ROWS).rename_axis("Component")
    some = f"the first {len(table)} of {len(pve):,} components"
    caption = Prose(f"The variance in {some if len(table) < len(pve) else 'each component'}.")
    elbow = Prose("Components after the scree plot levels off add little, and are often left out.")
    blocks: list[Block] = [
        Tabular(table, caption),
        Panels(fit.charts(["scree", "cumulative"]), elbow),
    ]
    return Section("variance_explained", "Variance explained", blocks, Part.ESTIMATES)


def _loadings(fit: "PrincipalComponents") -> Section:
    table = fit.rotation.iloc[:, :_MOST_COMPONENT_COLUMNS].rename_axis("Variable")
    caption = "Loadings: each variable's weight in a component. A column's squares sum to 1."
    if len(table) > _MOST_VARIABLES:
        caption += f" These {_MOST_VARIABLES} of {len(table):,} weigh most in the leading two."
        weights = np.square(table.to_numpy()[:, :2]).sum(axis=1)
        table = table.iloc[largest(weights, _MOST_VARIABLES)]
    blocks: list[Block] = [
        Tabular(table.round(3), Prose(caption)),
        Panels(fit.charts("loadings"), Prose("The loadings in order of size.")),
    ]
    return Section("loadings", "Loadings", blocks, Part.ESTIMATES)


def _scores(fit: "PrincipalComponents") -> Section:
    scores = fit.x.iloc[:, :_MOST_COMPONENT_COLUMNS]
    order = np.argsort(-scores.to_numpy()[:, 0], kind="stable")
    if len(order) > 2 * _EXTREME_ROWS:
        order = np.append(order[:_EXTREME_ROWS], order[-_EXTREME_ROWS:])
    table = scores.iloc[order].set_axis(pd.Index(axis_labels(scores.index[order]), name="Row"))
    blocks: list[Block] = [Tabular(table, Prose("The scores of the rows at each end of PC1."))]
    if fit.rank > 1:
        caption = Prose(
            "Each row's scores, with an arrow for each variable's loadings. As far as these two "
            "components show, a row that lies far along an arrow is high in that variable. Among "
            "many rows, only the outermost are labelled."
        )
        blocks.insert(0, Panels(fit.charts("biplot", scale=0), caption))
    return Section("scores", "Scores", blocks)


def _calls(fit: "PrincipalComponents") -> tuple[PythonScript, RScript]:
    observations = fit.observations
    options: dict[str, bool | int] = {} if observations.center is not None else {"center": False}
    if fit.rank < len(fit.sdev):
        options["rank"] = fit.rank
    in_r = {**options, **({} if observations.scale is None else {"scale": True})}
    dotted = {name if name == "center" else f"{name}.": value for name, value in in_r.items()}
    python = Statement(observations.python("prcomp", **options), "fit")
    return scripts(observations, python, RCall("prcomp", [Code(observations.r_values)], dotted))
