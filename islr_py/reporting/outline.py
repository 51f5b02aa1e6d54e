"""A description's sections in their order, with sections, figures and tables numbered."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from islr_py.reporting.images import Image, image_rows, made_small
from islr_py.reporting.tables import Sheet, omissions, sheets_of
from islr_py.results.document import Block, Panels, Prose, Section, Tabular, Verdict

# In inches. Kept whole, a taller figure could leave most of a page empty.
_TALL, _NARROW = 5.6, 4.4


@dataclass(frozen=True)
class NumberedFigure:
    """A figure's charts, drawn and arranged in rows."""

    number: int
    caption: Prose
    rows: Sequence[Sequence[Image]]

    @property
    def height(self) -> float:
        """In inches, without the caption."""
        return sum(max(image.height for image in row) for row in self.rows)

    @property
    def shape(self) -> str:
        """A narrow figure has its caption beside it; a tall one may turn the page between rows."""
        if len(self.rows) > 1:
            return "tall" if self.height > _TALL else "plain"
        return "narrow" if sum(image.width for image in self.rows[0]) < _NARROW else "plain"


@dataclass(frozen=True)
class NumberedTable:
    """``omissions`` says what is left out of a very large table."""

    number: int
    caption: Prose
    sheets: Sequence[Sheet]
    omissions: str


@dataclass(frozen=True)
class NumberedSection:
    """``number`` is as printed: "2.1"."""

    number: str
    id: str
    heading: str
    blocks: Sequence["Block | NumberedFigure | NumberedTable | NumberedSection"]


class Outline:
    """The sections, sorted by part. ``anchors`` maps each section's id to its number."""

    def __init__(self, sections: Sequence[Section]) -> None:
        self._figures, self._tables = count(1), count(1)
        self.anchors: dict[str, str] = {}
        ordered = sorted(filter(_has_content, sections), key=lambda section: section.part)
        self.sections = [self._section(section, str(i)) for i, section in enumerate(ordered, 1)]

    def _section(self, section: Section, number: str) -> NumberedSection:
        self.anchors.setdefault(section.id, number)
        subsections = count(1)
        blocks: list[Block | NumberedFigure | NumberedTable | NumberedSection] = []
        for block in filter(_has_content, section.blocks):
            if isinstance(block, Section):
                blocks.append(self._section(block, f"{number}.{next(subsections)}"))
            elif isinstance(block, Panels):
                follows_verdict = bool(blocks) and isinstance(blocks[-1], Verdict)
                charts = list(map(made_small, block.charts)) if follows_verdict else block.charts
                rows = image_rows(charts)
                blocks.append(NumberedFigure(next(self._figures), block.caption, rows))
            elif isinstance(block, Tabular):
                sheets, cut = sheets_of(block), omissions(block)
                blocks.append(NumberedTable(next(self._tables), block.caption, sheets, cut))
            else:
                blocks.append(block)
        return NumberedSection(number, section.id, section.heading, blocks)


def _has_content(block: Block | Section) -> bool:
    if isinstance(block, Section):
        return any(map(_has_content, block.blocks))
    return not isinstance(block, Panels) or bool(block.charts)
