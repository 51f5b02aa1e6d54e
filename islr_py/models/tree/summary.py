"""A tree as R lists and summarises it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.core.summaries import TextSummary, missingness_lines, with_missingness
from islr_py.models.tree.grown_tree import GrownTree
from islr_py.models.tree.rules import conditions, feature_names
from islr_py.numerics.rounding import round_decimals, signif
from islr_py.numerics.tree_pruning import training_costs
from islr_py.results.layout import escaped
from islr_py.results.numbers import format_number, format_numbers, zap_small
from islr_py.results.printing import label_text, unnamed_vector_text, vector_text

_DIGITS = 4
_MOST_LINES = 70


class Misclass(NamedTuple):
    """The weighted numbers of training errors and of rows."""

    errors: float
    n: float


class TreeSummary(TextSummary):
    """R's summary of a tree. ``used`` lists the variables split on, in order of first use."""

    type: str
    call: str
    used: tuple[str, ...]
    size: int
    dev: float
    df: float
    misclass: Misclass | None
    residuals: pd.Series | None


def summarise(fit: GrownTree) -> TreeSummary:
    """The summary of a fitted tree."""
    tree, names, call = fit._structure, feature_names(fit), str(fit.call.r())
    used = tuple(dict.fromkeys(names[node.split.column] for node in tree.nodes if node.split))
    n, dev = float(tree.weights[0]), fit.deviance()
    df, misclass, residuals = n - tree.size, None, None
    lines = ["", f"{fit.title}:", call]
    if set(used) != set(fit.design.terms.labels):
        listed = unnamed_vector_text(list(used)) if used else "character(0)"
        lines += ["Variables actually used in tree construction:", listed]
    mean = _rounded(dev / df) if df > 0 else "NaN"
    lines += [
        f"Number of terminal nodes:  {tree.size} ",
        f"Residual mean deviance:  {mean} = {_rounded(dev)} / {_rounded(df)} ",
    ]
    if fit.classes:
        misclass = Misclass(float(training_costs(tree, misclass=True)[tree.is_leaf].sum()), n)
        rate, counts = _rounded(misclass.errors / n), " / ".join(map(format_number, misclass))
        lines += [
            f"Misclassification error rate: {rate} = {counts} ",
            *missingness_lines(fit),
        ]
    else:
        lines += missingness_lines(fit)
        residuals = fit.residuals() if fit.training else None
        if fit._residual_spread is not None:
            lines += ["Distribution of residuals:", _distribution_text(fit._residual_spread)]
    figures = fit.title, call, used, tree.size, dev, df, misclass, residuals
    return TreeSummary("\n".join(lines), fit.notes, *figures)


def tree_text(fit: GrownTree) -> str:
    """R's listing: a line for each node, indented by its depth."""
    tree = fit._structure
    if fit.classes is None:
        heading, values = "", format_numbers(signif(tree.means[:, 0], _DIGITS))
    else:
        shares = np.reshape(format_numbers(tree.means, _DIGITS), tree.means.shape)
        labels = [label_text(level) for level in fit.classes]
        rows = zip(tree.labels, shares, strict=True)
        heading, values = ", (yprob)", [f"{labels[k]} ( {' '.join(row)} )" for k, row in rows]
    sizes = [format_number(size, 15) for size in round_decimals(tree.weights, 2)]
    deviances = format_numbers(signif(tree.deviances, _DIGITS))
    width = len(str(max(node.number for node in tree.nodes)))
    lines = [
        " ".join([f"{'  ' * node.depth}{node.number:{width}})", *cells, " " if node.split else "*"])
        for node, *cells in zip(
            tree.nodes, map(escaped, conditions(fit)), sizes, deviances, values, strict=True
        )
    ]
    key = [f"node), split, n, deviance, yval{heading}", "      * denotes terminal node", ""]
    return with_missingness("\n".join([*key, *lines]) + "\n", fit)


def shortened(listing: str) -> str:
    """The top of a listing that would fill the screen."""
    lines = listing.splitlines()
    if len(lines) <= _MOST_LINES + 1:
        return listing
    more = f"... and {len(lines) - _MOST_LINES:,} more nodes, which print() shows."
    return "\n".join([*lines[:_MOST_LINES], more])


def _rounded(value: float) -> str:
    return format_number(float(signif(value, _DIGITS)))


def _distribution_text(figures: Floats) -> str:
    names = ["Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max."]
    return vector_text(pd.Series(zap_small(signif(figures, _DIGITS)), names), _DIGITS)
