"""The groups that resampling keeps whole, and the strata whose shares it keeps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, cast

import numpy as np
import pandas as pd

from islr_py.arguments import whole_number
from islr_py.arrays import Ints
from islr_py.assess.resampling.folds import fold_labels
from islr_py.core.copies import case_numbers
from islr_py.core.fit import Fit
from islr_py.data.frames import Data
from islr_py.data.vectors import Factor
from islr_py.errors import DataError, IslrError, count, listing
from islr_py.formula.frame import ModelFrame
from islr_py.formula.groups import as_groups, crossed, naming_groups
from islr_py.formula.inputs import Inputs, PerRow
from islr_py.formula.parser import parse_formula
from islr_py.formula.rows import per_row
from islr_py.formula.terms import Term, expand
from islr_py.formula.values import from_python
from islr_py.numerics.strata import GroupColumns

# False asks for plain rows, where None asks for the groups in the model's formula.
GroupChoice = PerRow | Literal[False]

_MOST_REPEATS = 1_000
# Strata with fewer rows than this on average would seldom have two rows in one fold.
_MATCHED_SET = 8


@dataclass(frozen=True, eq=False)
class RowGroups:
    """A code from 0 for each row of ``index``. ``text`` is how it was named, unless by an array."""

    text: str | None
    codes: Ints
    index: pd.Index
    unnamed: str = "the labels given"

    @classmethod
    def of(
        cls, given: Any, argument: str, inputs: Inputs, frame: ModelFrame | None = None
    ) -> "RowGroups":
        """From a column's name, a formula or an array: for a frame's rows, or all the data's."""
        text, name = given if isinstance(given, str) else None, f"{argument}="
        if text is not None:
            factor = _named(text, argument, inputs)
            factor = factor if frame is None else factor.take(frame.positions)
        else:
            advice = 'must be a column\'s name, a formula such as "~ g", or a label for each row.'
            if np.ndim(given) != 1:
                raise DataError(f"{name} {advice}")
            if frame is None:
                labels = inputs.aligned(given, name)
            else:
                labels = fold_labels(inputs, frame, argument, given, advice)
            factor = as_groups(from_python(labels, name))
        if n_missing := int(factor.missing().sum()):
            raise DataError(f"{name} has no label for {count(n_missing, 'row')} in use.")
        return cls(text, _ranks(factor.codes), inputs.data.index if frame is None else frame.index)

    def __len__(self) -> int:
        return int(self.codes.max()) + 1

    @property
    def name(self) -> str:
        """What a sentence calls it."""
        return self.unnamed if self.text is None else self.text.lstrip("~ ")

    def take(self, rows: Ints) -> "RowGroups":
        """Some of the rows, with no code left unused."""
        return replace(self, codes=_ranks(self.codes[rows]), index=self.index[rows])

    def holds(self, codes: Ints) -> bool:
        """Whether each of the groups that these codes make lies within one of its own."""
        return GroupColumns(_ranks(codes)).lies_within(GroupColumns(self.codes))

    def on(self, fit: Fit, argument: str) -> "RowGroups":
        """The same for another fit's rows: by its name, or else by the rows' labels."""
        if self.text is not None:
            return RowGroups.of(self.text, argument, fit.inputs, fit.frame)
        if fit.frame.index.equals(self.index):
            return self
        if not (self.index.is_unique and fit.frame.index.isin(self.index).all()):
            raise DataError(f"{argument}= was an array for other rows. Give it a column's name.")
        return self.take(self.index.get_indexer(fit.frame.index))


def _ranks(codes: Ints) -> Ints:
    return np.unique(codes, return_inverse=True)[1]


def _named(text: str, argument: str, inputs: Inputs) -> Factor:
    if text in inputs.data.columns or "~" not in text:
        return as_groups(from_python(inputs.column(text, f"{argument}="), text))
    terms = expand(parse_formula(text))
    if not terms.terms or (len(terms.terms) > 1 and argument != "strata"):
        raise DataError(
            f'{argument}= takes one set of groups, such as "~ a", or "~ a:b" for combinations.'
        )
    texts = (naming_groups(node).text for node in terms.variables.values())
    return crossed([as_groups(per_row(each, f"{argument}=", inputs)[0]) for each in texts])


def grouping_terms(frame: ModelFrame) -> dict[Term, Ints]:
    """The groups of each random, Error() or cluster() term, and strata that are matched sets."""
    found = {}
    for part in frame.design.terms.groupings:
        for term in part.by.terms:
            groups = crossed([frame.groups[name] for name in term])
            if part.kind != "strata" or len(frame) < _MATCHED_SET * len(groups.levels):
                found[term] = groups.codes
    return found


def nested_variables(frame: ModelFrame, groups: RowGroups) -> set[str]:
    """The variables to relabel so that these groups, and all within them, are new to the model."""
    terms = grouping_terms(frame)
    inside = [term for term, codes in terms.items() if groups.holds(codes)]
    outside = {name for term in terms if term not in inside for name in term}
    names = {name for name, factor in frame.groups.items() if groups.holds(factor.codes)}
    for term in inside:
        # In a:b, neither need lie within the groups, but relabelling either will do.
        names |= set() if names & set(term) else set(term) - outside
    return names


def outermost_groups(fits: Sequence[Fit]) -> list[RowGroups]:
    """The groups in these fits' formulas that lie within no others, the fewest first.

    Those that are also a fixed factor do not count: without one, its rows could not be predicted.
    """
    found: list[RowGroups] = []
    for fit in fits:
        frame = fit.frame
        fixed = [v.codes for v in frame.variables.values() if isinstance(v, Factor)]
        for term, codes in grouping_terms(frame).items():
            groups = RowGroups(f"~ {':'.join(term)}", _ranks(codes), frame.index)
            if 1 < len(groups) < len(frame) and not any(map(groups.holds, fixed)):
                found.append(groups)
        if (subjects := fit.response.subjects(frame)) is not None and subjects.any():
            found += [] if found else [RowGroups(None, subjects, frame.index, "subject")]
    found.sort(key=len)
    return [g for k, g in enumerate(found) if not any(outer.holds(g.codes) for outer in found[:k])]


def tuned_groups(fit: Fit) -> RowGroups | None:
    """A model that was tuned on whole groups must be judged on them."""
    return getattr(fit.procedure, "sampling", Sampling()).groups


@dataclass(frozen=True, eq=False)
class Sampling:
    """How to draw folds or replicates. ``crossing`` names the model's groups that are not kept."""

    groups: RowGroups | None = None
    strata: RowGroups | None = None
    repeats: int = 1
    crossing: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        fits: Sequence[Fit],
        groups: GroupChoice = None,
        strata: PerRow = None,
        repeats: int = 1,
        argument: str = "groups",
    ) -> "Sampling":
        """What these arguments ask, for fits of the same rows.

        Of crossed groups the fewest are kept whole: they are the least replicated.
        """
        inputs, frame, others = fits[0].inputs, fits[0].frame, list[RowGroups]()
        kept: RowGroups | None = None
        if groups is None:
            tuned = [own.on(fit, argument) for fit in fits if (own := tuned_groups(fit))]
            if found := tuned[:1] or outermost_groups(fits):
                kept, *others = found
        elif groups is not False:
            kept = RowGroups.of(groups, argument, inputs, frame)
        if cast(object, strata) is True and fits[0].classes is not None:
            strata = f"~ {fits[0].design.response}"
        layers = None if strata is None else RowGroups.of(strata, "strata", inputs, frame)
        if kept:
            first = np.unique(cases := case_numbers(frame), return_index=True)[1]
            kept = replace(kept, codes=_ranks(kept.codes[first[cases]]))
        repeats = whole_number("repeats", repeats, 1, _MOST_REPEATS)
        sampling = cls(kept, layers, repeats, tuple(other.name for other in others))
        return sampling.checked(fits[0].sample_size, argument)

    def checked(self, n: int, argument: str) -> "Sampling":
        """Itself, if n cases leave anything to chance."""
        if self.groups and len(self.groups) < 2:
            raise DataError(f"{argument}= puts every row in one group. It needs at least two.")
        n, unit = (len(self.groups), "group") if self.groups else (n, "row")
        if self.strata and 2 * len(self.strata) > n:
            raise DataError(
                f"strata= has {len(self.strata):,} values for {count(n, unit)}, which leaves too "
                'few in each. For a measurement, make bands: strata="~ cut(x, 4)".'
            )
        return self

    def strata_of(self, rows: Ints, units: Ints) -> Ints | None:
        """The stratum of each unit of these rows: its rarest, which most needs to be shared out."""
        if not self.strata:
            return None
        codes = self.strata.codes[rows]
        rarity = np.argsort(np.argsort(np.bincount(codes), kind="stable"))
        return np.asarray(pd.Series(rarity[codes]).groupby(units).min())

    def take(self, rows: Ints) -> "Sampling":
        """For some of the rows."""
        groups, strata = (part.take(rows) if part else None for part in (self.groups, self.strata))
        return replace(self, groups=groups, strata=strata)

    def on(self, fit: Fit) -> "Sampling":
        """For another fit's rows."""
        groups, strata = (p.on(fit, name) if p else None for name, p in self._parts.items())
        return replace(self, groups=groups, strata=strata)

    @property
    def uses(self) -> list[str]:
        """The columns and formulas that it names."""
        return [part.text for part in self._parts.values() if part and part.text]

    @property
    def is_plain(self) -> bool:
        """Whether it takes single rows, once, wholly at random."""
        return not (self.groups or self.strata or self.repeats > 1)

    @property
    def manner(self) -> str:
        """What follows the name of a method, such as " (grouped by subject)"."""
        verbs = {"groups": "grouped", "strata": "stratified"}
        words = [f"{verbs[name]} by {part.name}" for name, part in self._parts.items() if part]
        words += [f"repeated {self.repeats:,} times"] * (self.repeats > 1)
        return f" ({', '.join(words)})" if words else ""

    def crossing_notes(self, consequence: str, argument: str = "groups") -> list[str]:
        """Which of several crossed groups were kept whole."""
        if not (self.groups and self.crossing):
            return []
        return [
            f"The groups of {self.groups.name} are kept whole, because they are the fewest. They "
            f"cross those of {listing(self.crossing)}, {consequence}. To keep those whole instead, "
            f'use {argument}="~ {self.crossing[0]}".'
        ]

    def shared_group_notes(self, fit: Fit, newdata: Data, frame: ModelFrame) -> tuple[str, ...]:
        """A note if some test rows are from the groups that the fit learnt from."""
        if not (self.groups and (text := self.groups.text) and fit.training):
            return ()
        try:
            seen = _named(text, "groups", fit.inputs).take(fit.frame.positions)
            new = _named(text, "groups", Inputs.of("~ 1", newdata)).take(frame.positions)
        except IslrError:
            return ()  # New rows need not say which group they are from.
        known = pd.Series(seen.to_pandas()).dropna().unique().tolist()
        if not (n := int(pd.Series(new.to_pandas()).isin(known).sum())):
            return ()
        return (
            f"The model was tuned on whole groups of {self.groups.name}, but {n:,} of the "
            f"{count(len(frame), 'test row')} {'is' if n == 1 else 'are'} from groups that it was "
            "fitted to. That flatters it for a new group. Use validation_split() with groups=.",
        )

    @property
    def _parts(self) -> dict[str, RowGroups | None]:
        return {"groups": self.groups, "strata": self.strata}
