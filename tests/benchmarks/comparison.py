"""Our measurement against a peer's, as the cells of a row in a Markdown table."""

from dataclasses import dataclass

import numpy as np

from tests.benchmarks.cases import Case, Side
from tests.benchmarks.running import Measurement

HEADERS = [
    "Work",
    "Peer",
    "Our time",
    "Peer's",
    "Speed",
    "Target",
    "Our MB",
    "Peer's",
    "Memory",
    "Answers",
]
# Below this, the figure shows how the allocator behaves and not what the method needs.
_FEWEST_MEGABYTES = 5


@dataclass(frozen=True)
class Comparison:
    case: Case
    peer: Side
    ours: Measurement
    theirs: Measurement

    @property
    def failure(self):
        return self.ours.failure or self.theirs.failure

    @property
    def speed(self):
        return self.theirs.seconds / self.ours.seconds

    @property
    def difference(self):
        """The largest relative difference among the numbers that the peer gives."""
        if self.failure or self.peer.table or not self.theirs.answer:
            return None
        ours, theirs = np.array([self.ours.answer, self.theirs.answer], dtype=float)
        return np.abs(ours / theirs - 1)[~np.isnan(theirs)].max()

    @property
    def agrees(self):
        return self.difference is None or self.difference <= self.peer.tolerance

    def cells(self):
        names = [self.case.title, self.peer.name]
        if self.failure:
            cause = f"**not run: {'islr_py: ' if self.ours.failure else ''}{self.failure}**"
            return [*names, *[""] * (len(HEADERS) - 3), cause]
        times = [_time(self.ours.seconds), _time(self.theirs.seconds), _ratio(self.speed)]
        return [*names, *times, self._target(), *self._memory(), self._answers()]

    def _target(self):
        if self.peer.speed is None:
            return ""
        if self.speed >= self.peer.speed:
            return f"{self.peer.speed:.2g}, met"
        if self.ours.seconds < self.peer.quick_enough:
            return f"under {self.peer.quick_enough:g} s, met"
        return f"{self.peer.speed:.2g}, **missed**"

    def _memory(self):
        ours, theirs, most = self.ours.megabytes, self.theirs.megabytes, self.case.most_megabytes
        cells = [f"{x:,.0f}" if x >= _FEWEST_MEGABYTES else "" for x in (ours, theirs)]
        ratio = _ratio(ours / theirs) if all(cells) else ""
        if most is not None and ours > most:
            cells[0] += f", **over {most:,.0f}**"
        return [*cells, ratio]

    def _answers(self):
        if self.difference is None:
            return ""
        text = f"{self.difference:.1%}" if self.difference >= 1e-3 else f"{self.difference:.0e}"
        text = text if self.difference else "equal"
        return text if self.agrees else f"**differ by {text}**"


def _time(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def _ratio(value):
    return f"{value:.2g}" if value < 1 else f"{value:.1f}"
