"""A tree's partition and importance plots, its report, and the lesson on a row's leaf."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.assess.teaching.arithmetic import Lessons, Number, lesson, line
from islr_py.core.result import NamedCharts
from islr_py.errors import DataError, count
from islr_py.inference.boundary_plots import points_by_class
from islr_py.inference.effect_plots import MOST_PANELS, chosen_effect_panels
from islr_py.inference.predictor_grids import predictors_behind
from islr_py.models.shared.training_error import r_squared_headline
from islr_py.models.tree.diagram import LEAVES_ON_A_PAGE, tree_charts
from islr_py.models.tree.fit import TreeFit
from islr_py.models.tree.pruning import cuts_of, sequence
from islr_py.models.tree.rules import axis_of, leaf_rules, question
from islr_py.numerics.tree_nodes import Tree, TreeNode
from islr_py.numerics.tree_pruning import training_costs
from islr_py.results import document as doc
from islr_py.results.charts import Axis, Chart, Labels, Layer, Line, Points, Regions, Segments
from islr_py.results.readable import percent, readable
from islr_py.results.wording import say

_MOST_LEVELS_IN_A_RULE = 6
_MOST_RULES = 10
_MOST_BARS = 20
_GRID_POINTS = 300
_PADDING = 0.03
_SMALLEST_LABELLED = (0.08, 0.06)


def describe(fit: TreeFit) -> doc.Description:
    """The drawn tree, its rules, the variables' importance and the effect plots."""
    control = fit.control
    cuts = [f"by {cut.method}, {cut.by} = {cut.value:g}" for cut in cuts_of(fit.call)]
    settings = {
        "Split by": "Gini's index" if control.gini else "deviance",
        "Stopping": f"mincut {control.mincut:g}, minsize {control.minsize:g}, "
        f"mindev {control.mindev:g}",
        "Pruning": "; then ".join(cuts) or "none",
    }
    return fit.description(_headlines(fit), _findings(fit), _sections(fit), settings)


def _headlines(fit: TreeFit) -> list[doc.Headline]:
    summary, tree = fit.summary(), fit._structure
    used = int((fit.importance()["Splits"] > 0).sum())
    share = 1 - summary.dev / tree.deviances[0] if tree.deviances[0] else np.nan
    if summary.misclass is None:
        error = readable(np.sqrt(summary.dev / tree.weights[0]))
        figures = [
            r_squared_headline(share),
            doc.Headline("RMSE", error, "typical error, training rows"),
        ]
    else:
        baseline = percent(training_costs(tree, misclass=True)[0] / tree.weights[0])
        error = percent(summary.misclass.errors / summary.misclass.n)
        figures = [
            doc.Headline("Training error", error, f"{baseline} with no splits"),
            doc.Headline("Deviance explained", percent(share), "training rows"),
        ]
    return [
        doc.Headline("Leaves", f"{tree.size:,}", f"at most {count(fit._depth, 'split')} deep"),
        doc.Headline("Variables used", f"{used:,}", f"of {len(fit.design.terms.labels):,} offered"),
        *figures,
    ]


def _findings(fit: TreeFit) -> list[doc.Prose]:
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
        is_weighted=fit.frame.weights is not None,
        response=fit.design.response,
        here=here[k],
        elsewhere=there[k],
        level=labels[k] if labels else None,
    )
    shares = fit.importance()["Percent"] / 100
    leading = say("tree.findings.leading_variable", variable=shares.index[0], share=shares.iloc[0])
    caution = say("tree.findings.caution", is_pruned=bool(cuts_of(fit.call)))
    return [first, *([leading] if (shares > 0).sum() > 1 else []), caution]


def _sections(fit: TreeFit) -> list[doc.Section]:
    caption = say("tree.captions.diagram", classifies=fit.classes is not None)
    drawing = [doc.Panels(tree_charts(fit, LEAVES_ON_A_PAGE), caption), _rules(fit)]
    the_tree = doc.Section("tree", "The tree", drawing, doc.Part.ESTIMATES)
    if fit.size == 1:
        return [the_tree]
    ranking = say("tree.captions.importance")
    blocks = [doc.Panels(importance_charts(fit), ranking)] if len(fit._features) > 1 else []
    if partition_columns(fit):
        blocks.append(doc.Panels(partition_charts(fit), say("tree.captions.partition")))
    else:
        used = fit.importance()
        names = predictors_behind(fit.frame, used.index[used.Splits > 0])[:MOST_PANELS]
        blocks += chosen_effect_panels(fit, names, say("tree.captions.effects"))
    return [the_tree, doc.Section("variables", "The variables", blocks, doc.Part.ESTIMATES)]


def _rules(fit: TreeFit) -> doc.Block:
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
    return doc.Tabular(shown, caption, show_index=False)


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


def partition_columns(fit: TreeFit) -> list[int]:
    """The one or two numeric columns in which the whole tree can be drawn, if there are any."""
    used = sorted({node.split.column for node in fit._structure.nodes if node.split})
    numeric = [at for at, feature in enumerate(fit._features) if feature.levels is None]
    columns = numeric if len(fit._features) == len(numeric) <= 2 else used
    return columns if len(columns) <= 2 and set(columns) <= set(numeric) else []


def partition_charts(fit: TreeFit) -> list[Chart]:
    """The leaves as rectangles over two predictors, or as steps along one."""
    columns = partition_columns(fit)
    if not columns:
        raise DataError(
            "The partition plot needs a tree that splits on one or two numeric predictors and no "
            'others. Prune it, or try which="effects".'
        )
    sample = fit._sample_of(fit.frame).take(np.flatnonzero(fit.frame.weights_or_ones))
    low, high = sample.matrix.min(axis=0), sample.matrix.max(axis=0)
    padding = np.where(high > low, _PADDING * (high - low), 0.5)
    whole = np.array([low - padding, high + padding])
    axes = [replace(axis_of(fit, at), limits=(whole[0, at], whole[1, at])) for at in columns]
    names, legend = " and ".join(axis.label for axis in axes), fit.design.response
    alt = f"The leaves of the tree in {names}, with the training rows."
    x, y = sample.matrix[:, columns[0]], sample.matrix[:, columns[-1]]
    if len(columns) == 1:
        rows = Points(x, sample.response if fit.classes is None else sample.codes, colour="muted")
        outcome = Axis.of_levels(legend, fit.response.class_labels) if fit.classes else Axis(legend)
        layers = [rows, _steps(fit, whole, columns[0])]
        return [Chart("Partition", axes[0], outcome, layers, alt=alt)]
    cuts = _cuts(fit._structure, whole, columns)
    if fit.classes is None:
        layers = [Points(x, y, size=0.8), cuts, _means(fit._structure, whole, columns)]
        return [Chart(f"Mean {legend} in each leaf", axes[0], axes[1], layers, alt=alt)]
    points = points_by_class(x, y, sample.codes, fit.response.class_labels)
    layers = [_tints(fit._structure, whole, columns), *points, cuts]
    return [Chart("Partition", axes[0], axes[1], layers, alt=alt, legend_title=legend)]


def importance_charts(fit: TreeFit) -> list[Chart]:
    """Each variable's share of the fall in the splitting criterion."""
    shares = fit.importance()["Percent"].head(_MOST_BARS)
    criterion = "Gini's index" if fit.control.gini else "deviance"
    alt = f"Each variable's share of the fall in {criterion}; {shares.index[0]} comes first."
    chart = Chart.of_bars("Importance", f"Share of the fall in {criterion} (%)", shares, alt)
    return [replace(chart, size=(4.3, 0.9 + 0.15 * len(shares)))]


def _pruning_charts(fit: TreeFit, method: str = "deviance") -> list[Chart]:
    return sequence(fit, method).charts()


def _boxes(tree: Tree, whole: Floats) -> Iterator[tuple[TreeNode, Floats]]:
    """Each node, with its lower and upper limit in every column."""
    waiting = {1: whole}
    for node in tree.nodes:
        box = waiting.pop(node.number)
        if node.split is not None:
            for side in (0, 1):
                waiting[2 * node.number + side] = child = box.copy()
                child[1 - side, node.split.column] = node.split.threshold
        yield node, box


def _steps(fit: TreeFit, whole: Floats, column: int) -> Layer:
    leaves = [(node, box) for node, box in _boxes(fit._structure, whole) if node.split is None]
    heights = [node.means[0] if fit.classes is None else node.winner for node, _ in leaves]
    ends = np.ravel([box[:, column] for _, box in leaves])
    return Line(ends, np.repeat(heights, 2), label="Prediction")


def _cuts(tree: Tree, whole: Floats, columns: list[int]) -> Layer:
    ends = [
        np.where(np.equal(columns, node.split.column), node.split.threshold, box[:, columns])
        for node, box in _boxes(tree, whole)
        if node.split is not None
    ]
    x0, y0, x1, y1 = np.reshape(ends, (-1, 4)).T
    return Segments(x0, y0, x1, y1, colour="ink")


def _means(tree: Tree, whole: Floats, columns: list[int]) -> Layer:
    """Each leaf's mean at its centre, where there is room."""
    least = np.ptp(whole[:, columns], axis=0) * _SMALLEST_LABELLED
    roomy = [
        (node, box[:, columns].mean(axis=0))
        for node, box in _boxes(tree, whole)
        if node.split is None and (np.ptp(box[:, columns], axis=0) >= least).all()
    ]
    x, y = np.reshape([centre for _, centre in roomy], (-1, 2)).T
    texts = [readable(node.means[0]) for node, _ in roomy]
    return Labels(x, y, texts, "centre", boxed=True, colour="ink")


def _tints(tree: Tree, whole: Floats, columns: list[int]) -> Layer:
    x, y = np.linspace(whole[0, columns], whole[1, columns], _GRID_POINTS).T
    codes = np.zeros((_GRID_POINTS, _GRID_POINTS), dtype=np.intp)
    for node, box in _boxes(tree, whole):
        if node.split is None:
            (left, bottom), (right, top) = box[:, columns]
            codes[np.ix_((bottom <= y) & (y <= top), (left <= x) & (x <= right))] = node.winner
    return Regions(x, y, codes)


CHARTS: NamedCharts = {
    "tree": tree_charts,
    "partition": partition_charts,
    "importance": importance_charts,
    "pruning": _pruning_charts,
}
