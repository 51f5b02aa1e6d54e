"""Which random effects a prediction includes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from islr_py.errors import DataError, count, listing, warn
from islr_py.formula.frame import ModelFrame
from islr_py.formula.parser import parse_formula
from islr_py.formula.terms import expand
from islr_py.inference.mixed_model import MixedModel
from islr_py.inference.random_terms import RandomTerm, VarianceComponent, random_terms

ReForm = str | float | None


def chosen_components(fit: MixedModel, re_form: ReForm) -> Sequence[VarianceComponent]:
    """All for None, none for NA or "~0", and otherwise those that the formula names."""
    if re_form is None:
        return fit.components
    if pd.isna(re_form) is True or re_form == "NA":
        return []
    if not isinstance(re_form, str):
        raise DataError('re_form= is None for all the random effects, "NA" for none, or a formula.')

    def key(term: RandomTerm) -> tuple[object, ...]:
        return frozenset(term.by), term.effects.intercept, frozenset(term.effects.labels)

    terms = expand(parse_formula(re_form if "~" in re_form else f"~{re_form}"), (), ["random"])
    known = {key(fit.term_of(part)): part for part in fit.components}
    wanted = random_terms(terms)
    if unknown := [*terms.labels, *(term.text for term in wanted if key(term) not in known)]:
        own = " + ".join(fit.term_of(part).text for part in fit.components)
        raise DataError(f"re_form= has {unknown[0]}, but the fit's random terms are {own}.")
    return [known[key(term)] for term in wanted]


def require_groups(
    fit: MixedModel, frame: ModelFrame, components: Sequence[VarianceComponent]
) -> None:
    """Refuse new rows that lack a term's columns, and tell of any in groups that are new."""
    for part in {part.group: part for part in components}.values():
        terms = [fit.term_of(other) for other in components if other.group == part.group]
        needed = [label for term in terms for label in (*term.by, *term.effects.variables)]
        if absent := [label for label in needed if label not in {*frame.groups, *frame.effects}]:
            raise DataError(
                f"The new data has no {absent[0]}, which the random effects need. For the "
                'population\'s prediction, without them, use re_form="NA".'
            )
        groups = terms[0].groups(frame)
        if (is_new := part.positions(groups) < 0).any():
            names = [(*groups.labels, "NA")[code] for code in np.unique(groups.codes[is_new])]
            warn(
                f"The fit has not seen the {part.group} of {count(int(is_new.sum()), 'row')} "
                f"({listing(names, 3)}), so there it gives {part.group} no effect, which is the "
                "population's value."
            )
