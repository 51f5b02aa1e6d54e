"""The lesson on a row's leaf."""

from islr_py.assess.teaching.arithmetic import Lessons, Number, lesson, line
from islr_py.models.tree.fit import TreeFit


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
