"""``unseen=`` for every ``predict`` and ``augment``, and their notes on what is new in the data."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from islr_py.arguments import one_of
from islr_py.core.lazy_predictions import lazy_prediction
from islr_py.data.collation import collated
from islr_py.data.partitioned import is_partitioned
from islr_py.errors import count, listing, warn
from islr_py.formula.unseen_values import Novelty, Outside, is_watching, watching
from islr_py.formula.values import elements

_MOST_COLUMNS_NAMED = 10
_MOST_LEVELS_KEPT = 1_000
_UNSEEN = inspect.Parameter(
    "unseen", inspect.Parameter.KEYWORD_ONLY, default="error", annotation=str
)


def excuses_unseen(unseen: str) -> bool:
    """Whether ``unseen=`` lets a new level pass."""
    return one_of("unseen", unseen, ["error", "nan"]) == "nan"


@dataclass
class NoveltyTally:
    """What was new in a table, added up over its pieces."""

    outside: dict[str, Outside] = field(default_factory=dict)
    unseen: dict[str, tuple[set[str], int]] = field(default_factory=dict)
    n_unseen: int = 0

    def add(self, novelty: Novelty) -> None:
        """Count one more piece."""
        for name, found in novelty.outside.items():
            earlier = self.outside.get(name)
            n_rows = found.n_rows + (earlier.n_rows if earlier else 0)
            self.outside[name] = replace(found, n_rows=n_rows)
        for name, error in novelty.unseen.items():
            levels, n_rows = self.unseen.get(name, (set(), 0))
            if len(levels) <= _MOST_LEVELS_KEPT:
                levels.update(error.unseen)
            self.unseen[name] = levels, n_rows + int(error.rows.sum())
        self.n_unseen += int(np.any([e.rows for e in novelty.unseen.values()], axis=0).sum())

    def unseen_notes(self) -> list[str]:
        """A note of the new levels, if there were any."""
        parts = [
            f"{name} has {_some(levels)} in {count(n_rows, 'row')}"
            for name, (levels, n_rows) in self.unseen.items()
        ]
        start = f"The result is NaN for {count(self.n_unseen, 'row')} with a level that the model"
        return [f"{start} was not fitted on: {'; '.join(parts)}."] if parts else []

    def outside_notes(self) -> list[str]:
        """A note of the values outside their training ranges, if there were any."""
        found = sorted(self.outside.items(), key=lambda item: (-item[1].n_rows, item[0]))
        parts = [
            (name, f"({_span(rows)}) in {count(rows.n_rows, 'row')}")
            for name, rows in found[:_MOST_COLUMNS_NAMED]
        ]
        if not parts:
            return []
        (name, where), *others = parts
        also = "".join(f"; so is {other} {place}" for other, place in others)
        if n_more := len(found) - len(parts):
            also += f"; and the same goes for {count(n_more, 'more column')}"
        return [
            f"{name} is outside its training range {where} of the new data{also}. Results there "
            "are extrapolations, which the training data cannot check."
        ]


def _span(rows: Outside) -> str:
    ends = elements(rows.ends)
    return " to ".join(f"{end:.6g}" if isinstance(end, float) else str(end) for end in ends)


def _some(levels: set[str]) -> str:
    if len(levels) > _MOST_LEVELS_KEPT:
        return f"over {_MOST_LEVELS_KEPT:,} new levels, such as {min(levels)!r},"
    return listing(collated(levels))


def on_new_rows(method: Callable[..., Any]) -> Callable[..., Any]:
    """The method with ``unseen=``, and a warning of rows well outside the training ranges.

    Of several such calls, one within another, the outermost decides and warns.
    """

    @functools.wraps(method)
    def watched(self: Any, *arguments: Any, unseen: str = "error", **keywords: Any) -> Any:
        newdata = arguments[0] if arguments else keywords.get("newdata")
        if self._predicts_lazily and len(arguments) < 2 and is_partitioned(newdata):
            keywords.pop("newdata", None)
            return lazy_prediction(self, method.__name__, newdata, keywords | {"unseen": unseen})
        if is_watching():
            return method(self, *arguments, **keywords)
        with watching(excuses_unseen(unseen)) as novelty:
            result = method(self, *arguments, **keywords)
        tally, outside = NoveltyTally(), novelty.outside
        if any(rows.is_far or name in self._smoothed_columns() for name, rows in outside.items()):
            tally.add(novelty)
        elif novelty.unseen:
            tally.add(replace(novelty, outside={}))
        for note in (*tally.unseen_notes(), *tally.outside_notes()):
            warn(note)
        return result

    signature = inspect.signature(method)
    parameters = sorted([*signature.parameters.values(), _UNSEEN], key=lambda part: part.kind)
    vars(watched)["__signature__"] = signature.replace(parameters=parameters)
    watched.__doc__ = f"""{inspect.cleandoc(method.__doc__ or "")}

A level that the training rows lacked is an error. With ``unseen="nan"``, its row gets NaN."""
    return watched
