"""Pruning a fitted tree, and choosing its size by cross-validation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from islr_py.arguments import number, one_of, proportion, whole_number
from islr_py.arrays import ArrayLike, Ints
from islr_py.assess.resampling.folds import checked_fold_count, each_fold
from islr_py.core.call import Call
from islr_py.core.copies import case_numbers, with_copies_together
from islr_py.core.overlap import overlap_notes
from islr_py.core.procedure import Continued
from islr_py.data.frames import Data
from islr_py.errors import DataError, count, warn
from islr_py.formula.inputs import Inputs
from islr_py.models.tree.grown_tree import GrownTree
from islr_py.models.tree.sequence import TreeSequence
from islr_py.numerics.random import recorded_seed, stream
from islr_py.numerics.tree_growing import grow
from islr_py.numerics.tree_nodes import Tree
from islr_py.numerics.tree_pruning import Pruning, held_out_costs, training_costs, weakest_links
from islr_py.results.code import Code, PythonCall, PythonScript, RCall, RScript, Statement

EPS = 1e-3

_Fit = TypeVar("_Fit", bound=GrownTree)
_FUNCTIONS = {"deviance": "prune_tree", "misclass": "prune_misclass"}


@dataclass(frozen=True)
class Cut:
    """A request for one subtree: by ``"best"``, its size, or by ``"k"``, the price of a leaf."""

    method: str
    by: str
    value: float

    @classmethod
    def of(cls, fit: GrownTree, method: str, k: object, best: object) -> "Cut":
        """Check the user's arguments."""
        _check_method(fit, method)
        if best is None:
            return cls(method, "k", _price(k))
        if k is not None:
            raise DataError("Give best= or k=, not both.")
        return cls(method, "best", whole_number("best", best))

    def subtree(self, tree: Tree) -> Tree:
        """The subtree asked for; the whole tree if that is too small."""
        pruning = _pruning(tree, self.method)
        if self.by == "k":
            return pruning.subtree(int(pruning.steps_at(np.asarray(self.value))))
        return pruning.subtree(max(int((pruning.sizes >= self.value).sum()) - 1, 0))

    def applied_to(self, fit: _Fit) -> _Fit:
        """The pruned fit. The notes that it inherits do not warn again."""
        _check_method(fit, self.method)
        notes = fit.notes
        if self.by == "best" and self.value > fit.size:
            leaves = count(fit.size, "leaf", "leaves")
            notes += (f"best={self.value} is more than the tree's {leaves}, so none was pruned.",)
            warn(notes[-1])
        search = _PrunedSearch(fit, fit.procedure, self) if fit.procedure else None
        structure = self.subtree(fit._structure)
        return fit._with_structure(
            structure, call=self.after(fit.call), procedure=search, notes=notes
        )

    def after(self, call: Call) -> Call:
        """A call, followed by this cut."""
        return PrunedCall(**{**vars(call), "unpruned": call, "cut": self})

    def in_python(self, tree: PythonCall | Code) -> PythonCall:
        """The code that prunes ``tree``."""
        return PythonCall(_FUNCTIONS[self.method], [tree], {self.by: self.value})

    def in_r(self, tree: RCall) -> RCall:
        """The same in R."""
        function = _FUNCTIONS[self.method].replace("_", ".")
        return RCall(function, [tree], {self.by: self.value})


@dataclass(frozen=True, eq=False)
class PrunedCall(Call):
    """A call followed by a cut, so that whatever makes it again also prunes again."""

    unpruned: Call
    cut: Cut

    def again(self, inputs: Inputs, **changes: Any) -> Any:
        """Grow the tree again, and prune it in the same way."""
        return self.cut.applied_to(self.unpruned.again(inputs, **changes))

    @property
    def python(self) -> PythonCall:
        """As typed in Python."""
        return self.cut.in_python(self.unpruned.python)

    def r(self, *arguments: Any, **keywords: Any) -> RCall:
        """As typed in R."""
        return self.cut.in_r(self.unpruned.r(*arguments, **keywords))


@dataclass(frozen=True, eq=False)
class _PrunedSearch(Continued):
    """The search that chose a tree, followed by a cut."""

    cut: Cut

    @property
    def python(self) -> PythonScript:
        return PythonScript(self.search.python, Statement(self.cut.in_python(Code("fit")), "fit"))

    @property
    def r(self) -> RScript:
        return self.search.r.followed_by(self.cut.in_r)

    def _changed(self, chosen: GrownTree) -> GrownTree:
        return self.cut.applied_to(chosen)


def cuts_of(call: Call) -> list[Cut]:
    """The cuts that followed growing, in order."""
    return [*cuts_of(call.unpruned), call.cut] if isinstance(call, PrunedCall) else []


def method_of(method: str | None, function: Callable[..., Any] | None) -> str:
    """The cost that ``method=`` names, or that R's ``FUN=`` implies."""
    if function is None:
        return "deviance" if method is None else method
    name = one_of("FUN", getattr(function, "__name__", function), _FUNCTIONS.values())
    if name == "prune_tree":
        return method or "deviance"
    return one_of("method", method or "misclass", ["misclass"])


def sequence(
    fit: GrownTree,
    method: str,
    k: ArrayLike | None = None,
    newdata: Data | None = None,
    eps: float = EPS,
) -> TreeSequence:
    """The size and cost of each subtree, on the training rows or on new ones."""
    _check_method(fit, method)
    pruning, misclass = _pruning(fit._structure, method), method == "misclass"
    eps, keywords = proportion("eps", eps), {}
    if newdata is None:
        costs = pruning.totals(training_costs(fit._structure, misclass))
    else:
        frame = fit.frame_for(newdata, with_response=True)
        if not len(frame):
            raise DataError("newdata= has no complete rows.")
        for note in overlap_notes(fit.training, newdata, frame):
            warn(note)
        costs = held_out_costs(pruning, fit._sample_of(frame), misclass, eps)
        keywords = {"newdata": NotImplemented} | ({} if eps == EPS else {"eps": eps})
    prices = pruning.k if k is None else np.array(list(map(_price, np.ravel(k).tolist())))
    if not len(prices):
        raise DataError("k= is empty. Leave it out to get the whole sequence.")
    steps = pruning.steps_at(prices)
    return TreeSequence(
        tree=fit,
        method=method,
        rows="training" if newdata is None else "new",
        _steps=pd.DataFrame({"size": pruning.sizes[steps], "dev": costs[steps], "k": prices}),
        _arguments={**({} if k is None else {"k": prices.tolist()}), **keywords},
    )


def cross_validate(
    fit: GrownTree, method: str, n_folds: int, rand: ArrayLike | None, seed: int | None
) -> TreeSequence:
    """The sequence, with costs summed over held-out folds."""
    _check_method(fit, method)
    pruning, sample = _pruning(fit._structure, method), fit._sample_of(fit.frame)
    folds = _folds(fit, n_folds, rand, seed)
    costs = np.zeros(len(pruning.k))
    for is_held in each_fold(folds):
        tree = grow(sample.take(np.flatnonzero(~is_held)), fit.control)
        for cut in cuts_of(fit.call):
            tree = cut.subtree(tree)
        inner, held_out = _pruning(tree, method), sample.take(np.flatnonzero(is_held))
        scores = held_out_costs(inner, held_out, method == "misclass", EPS)
        costs += scores[inner.steps_at(pruning.k)]
    return TreeSequence(
        tree=fit,
        method=method,
        rows="held-out",
        _steps=pd.DataFrame({"size": pruning.sizes, "dev": costs, "k": pruning.k}),
        _arguments={"K": n_folds} if rand is None else {"rand": NotImplemented},
        seed=None if rand is not None else recorded_seed(seed),
    )


def _folds(fit: GrownTree, n_folds: int, rand: ArrayLike | None, seed: int | None) -> Ints:
    n = len(fit.frame)
    if rand is None:
        cases = case_numbers(fit.frame)
        n_cases = int(cases.max()) + 1
        k = checked_fold_count("K", n_folds, n_cases)
        folds = stream(seed).sample(k, n_cases, replace=True)[cases]
    else:
        if isinstance(rand, pd.Series) and not rand.index.equals(fit.frame.index):
            rand = fit.inputs.aligned(rand, "rand=").take(fit.frame.positions)
        if np.shape(rand) != (n,) or pd.isna(np.asarray(rand)).any():
            raise DataError(f"rand= must give a fold for each of the {n:,} rows used.")
        given = with_copies_together(fit.frame, pd.Series(np.asarray(rand)), "rand")
        folds = pd.factorize(given)[0]
    if len(np.unique(folds[fit.frame.weights_or_ones > 0])) < 2:
        raise DataError("All the rows fall in one fold. Give rand= with at least two folds.")
    return folds


def _check_method(fit: GrownTree, method: str) -> None:
    if one_of("method", method, _FUNCTIONS) == "misclass" and fit.classes is None:
        raise DataError(
            f"Misclassification needs classes, but {fit.design.response} is a number. "
            'Use prune_tree() with method="deviance".'
        )


def _pruning(tree: Tree, method: str) -> Pruning:
    return weakest_links(tree, training_costs(tree, method == "misclass"))


def _price(k: object) -> float:
    """A value of k. The sequence starts at −∞, so an infinity is allowed."""
    return float(k) if isinstance(k, float) and np.isinf(k) else number("k", k)
