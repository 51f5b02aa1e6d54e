"""A tree's report, and the lesson on a row's leaf."""

import numpy as np
import pandas as pd

from islr_py.assess.teaching.arithmetic import Lessons, Number, lesson, line
from islr_py.errors import count
from islr_py.inference.effect_plots import MOST_PANELS, chosen_effect_panels
from islr_py.inference.predictor_grids import predictors_behind
from islr_py.models.shared.training_error import r_squared_headline
from islr_py.models.tree import charts
from islr_py.models.tree.diagram import LEAVES_ON_A_PAGE, tree_charts
from islr_py.models.tree.fit import TreeFit
from islr_py.models.tree.pruning import cuts_of
from islr_py.models.tree.rules import leaf_rules, question
from islr_py.numerics.tree_pruning import training_costs
from islr_py.results.document import (
    Block,
    Description,
    Headline,
    Panels,
    Part,
    Prose,
    Section,
    Tabular,
)
from islr_py.results.readable import percent, readable
from islr_py.results.wording import say

_MOST_LEVELS_IN_A_RULE = 6
_MOST_RULES = 10


def describe(fit: TreeFit) -> Description:
    """The drawn tree, its rules, the variables' importance and the effect plots."""
    return fit.description(_headlines(fit), _findings(fit), _sections(fit), _settings(fit))


def _settings(fit: TreeFit) -> dict[str, str]:
    """How the tree was grown and pruned."""
    control = fit.control
    cuts = [f"by {cut.method}, {cut.by} = {cut.value:g}" for cut in cuts_of(fit.call)]
    return {
        "Split by": "Gini's index" if control.gini else "deviance",
        "Stopping": f"mincut {control.mincut:g}, minsize {control.minsize:g}, "
        f"mindev {control.mindev:g}",
        "Pruning": "; then ".join(cuts) or "none",
    }


def _headlines(fit: TreeFit) -> list[Headline]:
    """The size of the tree, and its fit to the training rows."""
    summary, tree = fit.summary(), fit._structure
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
        Headline("Leaves", f"{tree.size:,}", f"at most {count(fit._depth, 'split')} deep"),
        Headline("Variables used", f"{used:,}", f"of {len(fit.design.terms.labels):,} offered"),
        *figures,
    ]


def _findings(fit: TreeFit) -> list[Prose]:
    """The first split, the leading variable, and a caution on reading the tree."""
    tree = fit._structure
    root = tree.nodes[0].split
    if root is None:
        return [say("tree.findings.no_splits")]
    left, right = np.flatnonzero(tree.parents == 0).tolist()
    (here, there), labels = tree.means[[left, right]], fit.response.class_labels
    # Of many classes, take the one whose share differs most between the two sides.
    k = 1 if len(labels) == 2 else int(np.abs(here - there).argmax())
    first = say(
        "tree.findings.first_split",
        condition=question(fit, root),
        share=tree.weights[left] / tree.weights[0],
        response=fit.design.response,
        here=here[k],
        elsewhere=there[k],
        level=labels[k] if labels else None,
    )
    shares = fit.importance()["Percent"] / 100
    leading = say("tree.findings.leading_variable", variable=shares.index[0], share=shares.iloc[0])
    caution = say("tree.findings.caution", is_pruned=bool(cuts_of(fit.call)))
    return [first, *([leading] if (shares > 0).sum() > 1 else []), caution]


def _sections(fit: TreeFit) -> list[Section]:
    """The drawn tree and its rules; then what the variables do."""
    caption = say("tree.captions.diagram", classifies=fit.classes is not None)
    drawing = [Panels(tree_charts(fit, LEAVES_ON_A_PAGE), caption), _rules(fit)]
    the_tree = Section("tree", "The tree", drawing, Part.ESTIMATES)
    if fit.size == 1:
        return [the_tree]
    ranking = say("tree.captions.importance")
    blocks = [Panels(charts.importance_charts(fit), ranking)] if len(fit._features) > 1 else []
    blocks += _shape(fit)
    return [the_tree, Section("variables", "The variables", blocks, Part.ESTIMATES)]


def _rules(fit: TreeFit) -> Block:
    tree, leaves = fit._structure, fit._structure.is_leaf
    rules = leaf_rules(fit, _MOST_LEVELS_IN_A_RULE)
    table = pd.DataFrame({"Rule": rules, "Rows": tree.weights[leaves]})
    if fit.classes is None:
        table["Mean"] = tree.means[leaves, 0]
    else:
        table["Class"] = np.take(fit.response.class_labels, tree.winners[leaves])
        table["Share"] = tree.means[leaves].max(axis=1)
    shown = table.nlargest(_MOST_RULES, "Rows").sort_index()
    caption = say("tree.captions.rules", shown=len(shown), total=len(table))
    return Tabular(shown, caption, show_index=False)


def _shape(fit: TreeFit) -> list[Panels]:
    """The partition if it can be drawn, and otherwise the effects of the variables used."""
    if charts.partition_columns(fit):
        caption = say("tree.captions.partition")
        return [Panels(charts.partition_charts(fit), caption)]
    ranking = fit.importance()
    names = predictors_behind(fit.frame, ranking.index[ranking.Splits > 0])[:MOST_PANELS]
    caption = say("tree.captions.effects")
    return chosen_effect_panels(fit, names, caption)


def leaf_lesson(fit: TreeFit, row: int, name: str) -> Lessons:
    frame, where = fit.frame, fit.where.to_numpy()
    node = fit._structure.nodes[where[row]]
    weights, y = frame.weights_or_ones * (where == where[row]), fit.observed(frame)
    rule = fit.rules()["rule"].get(node.number, "")
    w = "" if frame.weights is None else "w "
    level, value = None, node.means[0]
    if labels := fit.response.class_labels:
        y, level, value = y == node.winner, labels[node.winner], node.means[node.winner]
    formula = f"ŷ = Σ {w}y / {'Σ w' if w else 'n'}, over the training rows in the leaf"
    lines = [line("ŷ", Number(weights @ y) / weights.sum(), value)]
    words = {"row": name, "rule": rule, "response": fit.design.response, "level": level}
    return lesson("leaf", "leaf", formula, lines, **words)
