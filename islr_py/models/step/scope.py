"""The range of models that a stepwise search may visit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from islr_py.errors import DataError, listing
from islr_py.formula.terms import Term, Terms
from islr_py.inference.nesting import addable_terms, droppable_terms, scope_terms

StepScope = str | Mapping[str, str] | Sequence[str] | None


@dataclass(frozen=True)
class Bounds:
    """Every model has the ``lower`` terms, and none but the ``upper`` ones can be added."""

    lower: tuple[Term, ...]
    upper: tuple[Term, ...]

    @classmethod
    def of(cls, terms: Terms, scope: StepScope) -> "Bounds":
        """Read ``scope=``: the upper formula, or a dict with "lower" and "upper"."""
        if scope is None:
            return cls((), terms.terms)
        given = dict(scope) if isinstance(scope, Mapping) else {"upper": scope}
        if not given.keys() <= {"lower", "upper"} or not all(map(_is_scope, given.values())):
            raise DataError(
                'scope= must be a formula such as "~ a + b", or {"lower": "~ a", "upper": "~ .^2"}.'
            )
        ends = {end: scope_terms(terms, formula).terms for end, formula in given.items()}
        if absent := _outside(ends.get("lower", ()), terms.terms):
            raise DataError(f"The lower scope has {listing(absent)}, which the model lacks.")
        if extra := _outside(terms.terms, ends.get("upper", terms.terms)):
            raise DataError(
                f"The model has {listing(extra)}, which the upper scope lacks. Start the scope "
                'with "~ . +" to keep the model\'s own terms.'
            )
        return cls(ends.get("lower", ()), ends.get("upper", ()))

    @property
    def variables(self) -> list[str]:
        """The labels of the variables in ``upper``."""
        return sorted({label for term in self.upper for label in term})

    def droppable(self, terms: Terms) -> list[str]:
        """The model's terms that are not in ``lower`` and that no other term contains."""
        return _outside(droppable_terms(terms), self.lower)

    def addable(self, terms: Terms) -> list[str]:
        """The absent terms of ``upper`` whose own margins are all present."""
        return [":".join(term) for term in addable_terms(terms.terms, self.upper)]


def _is_scope(value: object) -> bool:
    is_list = isinstance(value, list | tuple) and all(isinstance(term, str) for term in value)
    return isinstance(value, str) or (is_list and bool(value))


def _outside(terms: Sequence[Term], others: Sequence[Term]) -> list[str]:
    known = set(map(frozenset, others))
    return [":".join(term) for term in terms if frozenset(term) not in known]
