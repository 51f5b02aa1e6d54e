"""From a frame's random terms to arrays that can be fitted, and from the optimum to estimates."""

from dataclasses import dataclass

import numpy as np

from islr_py.arrays import Floats
from islr_py.data.vectors import Factor, Numeric
from islr_py.errors import DataError, FormulaError, count
from islr_py.formula.frame import ModelFrame
from islr_py.formula.syntax import Symbol
from islr_py.inference.random_terms import RandomTerm, VarianceComponent, random_terms
from islr_py.numerics.block_elimination import ByLevel, Eliminated
from islr_py.numerics.least_squares import least_squares
from islr_py.numerics.memory import check_memory
from islr_py.numerics.mixed_likelihood import RandomPart, TermColumns, scaled
from islr_py.numerics.mixed_optimum import singular_values

# Past this many values, numbers that are not whole are measurements and not doses.
_MOST_DOSES = 20


@dataclass(frozen=True, eq=False)
class RandomStructure:
    """The terms in the formula's order, with their groups and their arrays."""

    frame: ModelFrame
    terms: list[RandomTerm]
    groups: list[Factor]
    random: RandomPart

    @classmethod
    def of(cls, frame: ModelFrame, plain: str, has_residual: bool) -> "RandomStructure":
        """``plain`` is the model without random terms. Without a residual, a row may be a group."""
        if not (terms := random_terms(frame.design.terms)):
            raise FormulaError(
                f"The formula has no random term, such as (1 | g). Add one, or use {plain}().",
                frame.design.terms.formula.source,
            )
        groups, columns = [term.groups(frame) for term in terms], []
        for term, factor in zip(terms, groups, strict=True):
            effects = term.matrix(frame)
            _refuse_bad_groups(frame, term, factor, effects.shape[1], has_residual)
            _refuse_dependent_effects(frame, term, effects)
            columns.append(TermColumns(term.group, factor.codes, effects.T))
        random = RandomPart(columns, frame.weights_or_ones)
        if rest := random.z.rest:
            cause = f"Beside the largest factor's, {rest.width:,} random effects are crossed."
            check_memory(cause, rest.cells_needed)
        return cls(frame, terms, groups, random)

    def components(
        self, t: Floats, system: Eliminated, modes: ByLevel, sigma: float
    ) -> tuple[VarianceComponent, ...]:
        """The estimates in the effects' own units, from the first set of ``modes``."""
        effects, covariances = scaled(system, modes), system.level_covariances()
        sizes = [len(factor.levels) for factor in self.groups]
        order = list(range(len(sizes)))
        if sizes != sorted(sizes, reverse=True):
            order = sorted(order, key=sizes.__getitem__)[::-1]
        found: list[VarianceComponent] = []
        for k in order:
            term, place = self.terms[k], self.random.places[k]
            basis, at = place.basis, place.effects
            upper = np.linalg.qr(sigma * (basis @ t[place.entries]).T).R
            variances = np.einsum("ab,bcm,ac->ma", basis, covariances[place.factor][at, at], basis)
            earlier = sum(part.group == term.group for part in found)
            found.append(
                VarianceComponent(
                    k,
                    term.group,
                    f"{term.group}.{earlier}" if earlier else term.group,
                    self.frame.design.of_effects(term.effects).columns,
                    self.groups[k].labels,
                    upper.T * np.where(upper.diagonal() < 0, -1, 1),
                    int(np.count_nonzero(singular_values(self.random, t)[k])),
                    (basis @ effects[place.factor][0, at]).T,
                    sigma * np.sqrt(np.maximum(variances, 0)),
                )
            )
        return tuple(found)


def _refuse_bad_groups(
    frame: ModelFrame, term: RandomTerm, groups: Factor, width: int, has_residual: bool
) -> None:
    for label in term.by:
        node, levels = frame.design.terms.group_variables[label], frame.groups[label].levels
        source = frame.sources.get(node.name) if isinstance(node, Symbol) else None
        is_many = len(levels) > min(_MOST_DOSES, len(frame) / 2)
        if is_many and isinstance(source, Numeric) and np.nansum(source.values % 1):
            raise DataError(
                f"{label} is continuous, with {len(levels):,} different values, so it cannot name "
                f"the groups of {term.text}. A predictor goes left of the bar, as in "
                f"({label} | g). If its values do name groups, write factor({label})."
            )
    if len(term.by) > 1 and len(set(groups.labels)) < len(groups.labels):
        raise DataError(
            f"Two groups of {term.group} would have one name, because their own labels contain "
            "a colon. Replace it in those columns."
        )
    n, used = frame.n_weighted, np.count_nonzero(np.bincount(groups.codes, frame.weights))
    if used < 2:
        raise DataError(
            f"{term.group} has only one level in the rows used, so there is no variance between "
            f"its groups to estimate. Remove {term.text}."
        )
    if has_residual and used == n:
        raise DataError(
            f"{term.group} has one row for each level, so the variance between its groups cannot "
            f"be told from that within them. Remove {term.text}, or group by something that "
            "several rows share."
        )
    if width * used + has_residual > n:
        raise DataError(
            f"{term.text} has {width * used:,} random effects ({width} for each of {used:,} "
            f"groups) but there are only {count(n, 'row')}, so their variances cannot be "
            f"estimated. Let fewer effects vary, as in (1 | {term.group})."
        )


def _refuse_dependent_effects(frame: ModelFrame, term: RandomTerm, effects: Floats) -> None:
    if not term.effects.terms:
        return
    solution = least_squares(
        effects, np.zeros(len(frame)), frame.weights, intercept=term.effects.intercept
    )
    if len(lost := [*solution.aliased, *solution.kept[solution.independence < 1e-7]]):
        name = frame.design.of_effects(term.effects).columns[lost[0]]
        raise DataError(
            f"In {term.text}, {name} is constant or a combination of the other effects, so it "
            "cannot have a variance of its own. Remove it."
        )
