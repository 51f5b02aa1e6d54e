"""The random terms of a formula, as lme4 expands and names them, and their estimates."""

from dataclasses import dataclass, replace

import numpy as np

from islr_py.arrays import Floats, Ints, ratio
from islr_py.data.vectors import Factor
from islr_py.formula.frame import ModelFrame
from islr_py.formula.groups import crossed
from islr_py.formula.terms import Term, Terms


@dataclass(frozen=True, eq=False)
class RandomTerm:
    """``effects`` that vary together between the groups which the variables ``by`` make."""

    by: Term
    effects: Terms

    @property
    def group(self) -> str:
        """The grouping factor's name, such as "b:a"."""
        return ":".join(self.by)

    @property
    def text(self) -> str:
        """As a formula writes it, such as "(0 + x | g)"."""
        left = ["0"] * (not self.effects.intercept) + list(self.effects.labels)
        return f"({' + '.join(left) or '1'} | {self.group})"

    def keeping(self, terms: list[Term], intercept: bool) -> "RandomTerm":
        """The same groups, with only some of the effects."""
        return RandomTerm(self.by, replace(self.effects.keeping(terms), intercept=intercept))

    def groups(self, frame: ModelFrame) -> Factor:
        """Each row's group."""
        return crossed([frame.groups[label] for label in self.by])

    def matrix(self, frame: ModelFrame) -> Floats:
        """A column for each effect."""
        return frame.design.of_effects(self.effects).matrix(frame.effects, len(frame))


def random_terms(terms: Terms) -> list[RandomTerm]:
    """(x || g) is (1 | g) + (0 + x | g), and (1 | a/b) is (1 | b:a) + (1 | a)."""
    found = []
    for grouping in terms.groupings:
        if (effects := grouping.effects) is None:
            continue
        sets = grouping.by.terms
        for by in [term[::-1] for term in sets[::-1]] if len(sets) > 1 else sets:
            whole = RandomTerm(by, effects)
            apart = [whole.keeping([], True)] * effects.intercept
            apart += [whole.keeping([term], False) for term in effects.terms]
            found += [whole] if grouping.is_correlated else apart
    return list({term.text: term for term in found}.values())


@dataclass(frozen=True, eq=False)
class VarianceComponent:
    """The estimates for the term at this ``position`` in ``random_terms``.

    ``root`` is a lower triangle L, with LL' the covariance of the effects in ``columns``. Each of
    the ``levels`` has a row of conditional ``modes``, and of their conditional ``sds``. ``name``
    tells apart the terms of one ``group``, as in "Subject.1".
    """

    position: int
    group: str
    name: str
    columns: tuple[str, ...]
    levels: tuple[str, ...]
    root: Floats
    rank: int
    modes: Floats
    sds: Floats

    @property
    def covariance(self) -> Floats:
        """The covariance of one group's effects."""
        return self.root @ self.root.T

    @property
    def sd(self) -> Floats:
        """Each effect's SD between the groups."""
        return np.asarray(np.linalg.norm(self.root, axis=1))

    @property
    def correlation(self) -> Floats:
        """NaN for an effect that does not vary."""
        return np.clip(ratio(self.covariance, np.outer(self.sd, self.sd)), -1, 1)

    @property
    def is_singular(self) -> bool:
        """Whether some effect, or combination of effects, has no variance."""
        return self.rank < len(self.columns)

    def positions(self, groups: Factor) -> Ints:
        """Each row's position in ``levels``; -1 where its group is new or missing."""
        known = {label: k for k, label in enumerate(self.levels)}
        return np.array([*(known.get(label, -1) for label in groups.labels), -1])[groups.codes]
