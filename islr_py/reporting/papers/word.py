"""A Grid as a Word document."""

import io
from collections.abc import Sequence
from typing import Any

import docx
from docx.enum.section import WD_ORIENT
from docx.enum.table import WD_CELL_VERTICAL_ALIGNMENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches, Pt

from islr_py.reporting.papers.grid import Grid, GridCell, ems

_POINTS = 10
# In ems: a cell's margins, with a little to spare, and the text's width on each kind of page.
_MARGINS, _SPARE = 1.08, 0.4
_PORTRAIT, _LANDSCAPE = 46.8, 64.8
_NARROWEST_LABEL, _WIDEST_LABEL = 11, 18
# In eighths of a point.
_THIN, _THICK = 4, 8


def as_word(grid: Grid) -> bytes:
    """The file's content. A wide table turns the page, and a wider one continues underneath."""
    document = docx.Document()
    properties = document.core_properties
    properties.author = properties.comments = ""
    style = document.styles["Normal"]
    style.font.name, style.font.size = "Times New Roman", Pt(_POINTS)
    style.paragraph_format.space_before = style.paragraph_format.space_after = Pt(1)
    style.paragraph_format.line_spacing = 1
    stub = min(grid.label_ems(), _WIDEST_LABEL) + _MARGINS + _SPARE
    page = document.sections[0]
    page.left_margin = page.right_margin = Inches(1)
    room = _PORTRAIT
    if (spare := room - sum(_widths(grid))) >= min(stub, _NARROWEST_LABEL):
        stub = min(stub, spare - 0.01)
    else:
        page.orientation, room = WD_ORIENT.LANDSCAPE, _LANDSCAPE
        page.page_width, page.page_height = page.page_height, page.page_width
    used = 0.0
    for k, panel in enumerate(grid.panels(_widths(grid), room - stub)):
        if title := "Continued" if k else grid.title:
            layout = document.add_paragraph(title).paragraph_format
            layout.keep_with_next, layout.space_before, layout.space_after = True, Pt(12), Pt(4)
        used = max(used, stub + sum(_widths(panel)))
        _add_table(document, panel, [stub, *_widths(panel)])
    notes = document.add_paragraph()
    notes.add_run("\n".join(grid.footnotes)).font.size = Pt(_POINTS - 1)
    notes.paragraph_format.space_before = Pt(4)
    notes.paragraph_format.right_indent = _length(max(room - max(used, 20), 0))
    content = io.BytesIO()
    document.save(content)
    return content.getvalue()


def _widths(grid: Grid) -> list[float]:
    return [width + _MARGINS + _SPARE for width in grid.widths(ems, wraps=True)]


def _add_table(document: Any, grid: Grid, widths: Sequence[float]) -> None:
    table = document.add_table(0, len(widths))
    table.autofit = False
    for column, width in zip(table.columns, widths, strict=True):
        column.width = _length(width)
    for depth, spans in enumerate(grid.header()):
        cells = _add_row(table, is_header=True, rule=0 if depth else _THICK)
        for text, start, size in spans:
            cell = cells[start + 1].merge(cells[start + size])
            if text and size > 1:
                _rule(cell, "bottom", _THIN)
            cell.vertical_alignment = WD_CELL_VERTICAL_ALIGNMENT.BOTTOM
            cell.paragraphs[0].add_run(text)
            cell.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.CENTER
    # Where each column's decimal points stand.
    points = [
        (width - _MARGINS + left - right) / 2
        for width, (left, right) in zip(widths[1:], grid.extents(ems), strict=True)
    ]
    for k, row in enumerate(grid.rows):
        cells = _add_row(table, rule=_THIN * (row.has_rule or not k))
        label = cells[0].paragraphs[0]
        label.add_run(row.label)
        label.paragraph_format.left_indent = _length(row.is_indented)
        is_last = k == len(grid.rows) - 1
        label.paragraph_format.keep_with_next = is_last or not (
            row.cells and grid.rows[k + 1].label
        )
        for cell, figures, point in zip(cells[1:], row.cells, points, strict=False):
            _write(cell.paragraphs[0], figures, point)
    for cell in cells:
        _rule(cell, "bottom", _THICK)


def _add_row(table: Any, rule: int, is_header: bool = False) -> Sequence[Any]:
    row = table.add_row()
    for name in ("w:cantSplit", "w:tblHeader")[: 1 + is_header]:
        row._tr.get_or_add_trPr().append(OxmlElement(name))
    cells: Sequence[Any] = row.cells
    for cell in cells if rule else ():
        _rule(cell, "top", rule)
    return cells


def _write(paragraph: Any, cell: GridCell, point: float) -> None:
    """By an indent, because a decimal tab looks for a comma where the reader's Word uses one."""
    paragraph.add_run(cell.text)
    if cell.whole:
        paragraph.paragraph_format.left_indent = _length(point - ems(cell.whole))
    else:
        paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER


def _rule(cell: Any, side: str, size: int) -> None:
    properties = cell._tc.get_or_add_tcPr()
    if (borders := properties.find(qn("w:tcBorders"))) is None:
        borders = OxmlElement("w:tcBorders")
        properties.insert_element_before(borders, "w:vAlign")
    borders.append(OxmlElement(f"w:{side}", {qn("w:val"): "single", qn("w:sz"): str(size)}))


def _length(width: float) -> Pt:
    return Pt(width * _POINTS)
