"""The lesson on how a classification tree judges a split."""

from islr_py.assess.teaching.arithmetic import Lessons, Number, lesson, line
from islr_py.assess.teaching.error_rates import GINI, gini_line
from islr_py.models.tree.fit import TreeFit


def split_lesson(fit: TreeFit) -> Lessons:
    """The Gini index before and after the first split."""
    nodes = [node for node in fit._structure.nodes if node.number <= 3]
    if fit.classes is None or len(nodes) < 3:
        return {}
    places = zip(["before", "left", "right"], nodes, strict=True)
    lines = [gini_line(f"G {place}", node.means) for place, node in places]
    before, *sides = (1 - float(node.means @ node.means) for node in nodes)
    (g, h), (n, m) = sides, (node.weight for node in nodes[1:])
    after = (Number(n) * g + Number(m) * h) / (Number(n) + m)
    lines.append(line("fall", Number(before) - after, before - (n * g + m * h) / (n + m)))
    formula = f"{GINI}\nfall = G before − the two sides' G, averaged by their rows"
    words = {"by_gini": fit.call.options.get("split") == "gini", "response": fit.design.response}
    return lesson("Gini", "gini_split", formula, lines, **words)
