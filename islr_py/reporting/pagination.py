"""Pages that are not left a third blank, of which the first holds the verdicts and the advice.

CSS keeps a figure whole, and so sends one that does not fit to the next page. Where that leaves a
large gap, the pages are set again with a change that should fill it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from math import inf
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

# Shares of a page's height. The gap includes the bottom margin.
_LARGEST_GAP, _SPARE = 0.325, 0.03
_TOP_MARGIN, _BOTTOM_MARGIN = 20 / 297, 18 / 297
# Scales of charts and of type.
_SMALLEST, _TIGHT_CHARTS, _TIGHT_TYPE, _TIGHTEST_TYPE = 0.72, 0.85, 0.95, 0.9
_MOST_LAYOUTS = 6
_MEASURED = frozenset({"p", "li", "tr", "pre", "figcaption", "figure", "dl"})


class _Box(NamedTuple):
    """An element on a page. ``top`` and ``bottom`` are shares of the page's height."""

    element: Element
    top: float
    bottom: float


@dataclass
class _Changes:
    """By id: rows of charts to scale, and figures to divide or to put after the next table."""

    type_scale: float = 1
    scales: dict[str, float] = field(default_factory=dict)
    divided: set[str] = field(default_factory=set)
    put_off: set[str] = field(default_factory=set)
    _before_tables: set[str] = field(default_factory=set)

    @property
    def is_tight(self) -> bool:
        return self.type_scale < 1

    def applied(self, root: Element) -> dict[str, Element]:
        """Change a parsed page, and return the elements to measure, each under an id."""
        root.set("style", f"--type: {self.type_scale}")
        measured = {}
        for number, element in enumerate(root.iter()):
            if element.tag in _MEASURED or _is_charts(element):
                name = element.attrib.setdefault("id", f"box-{number}")
                measured[name] = element
                if _is_charts(element):
                    element.set("style", f"--scale: {self._scale(name):.3f}")
                if name in self.divided:
                    element.set("class", "tall")
        for section in list(root.iter("section")):
            for at, (figure, table) in enumerate(pairwise(list(section))):
                if any(map(_is_charts, figure)) and table.get("class", "").startswith("table"):
                    self._before_tables.add(figure.attrib["id"])
                    if figure.attrib["id"] in self.put_off:
                        section[at : at + 2] = table, figure
        return measured

    def fill(self, page: list[_Box], following: list[_Box]) -> bool:
        """Make room on the page for what starts the next. False if there is no need or no way."""
        if _gap(page) < _LARGEST_GAP or not following:
            return False
        figures = [box for box in following if box.element.tag == "figure"]
        first = figures[0] if figures else following[0]
        # The code at the end of a report takes the last block over the page with it.
        is_last = len(figures) < 2 and following[-1].element.get("class") == "colophon"
        end = following[-1].bottom if is_last else first.bottom
        excess = (end - _TOP_MARGIN + _SPARE) - (_gap(page) - _BOTTOM_MARGIN)
        if excess < 0:
            return False  # A style sheet has asked for the new page.
        moved = [box for box in following if box.top < end]
        rows = [box for box in [*page, *moved] if _is_charts(box.element)]
        factor = 1 - excess / sum(box.bottom - box.top for box in rows) if rows else 0
        scales = {(k := box.element.attrib["id"]): factor * self._scale(k) for box in rows}
        name = first.element.attrib["id"]
        if min(scales.values(), default=0) >= _SMALLEST:
            self.scales |= scales
        elif sum(map(_is_charts, first.element)) > 1 and name not in self.divided:
            self.divided.add(name)
        elif name in self._before_tables - self.put_off:
            self.put_off.add(name)
        elif not self.is_tight:
            # Nothing near the gap can give way, so start again with everything a little smaller.
            self.type_scale, self.scales, self.divided, self.put_off = _TIGHT_TYPE, {}, set(), set()
        else:
            return False
        return True

    def _scale(self, name: str) -> float:
        return self.scales.get(name, _TIGHT_CHARTS if self.is_tight else 1.0)


def laid_out(parse: Callable[[], Any]) -> Any:
    """The first Document with the fewest faults, from a function that gives WeasyPrint's HTML."""
    changes, images = _Changes(), dict[str, Any]()
    best, fewest = None, inf
    for _ in range(_MOST_LAYOUTS):
        html = parse()
        elements = changes.applied(html.etree_element)
        summary = [
            part
            for path in (".//ul[@class='verdicts']/li", ".//div[@class='advice']//pre")
            for part in html.etree_element.iterfind(path)
        ]
        document = html.render(cache=images)
        pages = [_boxes(page, elements) for page in document.pages]
        spills = any(box.element in summary for page in pages[1:] for box in page)
        if (n_faults := spills + sum(_gap(page) >= _LARGEST_GAP for page in pages[:-1])) < fewest:
            best, fewest = document, n_faults
        if spills and changes.type_scale > _TIGHTEST_TYPE:
            changes = _Changes(_TIGHTEST_TYPE if changes.is_tight else _TIGHT_TYPE)
        elif not any(map(changes.fill, pages, pages[1:])):
            break
    return best


def _boxes(page: Any, elements: dict[str, Element]) -> list[_Box]:
    return [
        _Box(elements[name], top / page.height, bottom / page.height)
        for name, (_, top, _, bottom) in page.anchors.items()
        if name in elements
    ]


def _gap(page: list[_Box]) -> float:
    return 1 - max((box.bottom for box in page), default=1)


def _is_charts(element: Element) -> bool:
    return element.get("class") == "charts"
