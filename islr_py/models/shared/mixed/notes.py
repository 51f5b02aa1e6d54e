"""What can spoil a mixed fit: a variance of zero, one that cannot be told, and non-convergence."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np

from islr_py.errors import listing
from islr_py.formula.design import INTERCEPT, FactorCoding
from islr_py.formula.terms import Terms
from islr_py.inference.aliasing import dependence_notes
from islr_py.inference.random_terms import (
    RandomTerm,
    VarianceComponent,
    random_terms,
)
from islr_py.models.shared.mixed.structure import RandomStructure
from islr_py.numerics.group_codes import are_same_groups
from islr_py.numerics.least_squares import LeastSquares, least_squares

_WITHIN_SPAN = 1e-12


def mixed_notes(
    structure: RandomStructure,
    solution: LeastSquares,
    components: Sequence[VarianceComponent],
    converged: bool,
    plain: str,
) -> list[str]:
    """All the notes that lmer and glmer share. ``plain`` is the model without random terms."""
    notes = [*dependence_notes(solution, structure.frame.design.columns)]
    notes += _confounding_notes(structure) + _slope_notes(structure)
    if singular := [part for part in components if part.is_singular]:
        notes.append(_singular_note(structure, singular, plain))
    if not converged:
        notes.append(
            "The fit did not converge, so its estimates and tests are unreliable. Simplify the "
            "random terms, and check that the response varies within the groups."
        )
    return notes


def formula_with(terms: Terms, changes: dict[int, list[str]]) -> str:
    """The formula, with these terms in place of those at some positions in ``random_terms``."""
    random = [changes.get(k, [term.text]) for k, term in enumerate(random_terms(terms))]
    texts = dict.fromkeys(text for part in random for text in part)
    return " + ".join([replace(terms, groupings=()).text, *texts])


def simpler_formula(
    structure: RandomStructure, singular: Sequence[VarianceComponent]
) -> tuple[str, bool]:
    """The formula without what has vanished, and whether it has lost every random term."""
    changes = {
        part.position: _simpler(structure, structure.terms[part.position]) if part.rank else []
        for part in singular
    }
    is_plain = len(changes) == len(structure.terms) and not any(changes.values())
    return formula_with(structure.frame.design.terms, changes), is_plain


def _singular_note(
    structure: RandomStructure, singular: Sequence[VarianceComponent], plain: str
) -> str:
    causes = []
    for part in singular:
        effects = listing(part.columns)
        if part.rank == 0:
            causes.append(f"the variance of {effects} between the groups of {part.group} is 0")
        elif len(part.columns) == 2:
            sign = "-1" if part.correlation[1, 0] < 0 else "1"
            causes.append(f"the effects {effects} of {part.group} have a correlation of {sign}")
        else:
            causes.append(f"a combination of the effects {effects} of {part.group} has variance 0")
    formula, is_plain = simpler_formula(structure, singular)
    # An intercept that is uncorrelated with a slope depends on where that predictor is 0.
    groups = [term.group for term in structure.terms]
    is_apart = any(p.columns == (INTERCEPT,) and groups.count(p.group) > 1 for p in singular)
    centring = " If 0 is far from a slope's predictor, centre that predictor first." * is_apart
    return (
        f"Singular fit: {'; '.join(causes)}. The data are too few to show that variation, or it is "
        f'not there. A simpler model is "{formula}"{f", fitted by {plain}()" * is_plain}.'
        + centring
    )


def _simpler(structure: RandomStructure, term: RandomTerm) -> list[str]:
    """Give up the correlations before any effect, since a lost slope makes tests too bold."""
    design, effects = structure.frame.design.of_effects(term.effects), term.effects
    if design.width == effects.intercept + len(effects.terms) and not any(
        isinstance(design.codings[label], FactorCoding) for label in effects.variables
    ):
        return [f"{term.text.rpartition(f'| {term.group}')[0]}|| {term.group})"]
    intercept = term.keeping([], True).text
    if len(effects.terms) > 1:
        return [term.keeping(list(effects.terms[:-1]), effects.intercept).text]
    cells = RandomTerm((*term.by, *effects.terms[0]), effects).keeping([], True)
    are_factors = all(isinstance(design.codings[k], FactorCoding) for k in effects.variables)
    return [intercept, *[cells.text] * are_factors]


def _slope_notes(structure: RandomStructure) -> list[str]:
    """Tell of a slope for a predictor that describes whole groups, such as (sex | subject)."""
    frame, notes = structure.frame, []
    for term, groups in zip(structure.terms, structure.groups, strict=True):
        z, row_of = term.matrix(frame), np.empty(len(groups.levels), np.intp)
        row_of[groups.codes] = np.arange(len(frame))
        is_constant = np.array([np.array_equal(v, v[row_of][groups.codes]) for v in z.T])
        for label, columns in frame.design.of_effects(term.effects).term_columns.items():
            if z.shape[1] > 1 and is_constant[columns].all():
                notes.append(
                    f"{label} never varies within a group of {term.group}, so no group has a slope "
                    f"for it. In {term.text} it only lets the variance between groups change with "
                    f"{label}, and its correlations may be arbitrary. Unless that is the aim, keep "
                    f"{label} among the fixed terms alone."
                )
    return notes[:1]


def _confounding_notes(structure: RandomStructure) -> list[str]:
    """A term is confounded if other columns can match an arbitrary draw of its effects."""
    frame, notes = structure.frame, []
    pairs = list(zip(structure.terms, structure.groups, strict=True))

    def lies_within(x: np.ndarray, y: np.ndarray) -> bool:
        return least_squares(x, y, frame.weights).rss < _WITHIN_SPAN * float(
            frame.weights_or_ones @ y**2
        )

    for term, groups in pairs:
        is_few = len(groups.levels) <= frame.design.width
        if is_few and lies_within(frame.matrix, term.matrix(frame)[:, 0] * np.cos(groups.codes**2)):
            notes.append(
                f"The fixed terms already give each group of {term.group} its own effect, so the "
                f"variance in {term.text} cannot be estimated, and tests of those terms mean "
                f"nothing. Make {term.group} fixed or random, but not both."
            )
    for (term, groups), (other, alike) in permutations(pairs, 2):
        if are_same_groups(groups.codes, alike.codes) and all(
            lies_within(other.matrix(frame), z) for z in term.matrix(frame).T
        ):
            note = (
                f"{term.text} repeats an effect that {other.text} gives to the same groups, so "
                f"the variance cannot be divided between them. Remove {term.text}."
            )
            return [*notes, note]
    return notes
