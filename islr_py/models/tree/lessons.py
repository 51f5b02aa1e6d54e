"""The lesson on a row's leaf."""

from islr_py.assess.teaching.arithmetic import (
    Lessons,
    Number,
    lesson,
    line,
)
from islr_py.data.vectors import level_label
from islr_py.models.tree.fit import TreeFit
from islr_py.results.document import Name, Prose


def leaf_lesson(fit: TreeFit, row: int, name: str) -> Lessons:
    frame, where = fit.frame, fit.where.to_numpy()
    node = fit.structure.nodes[where[row]]
    weights, y = frame.weights_or_ones * (where == where[row]), fit.observed(frame)
    rule = fit.rules()["rule"].get(node.number, "")
    w = "" if frame.weights is None else "w "
    subject = Prose("the average of ", Name(fit.design.response))
    if fit.classes is not None:
        y, winner = y == node.winner, level_label(fit.classes[node.winner])
        subject = Prose("the share with ", Name(f"{fit.design.response} = {winner}"))
    value = node.means[node.winner if fit.classes else 0]
    return lesson(
        "leaf",
        f"Leaf of {name}",
        f"ŷ = Σ {w}y / {'Σ w' if w else 'n'}, over the training rows in the leaf",
        [line("ŷ", Number(weights @ y) / weights.sum(), value)],
        "Every row that follows the same branches",
        Prose(" (", Name(rule), ")") if rule else "",
        " gets the same prediction: ",
        subject,
        " among the training rows there.",
    )
