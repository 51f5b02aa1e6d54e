"""The rows that a model was fitted to. Prediction does not need them; refitting and checks do."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypedDict

from islr_py.core.call import Call
from islr_py.core.response import Response, response_of
from islr_py.data.frames import Data
from islr_py.data.vectors import Level
from islr_py.errors import count
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Contrasts, Env, Inputs, PerRow
from islr_py.formula.training import training_frame


class FitFields(TypedDict):
    """What every Fit is given, before its own fields."""

    call: Call
    training: "Training"
    response: Response
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Training:
    """The table and row arguments as they were given, and the formula evaluated on them."""

    inputs: Inputs
    frame: ModelFrame

    @classmethod
    def of(
        cls,
        formula: str,
        data: Data,
        subset: PerRow = None,
        weights: PerRow = None,
        env: Env = None,
        *,
        offset: PerRow = None,
        contrasts: Contrasts = None,
        **reading: Any,
    ) -> "Training":
        """Check, copy and evaluate the user's arguments. ``reading`` goes to ``training_frame``."""
        inputs = Inputs.of(formula, data, subset, weights, env, offset=offset, contrasts=contrasts)
        return cls(inputs, training_frame(inputs, **reading))

    def fields(
        self,
        function: Callable[..., Any],
        options: Mapping[str, Any] | None = None,
        response: Response | tuple[Level, ...] | None = None,
        notes: Iterable[str] = (),
    ) -> FitFields:
        """The fields of every Fit, for one that ``function`` made with these further ``options``.

        ``response`` is a Response, or a classifier's classes; by default the model predicts
        numbers. ``notes`` follow those on the rows.
        """
        if response is None or isinstance(response, tuple):
            response = response_of(self.frame, response)
        call, notes = Call.of(function, self.inputs, **options or {}), (*self.frame.notes, *notes)
        return FitFields(call=call, training=self, response=response, notes=notes)

    def using(self, *texts: str) -> "Training":
        """The same rows, keeping the columns and ``env=`` entries that these formulas name."""
        return Training(self.inputs.using(*texts), self.frame)

    def facts(self) -> dict[str, str]:
        """What a report says of the rows used and dropped."""
        frame = self.frame
        counts = len(self.inputs.data), len(frame), frame.n_weighted, frame.n_missing
        return row_facts(self.inputs, *counts)


def row_facts(
    inputs: Inputs, n_rows: int, n_complete: int, n_weighted: int, n_missing: int
) -> dict[str, str]:
    """The same from counts: of all rows, of those chosen and complete, and of those with weight."""
    dropped = {
        "with missing values": n_missing,
        "with zero weight": n_complete - n_weighted,
        "outside the subset": max(n_rows - n_complete - n_missing, 0),
    }
    reasons = [f"{count(n, 'row')} {why}" for why, n in dropped.items() if n]
    facts = {"Rows used": f"{n_weighted:,}", "Rows dropped": "; ".join(reasons) or "none"}
    for name in ("subset", "weights", "offset"):
        if (value := getattr(inputs, name)) is not None:
            facts[name.title()] = value if isinstance(value, str) else "given for each row"
    return facts
