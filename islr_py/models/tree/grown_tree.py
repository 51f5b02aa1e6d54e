"""A tree's nodes and predictions: all that pruning it and putting it in words need."""

from functools import cached_property
from typing import Any, Self

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.core.fit import Classifier
from islr_py.data.vectors import Numeric
from islr_py.formula.frame import ModelFrame
from islr_py.models.shared.split_variables import Feature, feature_matrix
from islr_py.numerics.tree_growing import Control, Sample
from islr_py.numerics.tree_nodes import Tree


class GrownTree(Classifier):
    """The nodes, the columns that they split, and the settings by which they were grown."""

    control: Control
    _structure: Tree
    _features: tuple[Feature, ...]

    is_step_function = True

    @property
    def title(self) -> str:
        """The kind of tree."""
        return "Regression tree" if self.classes is None else "Classification tree"

    @property
    def size(self) -> int:
        """The number of leaves."""
        return self._structure.size

    def deviance(self) -> float:
        """The sum over the leaves of Σ w (y − ȳ)², or of −2 Σₖ nₖ log(nₖ / n)."""
        return float(self._structure.deviances[self._structure.is_leaf].sum())

    def predict_mean(self, frame: ModelFrame) -> Floats:
        """The mean of each row's leaf."""
        return self._structure.means[:, 0].take(self._reached(frame))

    def predict_probabilities(self, frame: ModelFrame) -> Floats:
        """The classes' shares in each row's leaf."""
        return self._structure.means[self._reached(frame)]

    def predict_codes(self, frame: ModelFrame, threshold: float | None = None) -> Ints:
        """The commonest class in each row's leaf, the first if tied, unless given a threshold."""
        if threshold is not None:
            return super().predict_codes(frame, threshold)
        return self._structure.winners[self._reached(frame)]

    def _sample_of(self, frame: ModelFrame) -> Sample:
        """Rows with their response, as arrays."""
        return as_sample(frame, self._features, self.observed(frame), len(self.classes or ()))

    def _reached(self, frame: ModelFrame) -> Ints:
        return self._structure.reached(feature_matrix(frame))

    @cached_property
    def _dates(self) -> dict[str, Numeric]:
        """An empty vector for each variable that holds dates."""
        vectors = {f.variable: self.frame.variables[f.variable] for f in self._features}
        return {
            name: vector.take(np.arange(0))
            for name, vector in vectors.items()
            if isinstance(vector, Numeric) and vector.kind == "date"
        }

    @cached_property
    def _residual_spread(self) -> Floats | None:
        """A regression's quartiles of residuals, with their mean after the median."""
        if self.classes is not None or self.training is None:
            return None
        residuals = self.residuals()
        return np.insert(np.quantile(residuals, [0, 0.25, 0.5, 0.75, 1]), 3, residuals.mean())

    def _with_structure(self, structure: Tree, **fields: Any) -> Self:
        """A copy with other nodes. It needs no rows, and does not warn again."""
        changed = self._changed(_structure=structure, **fields)
        for stale in ("_residual_spread", "_cuts"):
            vars(changed).pop(stale, None)
        return changed

    @property
    def _depth(self) -> int:
        return max(node.depth for node in self._structure.nodes)


def as_sample(
    frame: ModelFrame, features: tuple[Feature, ...], y: Floats, n_classes: int
) -> Sample:
    """A frame's rows as arrays, with the response ``y``."""
    n_levels = np.array([len(feature.levels or ()) for feature in features])
    return Sample(
        feature_matrix(frame), n_levels, y.astype(float), n_classes, frame.weights_or_ones
    )
