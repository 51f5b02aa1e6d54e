"""Tick marks and their labels, chosen to fit the room that an axis has. Lengths are in points."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import dates, ticker
from matplotlib.axis import Axis as Ruler

from islr_py.arrays import Floats
from islr_py.plots import style
from islr_py.plots.style import SMALL_SIZE, height_of, literal, shortened, width_of, wrapped
from islr_py.results.charts import Axis
from islr_py.results.readable import fixed

_GAP = 5.0
_LONGEST_UPRIGHT = 80.0
_ROOM_TO_SHORTEN = 60.0
_SHORT_LABEL = 4
_TIGHT_SIZE = 7.0


class _Numerals(ticker.Formatter):
    """Numbers in full, with as many decimals as tell them apart, and no offset in a corner."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return _compact(x, 6)

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        steps = np.diff(values)
        if not len(steps) or not steps[0] or not np.allclose(steps, steps[0], 1e-3, 0):
            return [_compact(value, 6) for value in values]
        step, largest = abs(steps[0]), np.abs(values).max()
        decimals = -int(np.floor(np.log10(step) + 1e-6))
        decimals += abs(round(step, decimals) - step) > step / 100
        rounded = [round(float(value), decimals) + 0.0 for value in values]
        if largest < 1e-4 or (largest >= 1e7 and step >= 1e5):
            return [_scientific(value, 12) for value in rounded]
        return [fixed(value, max(decimals, 0), largest) for value in rounded]


class _RoundNumbers(ticker.MaxNLocator):
    """Only those in view: making ticks takes a third of the time of drawing a chart."""

    def tick_values(self, vmin: float, vmax: float) -> list[float]:
        low, high = sorted((vmin, vmax))
        spare = 1e-9 * (high - low)
        return [v for v in super().tick_values(vmin, vmax) if low - spare <= v <= high + spare]


def mark_vertical(ruler: Ruler, axis: Axis, length: float, widest: float) -> float:
    """Put ticks on a y axis, and return the width of their labels."""
    if axis.ticks is None:
        labels = _mark_scale(ruler, axis, int(np.clip(length / 19, 2, 8)))
    else:
        values, at, labels = _in_view(ruler, axis.ticks, length)
        lines = 2 if _closest(at) > 2.2 * SMALL_SIZE * style.LEADING else 1
        kept = _spaced(at, np.full(len(at), SMALL_SIZE * 1.05))
        labels = [wrapped(labels[i], SMALL_SIZE, widest, lines) for i in kept]
        _set_ticks(ruler, values[kept], labels)
    return max((width_of(label, SMALL_SIZE) for label in labels), default=0.0)


def mark_horizontal(ruler: Ruler, axis: Axis, length: float) -> float:
    """Put ticks on an x axis, and return the height of their labels."""
    if axis.ticks is None:
        for most in range(int(np.clip(length / 27, 2, 9)), 0, -1):
            labels = _mark_scale(ruler, axis, most)
            if sum(width_of(label, SMALL_SIZE) + 2 * _GAP for label in labels) < length:
                break
        return SMALL_SIZE * style.LEADING * (2 if axis.dates else 1)
    values, at, labels = _in_view(ruler, axis.ticks, length)
    if all(len(label) <= _SHORT_LABEL and not label.isalpha() for label in labels):
        kept = _spaced(at, np.array([width_of(label, SMALL_SIZE) + _GAP for label in labels]))
        _set_ticks(ruler, values[kept], [wrapped(labels[i], SMALL_SIZE, length) for i in kept])
        return SMALL_SIZE * style.LEADING
    room = min(_closest(at), length) - _GAP / 2
    longest_word = max((width_of(word, 1) for label in labels for word in label.split()), default=0)
    size = SMALL_SIZE if longest_word * SMALL_SIZE <= room else _TIGHT_SIZE
    if longest_word * size > room and room < _ROOM_TO_SHORTEN:
        return _stand_upright(ruler, values, at, labels)
    labels = [wrapped(label, size, room, 3) for label in labels]
    _set_ticks(ruler, values, labels, size)
    return max(height_of(label, size) for label in labels)


def _stand_upright(ruler: Ruler, values: Floats, at: Floats, labels: list[str]) -> float:
    size = float(np.clip(_closest(at), 6, SMALL_SIZE))
    kept = _spaced(at, np.full(len(at), size * 0.99))
    labels = [shortened(labels[i], size, _LONGEST_UPRIGHT) for i in kept]
    _set_ticks(ruler, values[kept], labels, size, rotation=90)
    return max(width_of(label, size) for label in labels)


def _mark_scale(ruler: Ruler, axis: Axis, most: int) -> list[str]:
    """Choose round numbers or dates, and return the labels of those in view."""
    low, high = sorted(ruler.get_view_interval())
    locator: ticker.Locator = _RoundNumbers(most, steps=[1, 2, 5, 10], integer=axis.integers)
    formatter: ticker.Formatter = _Numerals()
    if axis.dates:
        locator = dates.AutoDateLocator(axis.zone, minticks=2, maxticks=max(most, 5))  # type: ignore[no-untyped-call]
        formatter = dates.ConciseDateFormatter(locator, axis.zone, usetex=False)  # type: ignore[no-untyped-call]
    elif axis.log and high > 8 * low:
        is_narrow = 3 * np.log10(high / low) <= max(most, 4) + 1
        locator = ticker.LogLocator(subs=(1, 2, 5) if is_narrow else (1,), numticks=most + 2)
    ruler.set_major_locator(locator)
    ruler.set_major_formatter(formatter)
    ruler.set_tick_params(labelsize=SMALL_SIZE, labelcolor=style.INK)
    ruler.get_offset_text().set(size=SMALL_SIZE, color=style.INK)
    values = list(locator())
    labels = formatter.format_ticks(values)
    return [label for value, label in zip(values, labels, strict=True) if low <= value <= high]


def _in_view(
    ruler: Ruler, ticks: Mapping[float, str], length: float
) -> tuple[Floats, Floats, list[str]]:
    """The values of the ticks within the limits, their distances along the axis, their text."""
    low, high = sorted(ruler.get_view_interval())
    values = sorted(value for value in ticks if low <= value <= high)
    scaled = ruler.get_transform().transform(np.array([low, high, *values], dtype=float))
    at = (scaled[2:] - scaled[0]) / (scaled[1] - scaled[0]) * length
    return np.array(values, dtype=float), at, [ticks[value] for value in values]


def _closest(at: Floats) -> float:
    return float(np.diff(at).min(initial=np.inf))


def _spaced(at: Floats, extents: Floats) -> list[int]:
    """Which labels to keep so that none touches the one before."""
    kept: list[int] = []
    for i in range(len(at)):
        if not kept or at[i] - at[kept[-1]] >= (extents[i] + extents[kept[-1]]) / 2:
            kept.append(i)
    return kept


def _set_ticks(
    ruler: Ruler, values: Floats, labels: list[str], size: float = SMALL_SIZE, rotation: float = 0
) -> None:
    ruler.set_ticks(values, labels, rotation=rotation, **literal("".join(labels), size))


def _compact(value: float, digits: int) -> str:
    if value and not 1e-4 <= abs(value) < 1e6:
        return _scientific(value, digits)
    return f"{value:{',' if abs(value) >= 1e4 else ''}.{digits}g}".replace("-", "−")


def _scientific(value: float, digits: int) -> str:
    text = np.format_float_scientific(value, digits - 1, trim="-", exp_digits=1) if value else "0"
    return text.replace("+", "").replace(".e", "e").replace("-", "−")
