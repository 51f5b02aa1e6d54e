"""Classification and regression trees, as R's package tree grows them."""

from islr_py.arguments import known_keywords, number, one_of
from islr_py.core.call import Call
from islr_py.core.response_checks import refuse_unused
from islr_py.core.training import Training
from islr_py.data.frames import Data
from islr_py.errors import DataError
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Env, Inputs, PerRow
from islr_py.formula.training import training_frame
from islr_py.models.shared.split_variables import Feature, features_of, target_of
from islr_py.models.tree.fit import TreeFit
from islr_py.models.tree.grown_tree import as_sample
from islr_py.numerics.tree_growing import MAX_DEPTH, Control, grow
from islr_py.numerics.tree_nodes import Tree
from islr_py.numerics.tree_splits import MOST_SEARCHED_LEVELS

_MINCUT, _MINSIZE = 5.0, 10.0
_MANY_LEVELS = 32
_MOST_CLASS_CELLS = 100_000_000


@known_keywords
def tree(
    formula: str,
    data: Data,
    *,
    subset: PerRow = None,
    weights: PerRow = None,
    env: Env = None,
    split: str = "deviance",
    mincut: float | None = None,
    minsize: float | None = None,
    mindev: float = 0.01,
) -> TreeFit:
    """Grow a classification or regression tree by recursive binary splitting.

    Each split is the one that most lowers the deviance: Σ w (y − ȳ)² for a numeric response, and
    −2 Σₖ nₖ log(nₖ / n) for classes. A factor is split into any two groups of its levels.

    Parameters
    ----------
    formula, data, subset, env
        As for ``lm``, but without interactions or offsets.
    weights
        How many rows each row counts as, in the criterion and in ``mincut`` and ``minsize``.
    split
        ``"deviance"``, or ``"gini"`` to lower n Σₖ pₖ (1 − pₖ) instead.
    mincut
        The fewest rows in a child: 5, or half of ``minsize`` if that is less.
    minsize
        The fewest rows in a node that is split: 10, or twice ``mincut`` if that is more.
    mindev
        A split must lower the criterion by more than this share of its value at the root.

    Examples
    --------
    >>> from islr_py import load_data
    >>> fit = tree("Sales ~ Price + ShelveLoc", load_data("Carseats"))
    >>> fit.prune_tree(best=2).rules()["rule"].tolist()
    ['ShelveLoc: Bad, Medium', 'ShelveLoc: Good']
    """
    control = _control(split, mincut, minsize, mindev)
    inputs = Inputs.of(formula, data, subset, weights, env)
    frame = training_frame(inputs)
    refuse_unused(frame, "tree")
    features, target = features_of(frame, "tree"), target_of(frame, "tree")
    n_classes, response = target.n_classes, frame.design.response
    if control.gini and not n_classes:
        raise DataError(f'split="gini" is for classes, but {response} is a number.')
    if n_classes * len(frame) > _MOST_CLASS_CELLS:
        raise DataError(
            f"{response} has {n_classes:,} classes in {len(frame):,} rows, and the limit on their "
            f"product is {_MOST_CLASS_CELLS:,}. Merge the rare classes."
        )
    structure = grow(as_sample(frame, features, target.values, n_classes), control)
    cautions = [*_level_notes(features, n_classes), *_growth_notes(structure, control, frame)]
    return TreeFit(
        call=Call.of(tree, inputs, split=split, mincut=mincut, minsize=minsize, mindev=mindev),
        training=Training(inputs, frame),
        response=target.response,
        notes=(*frame.notes, *target.notes, *cautions),
        _structure=structure,
        _features=features,
        control=control,
    )


def _control(split: str, mincut: float | None, minsize: float | None, mindev: float) -> Control:
    gini = one_of("split", split, ["deviance", "gini"]) == "gini"
    cut = None if mincut is None else number("mincut", mincut, 0)
    size = max(_MINSIZE, 2 * (cut or 0)) if minsize is None else number("minsize", minsize, 0)
    if cut is None:
        cut = min(_MINCUT, size // 2)
    elif cut > size / 2:
        raise DataError(
            f"mincut={cut:g} must be at most half of minsize={size:g}, since a node holds both "
            "its children. Give only one of the two."
        )
    return Control(max(cut, 1), max(size, 2), number("mindev", mindev, 0), gini)


def _level_notes(features: tuple[Feature, ...], n_classes: int) -> list[str]:
    notes = []
    for feature in features:
        n_levels = len(feature.levels or ())
        if n_levels > _MANY_LEVELS:
            notes.append(
                f"{feature.label} has {n_levels:,} levels, which can be divided in so many ways "
                "that a split on it may fit by chance. Merge rare levels, or leave it out if it "
                "identifies rows."
            )
        if n_levels > MOST_SEARCHED_LEVELS and n_classes > 2:
            notes.append(
                f"With more than {MOST_SEARCHED_LEVELS} levels in a node and more than two "
                f"classes, {feature.label} is divided by a local search, which may miss the best "
                "split."
            )
    return notes


def _growth_notes(structure: Tree, control: Control, frame: ModelFrame) -> list[str]:
    if any(node.depth == MAX_DEPTH for node in structure.nodes):
        return [f"Growth stopped at the limit of {MAX_DEPTH} levels. Raise mincut= or mindev=."]
    if structure.weights[0] < control.minsize <= frame.n_weighted:
        return [
            f"The weights add up to {structure.weights[0]:.4g}, which is below minsize="
            f"{control.minsize:g}, so nothing was split. Scale them to have a mean of 1."
        ]
    return []
