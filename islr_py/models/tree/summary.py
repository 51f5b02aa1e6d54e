"""A tree in words: R's listing and summary, and the rule for each leaf."""

from dataclasses import dataclass
from datetime import tzinfo
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from islr_py.core.summaries import missingness_lines
from islr_py.data.vectors import Numeric
from islr_py.models.shared.split_variables import Feature
from islr_py.numerics.rounding import round_decimals, signif
from islr_py.numerics.tree_nodes import Split
from islr_py.numerics.tree_pruning import training_costs
from islr_py.numerics.tree_splits import LEFT, RIGHT
from islr_py.results.layout import escaped
from islr_py.results.numbers import format_number, format_numbers, zap_small
from islr_py.results.printing import label_text, unnamed_vector_text, vector_text
from islr_py.results.summary import Printed, with_notes

if TYPE_CHECKING:
    from islr_py.models.tree.fit import TreeFit

_DIGITS = 4
_MOST_LINES = 70
_MOST_LEVELS_NAMED = 8


class Misclass(NamedTuple):
    """The weighted numbers of training errors and of rows."""

    errors: float
    n: float


@dataclass(frozen=True, eq=False, repr=False)
class TreeSummary(Printed):
    """R's summary of a tree. ``used`` lists the variables split on, in order of first use."""

    type: str
    call: str
    used: tuple[str, ...]
    uses_all: bool
    size: int
    dev: float
    df: float
    misclass: Misclass | None
    residuals: pd.Series | None
    notes: tuple[str, ...]
    _dropped: list[str]

    def __str__(self) -> str:
        lines = ["", f"{self.type}:", self.call]
        if not self.uses_all:
            used = unnamed_vector_text(list(self.used)) if self.used else "character(0)"
            lines += ["Variables actually used in tree construction:", used]
        mean = _rounded(self.dev / self.df) if self.df > 0 else "NaN"
        lines += [
            f"Number of terminal nodes:  {self.size} ",
            f"Residual mean deviance:  {mean} = {_rounded(self.dev)} / {_rounded(self.df)} ",
        ]
        if self.misclass is not None:
            errors, n = map(format_number, self.misclass)
            rate = _rounded(self.misclass.errors / self.misclass.n)
            lines.append(f"Misclassification error rate: {rate} = {errors} / {n} ")
        lines += self._dropped
        if self.residuals is not None:
            lines += ["Distribution of residuals:", _distribution_text(self.residuals)]
        return with_notes("\n".join(lines), self.notes)


def summarise(fit: "TreeFit") -> TreeSummary:
    """The summary of a fitted tree."""
    tree, names = fit.structure, feature_names(fit)
    used = tuple(dict.fromkeys(names[node.split.column] for node in tree.nodes if node.split))
    n = float(tree.weights[0])
    errors = float(training_costs(tree, misclass=True)[tree.is_leaf].sum()) if fit.classes else 0
    return TreeSummary(
        fit.title,
        str(fit.call.r()),
        used,
        set(used) == set(fit.design.terms.labels),
        tree.size,
        fit.deviance(),
        n - tree.size,
        Misclass(errors, n) if fit.classes else None,
        None if fit.classes else fit.residuals(),
        fit.notes,
        _dropped=missingness_lines(fit.frame),
    )


def tree_text(fit: "TreeFit") -> str:
    """R's listing: a line for each node, indented by its depth."""
    tree = fit.structure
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
    return "\n".join([*key, *lines]) + "\n"


def shortened(listing: str) -> str:
    """The top of a listing that would fill the screen."""
    lines = listing.splitlines()
    if len(lines) <= _MOST_LINES + 1:
        return listing
    more = f"... and {len(lines) - _MOST_LINES:,} more nodes, which print() shows."
    return "\n".join([*lines[:_MOST_LINES], more])


def feature_names(fit: "TreeFit") -> list[str]:
    """The columns as R's tree names them, with a dot before a matrix variable's column."""
    return [
        f.label if f.label == f.variable else f"{f.variable}.{f.label.removeprefix(f.variable)}"
        for f in fit.features
    ]


def conditions(fit: "TreeFit") -> list[str]:
    """What takes a row from each node's parent to the node, as R writes it."""
    tree, names = fit.structure, feature_names(fit)
    texts = ["root"]
    for node, parent in zip(tree.nodes[1:], tree.parents[1:], strict=True):
        split, side = tree.nodes[parent].split, node.number % 2
        assert split is not None
        if split.sides is None:
            texts.append(f"{names[split.column]} {'<>'[side]} {_threshold_text(split.threshold)}")
        elif _is_logical(fit.features[split.column]):
            texts.append(f"{names[split.column]} {'<>'[side]} 0.5")
        else:
            texts.append(f"{names[split.column]}: {','.join(_levels(fit, split, side))}")
    return texts


def question(fit: "TreeFit", split: Split, most_levels: int = _MOST_LEVELS_NAMED) -> str:
    """For a reader, the condition that sends a row to the first branch."""
    return _condition(fit, {LEFT: split}, most_levels)


def leaf_rules(fit: "TreeFit", most_levels: int | None = None) -> list[str]:
    """The conditions that lead to each leaf, with those on one variable merged."""
    tree = fit.structure
    # For each node and column, the latest split taken to each side, which implies the earlier.
    paths: list[dict[int, dict[int, Split]]] = [{}]
    for node, parent in zip(tree.nodes[1:], tree.parents[1:], strict=True):
        split = tree.nodes[parent].split
        assert split is not None
        earlier = paths[parent].get(split.column, {}) if split.sides is None else {}
        paths.append({**paths[parent], split.column: {**earlier, node.number % 2: split}})
    return [
        " and ".join(_condition(fit, taken, most_levels) for taken in paths[leaf].values())
        or "all rows"
        for leaf in np.flatnonzero(tree.is_leaf)
    ]


def is_date(fit: "TreeFit", column: int) -> bool:
    """Whether a column holds days since 1970."""
    vector = fit.frame.variables[fit.features[column].variable]
    return isinstance(vector, Numeric) and vector.kind == "date"


def zone_of(fit: "TreeFit", column: int) -> tzinfo | None:
    """The time zone of a column of times, if it has one."""
    vector = fit.frame.variables[fit.features[column].variable]
    return vector.zone if isinstance(vector, Numeric) else None


def _is_logical(feature: Feature) -> bool:
    return feature.levels == ("FALSE", "TRUE") and "factor(" not in feature.label


def _condition(fit: "TreeFit", taken: dict[int, Split], most_levels: int | None) -> str:
    side, split = next(iter(taken.items()))
    name = fit.features[split.column].label
    if split.sides is not None:
        levels = _levels(fit, split, side)
        named = levels[:most_levels]
        more = f" and {len(levels) - len(named):,} more" if len(named) < len(levels) else ""
        return f"{name}: {', '.join(named)}{more}"
    as_date = partial(_date_text, zone_of(fit, split.column))
    written = as_date if is_date(fit, split.column) else _threshold_text
    cuts = {side: written(split.threshold) for side, split in taken.items()}
    if len(cuts) == 2:
        return f"{cuts[RIGHT]} ≤ {name} < {cuts[LEFT]}"
    return f"{name} {'<≥'[side]} {cuts[side]}"


def _levels(fit: "TreeFit", split: Split, side: int) -> list[str]:
    levels = fit.features[split.column].levels or ()
    return [levels[code] for code in np.flatnonzero(split.sides == side)]


def _threshold_text(threshold: float) -> str:
    """C's ``%g``, with more than six digits only if the threshold has them."""
    texts = (f"{threshold:.{digits}g}" for digits in range(6, 18))
    return next(text for text in texts if float(text) == threshold)


def _date_text(zone: tzinfo | None, days: float) -> str:
    return label_text(pd.Timestamp(round(days * 86_400), unit="s", tz=zone).tz_localize(None))


def _rounded(value: float) -> str:
    return format_number(float(signif(value, _DIGITS)))


def _distribution_text(residuals: pd.Series) -> str:
    figures = np.insert(np.quantile(residuals, [0, 0.25, 0.5, 0.75, 1]), 3, residuals.mean())
    names = ["Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max."]
    return vector_text(pd.Series(zap_small(signif(figures, _DIGITS)), names), _DIGITS)
