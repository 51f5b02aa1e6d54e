"""A tree's report: its headline figures, findings, drawing and rules."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from islr_py.errors import count
from islr_py.inference.effect_plots import MOST_PANELS, chosen_effect_panels
from islr_py.inference.predictor_grids import predictors_behind
from islr_py.models.shared.training_error import r_squared_headline
from islr_py.models.tree import charts
from islr_py.models.tree import summary as text
from islr_py.models.tree.diagram import LEAVES_ON_A_PAGE, tree_charts
from islr_py.models.tree.pruning import cuts_of
from islr_py.numerics.tree_pruning import training_costs
from islr_py.results.document import Block, Headline, Name, Panels, Part, Prose, Section, Tabular
from islr_py.results.readable import percent, readable

if TYPE_CHECKING:
    from islr_py.models.tree.fit import TreeFit

_MOST_LEVELS_IN_A_RULE = 6
_MOST_RULES = 10


def settings(fit: "TreeFit") -> dict[str, str]:
    """How the tree was grown and pruned."""
    control = fit.control
    cuts = [f"by {cut.method}, {cut.by} = {cut.value:g}" for cut in cuts_of(fit.call)]
    return {
        "Split by": "Gini's index" if control.gini else "deviance",
        "Stopping": f"mincut {control.mincut:g}, minsize {control.minsize:g}, "
        f"mindev {control.mindev:g}",
        "Pruning": "; then ".join(cuts) or "none",
    }


def headlines(fit: "TreeFit") -> list[Headline]:
    """The size of the tree, and its fit to the training rows."""
    summary, tree = fit.summary(), fit.structure
    depth = max(node.depth for node in tree.nodes)
    used = int((fit.importance()["Splits"] > 0).sum())
    share = 1 - summary.dev / tree.deviances[0] if tree.deviances[0] else np.nan
    if summary.misclass is None:
        error = readable(np.sqrt(summary.dev / tree.weights[0]))
        figures = [
            r_squared_headline(share),
            Headline("RMSE", error, "typical error, training rows"),
        ]
    else:
        baseline = percent(training_costs(tree, misclass=True)[0] / tree.weights[0])
        error = percent(summary.misclass.errors / summary.misclass.n)
        figures = [
            Headline("Training error", error, f"{baseline} with no splits"),
            Headline("Deviance explained", percent(share), "training rows"),
        ]
    return [
        Headline("Leaves", f"{tree.size:,}", f"at most {count(depth, 'split')} deep"),
        Headline("Variables used", f"{used:,}", f"of {len(fit.design.terms.labels):,} offered"),
        *figures,
    ]


def findings(fit: "TreeFit") -> list[Prose]:
    """The first split, the leading variable, and a caution on reading the tree."""
    tree = fit.structure
    root = tree.nodes[0].split
    if root is None:
        return [Prose("The tree has no splits, so it predicts the same for every row.")]
    left, right = np.flatnonzero(tree.parents == 0).tolist()
    first = Prose(
        "The first split is ",
        Name(text.question(fit, root)),
        f". Where that holds ({percent(tree.weights[left] / tree.weights[0])} of the rows), ",
        _contrast(fit, left, right),
    )
    shares = fit.importance()["Percent"]
    leading = Prose(
        "Splits on ",
        Name(shares.index[0]),
        f" bring {percent(shares.iloc[0] / 100)} of the tree's gain on the training rows.",
    )
    caution = Prose(
        "The splits describe associations, not causes, and another sample could give different "
        "ones.",
        "" if cuts_of(fit.call) else " The tree is unpruned: cv_tree() helps to choose its size.",
    )
    return [first, *([leading] if (shares > 0).sum() > 1 else []), caution]


def sections(fit: "TreeFit") -> list[Section]:
    """The drawn tree and its rules; then what the variables do."""
    outcome = "mean response" if fit.classes is None else "commonest class, with its share,"
    caption = Prose(f"Each leaf gives the {outcome} and the number of training rows.")
    drawing = [Panels(tree_charts(fit, LEAVES_ON_A_PAGE), caption), _rules(fit)]
    the_tree = Section("tree", "The tree", drawing, Part.ESTIMATES)
    if fit.size == 1:
        return [the_tree]
    ranking = Prose(
        "A variable that is never split on may still be related to the response: a similar one "
        "may have been chosen in its place."
    )
    blocks = [Panels(charts.importance_charts(fit), ranking)] if len(fit.features) > 1 else []
    return [
        the_tree,
        Section("variables", "The variables", [*blocks, *_shape(fit)], Part.ESTIMATES),
    ]


def _contrast(fit: "TreeFit", left: int, right: int) -> Prose:
    """The two sides' means, or their shares of the class that differs most."""
    here, there = fit.structure.means[[left, right]]
    response = Name(fit.design.response)
    if fit.classes is None:
        figures = f" is {readable(here[0], 4)}; elsewhere it is {readable(there[0], 4)}."
        return Prose("the mean of ", response, figures)
    k = 1 if len(fit.classes) == 2 else int(np.abs(here - there).argmax())
    figures = f" in {percent(here[k])}; elsewhere, in {percent(there[k])}."
    return Prose(response, " is ", Name(fit.response.class_labels[k]), figures)


def _rules(fit: "TreeFit") -> Block:
    tree, leaves = fit.structure, fit.structure.is_leaf
    rules = text.leaf_rules(fit, _MOST_LEVELS_IN_A_RULE)
    table = pd.DataFrame({"Rule": rules, "Rows": tree.weights[leaves]})
    if fit.classes is None:
        table["Mean"] = tree.means[leaves, 0]
    else:
        table["Class"] = np.take(fit.response.class_labels, tree.winners[leaves])
        table["Share"] = tree.means[leaves].max(axis=1)
    shown = table.nlargest(_MOST_RULES, "Rows").sort_index()
    which = "each leaf" if len(shown) == len(table) else f"the {len(shown)} largest leaves"
    return Tabular(shown, Prose(f"The conditions that lead to {which}."), show_index=False)


def _shape(fit: "TreeFit") -> list[Panels]:
    """The partition if it can be drawn, and otherwise the effects of the variables used."""
    if charts.partition_columns(fit):
        caption = Prose("The leaves of the tree, with the training rows.")
        return [Panels(charts.partition_charts(fit), caption)]
    ranking = fit.importance()
    names = predictors_behind(fit.frame, ranking.index[ranking.Splits > 0])[:MOST_PANELS]
    caption = Prose(
        "The prediction as each of the leading variables changes, with the others at their median "
        "or commonest level. A flat line means that the variable is used only in other branches."
    )
    return chosen_effect_panels(fit, names, caption)
