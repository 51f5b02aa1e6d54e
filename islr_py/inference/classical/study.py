"""A test's call and its data, once they have been read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.errors import DataError, count
from islr_py.results.code import PythonCall


@dataclass(frozen=True, eq=False)
class Study:
    """A test's call, and its data without missing values.

    ``name`` is R's line "data:". ``labels`` name the ``samples``, which are the levels of
    ``group`` if there is one. A table has ``counts`` instead. ``terms`` are a formula's variables.
    ``given`` has a copy of each argument that the call shows only by its name.
    """

    call: PythonCall
    given: Mapping[str, Any] = field(default_factory=dict)
    name: str = ""
    terms: Sequence[str] = ()
    samples: Sequence[Floats] = ()
    labels: Sequence[str] = ()
    response: str = ""
    group: str = ""
    counts: pd.DataFrame = field(default_factory=pd.DataFrame)
    is_paired: bool = False
    n_missing: int = 0
    notes: tuple[str, ...] = ()
    alternative: str = "two.sided"
    level: float = 0.95

    @property
    def values(self) -> Floats:
        """The one sample, or the differences within pairs."""
        return self.samples[0] - self.samples[1] if self.is_paired else self.samples[0]

    @property
    def independent(self) -> Sequence[Floats]:
        """The samples, with pairs reduced to their differences."""
        return [self.values] if self.is_paired else self.samples

    def require(self, least: int) -> None:
        """Refuse a sample with fewer values than this."""
        for label, sample in zip(self.labels, self.samples, strict=True):
            if len(sample) < least:
                noun = "complete pair" if self.is_paired else "value"
                raise DataError(
                    f"{self.call.function}() needs at least {count(least, noun)}, but "
                    f"{self._called(label)} has {len(sample)}"
                    f"{', once missing values are left out' * bool(self.n_missing)}."
                )

    def require_variation(self, *, in_each: bool = False) -> None:
        """Refuse samples that are all constant, or ``in_each``, any that is."""
        flat = [k for k, sample in enumerate(self.samples) if is_constant(sample)]
        if flat and (in_each or len(flat) == len(self.samples)):
            which = self._called(self.labels[flat[0]])
            which = which if in_each or len(flat) == 1 else "each sample"
            raise self.constant(f"{which} is constant")

    def constant(self, cause: str) -> DataError:
        """The error for data that do not vary."""
        return DataError(f"{self.call.function}() needs values that vary, but {cause}.")

    def _called(self, label: str) -> str:
        return f"the group {label!r}" if self.group else label


def is_constant(values: Floats, size: float = 0.0) -> bool:
    """Whether the values differ only by rounding, in themselves or in numbers of this size."""
    return bool(np.ptp(values) <= 4e-15 * max(size, np.abs(values).max()))
