"""Pages that are not left a third blank.

CSS keeps a figure whole, and so sends one that does not fit to the next page. Where that leaves a
large gap, the pages are set again with the charts a little smaller, or with the figure divided.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

# Shares of a page's height. The gap includes the bottom margin.
_LARGEST_GAP, _SPARE = 0.32, 0.03
_TOP_MARGIN, _BOTTOM_MARGIN = 20 / 297, 18 / 297
# A figure of several rows is divided before its charts are made smaller than the first of these.
_SMALL, _SMALLEST = 0.78, 0.6
_MOST_LAYOUTS = 6
_MEASURED = frozenset({"p", "li", "tr", "pre", "figcaption", "figure", "dl"})


class _Box(NamedTuple):
    """An element on a page. ``top`` and ``bottom`` are shares of the page's height."""

    element: Element
    top: float
    bottom: float


@dataclass
class _Adjustments:
    """By id: the rows of charts whose scale is not the ``usual``, and the figures to divide."""

    scales: dict[str, float] = field(default_factory=dict)
    divided: set[str] = field(default_factory=set)
    usual: float = 1.0

    def applied(self, root: Element) -> dict[str, Element]:
        """Change a parsed page, and return the elements to measure, each under an id."""
        measured = {}
        for number, element in enumerate(root.iter()):
            if element.tag in _MEASURED or _is_charts(element):
                name = element.attrib.setdefault("id", f"box-{number}")
                measured[name] = element
                if _is_charts(element):
                    element.set("style", f"--scale: {self.scales.get(name, self.usual):.3f}")
                if name in self.divided:
                    element.set("class", "tall")
        return measured

    def fill(self, page: list[_Box], following: list[_Box]) -> bool:
        """Make room on the page for what starts the next. False if there is no way to."""
        gap = 1 - max((box.bottom for box in page), default=1)
        figures = [box for box in following if box.element.tag == "figure"]
        if gap < _LARGEST_GAP or not figures:
            return False
        figure = figures[0]
        # The code at the end of a report takes the last figure or table over the page with it.
        is_last = len(figures) == 1 and following[-1].element.get("class") == "colophon"
        end = following[-1].bottom if is_last else figure.bottom
        excess = (end - _TOP_MARGIN + _SPARE) - (gap - _BOTTOM_MARGIN)
        moved = [box for box in following if box.top < end]
        rows = [box for box in [*page, *moved] if _is_charts(box.element)]
        # With room to spare, it was a style sheet that asked for a new page.
        if excess < 0 or not rows:
            return False
        factor = 1 - excess / sum(box.bottom - box.top for box in rows)
        scales = {
            (k := box.element.attrib["id"]): factor * self.scales.get(k, self.usual) for box in rows
        }
        least, name = min(scales.values()), figure.element.attrib["id"]
        if least < _SMALL and sum(map(_is_charts, figure.element)) > 1 and name not in self.divided:
            self.divided.add(name)
            return True
        if least >= _SMALLEST:
            self.scales |= scales
            return True
        if self.usual < 1:
            return False
        # Nothing near the gap can give way, so start again with all the charts smaller.
        self.scales, self.divided, self.usual = {}, set(), _SMALL
        return True


def laid_out(parse: Callable[[], Any]) -> Any:
    """WeasyPrint's Document, from a function that gives its HTML afresh."""
    adjustments, images = _Adjustments(), dict[str, Any]()
    for _ in range(_MOST_LAYOUTS):
        html = parse()
        elements = adjustments.applied(html.etree_element)
        document = html.render(cache=images)
        pages = [_boxes(page, elements) for page in document.pages]
        if not any(map(adjustments.fill, pages, pages[1:])):
            break
    return document


def _boxes(page: Any, elements: dict[str, Element]) -> list[_Box]:
    return [
        _Box(elements[name], top / page.height, bottom / page.height)
        for name, (_, top, _, bottom) in page.anchors.items()
        if name in elements
    ]


def _is_charts(element: Element) -> bool:
    return element.get("class") == "charts"
