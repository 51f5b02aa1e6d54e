"""Figures that pyplot shows, once each, and does not hoard."""

import matplotlib
from matplotlib import pyplot
from matplotlib.figure import Figure

_MOST_OPEN = 16


class ShownOnce(Figure):
    """A figure that a notebook does not show again at the end of the cell that returned it."""

    def __repr__(self) -> str:
        return '<Figure: see it with matplotlib.pyplot.show(), or .savefig("plot.png")>'

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> None:
        # Returning nothing leaves the picture to IPython's own formatter for figures.
        if _is_inline():
            pyplot.close(self)


def new_figure() -> Figure:
    """A figure for ``pyplot.show()``. Our oldest close to make room, and can still be saved."""
    numbers = pyplot.get_fignums()
    if len(numbers) >= _MOST_OPEN and _is_inline():
        # In a notebook this shows the waiting figures before it closes them.
        pyplot.show()
    elif len(numbers) >= _MOST_OPEN:
        ours = [figure for figure in map(pyplot.figure, numbers) if isinstance(figure, ShownOnce)]
        for figure in ours[: len(numbers) - _MOST_OPEN + 1]:
            pyplot.close(figure)
    return pyplot.figure(FigureClass=ShownOnce)


def _is_inline() -> bool:
    return matplotlib.get_backend().endswith("inline")
