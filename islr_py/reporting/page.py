"""A description as one HTML page, sorted and numbered, through our template or the user's."""

import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from importlib import metadata, resources
from itertools import count
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from islr_py.errors import DataError
from islr_py.reporting.images import Image, image_rows, made_small
from islr_py.reporting.tables import Sheet, omissions, pieces, sheets_of
from islr_py.results.document import Block, Description, Panels, Prose, Section, Tabular, Verdict
from islr_py.results.readable import readable

_TEMPLATES = "islr_py.templates"
_LIBRARIES = ("islr_py", "numpy", "scipy", "pandas", "scikit-learn")
_ESCAPED_P_VALUE = re.compile(r"\bp (?:=|&lt;) [\d.]+")
# In inches. Kept whole, a taller figure could leave most of a page empty.
_TALL, _NARROW = 5.6, 4.4


def render(description: Description, template: Path | None, css: Path | None) -> str:
    """The page, with its style sheets and images inside it."""
    styles = [resources.files(_TEMPLATES).joinpath("report.css").read_text(encoding="utf-8")]
    if css is not None:
        styles.append(_read(css))
    environment = _built_in()
    if template is not None:
        loaders = [jinja2.PackageLoader(_TEMPLATES, "."), jinja2.FileSystemLoader(template.parent)]
        environment = environment.overlay(loader=jinja2.ChoiceLoader(loaders))
    try:
        # Compiled from its text, a user's "report.html" can extend ours of the same name.
        page = (
            environment.get_template("report.html")
            if template is None
            else environment.from_string(_read(template))
        )
        outline = Outline(description)
        return page.render(
            report=description,
            sections=outline.sections,
            opening=outline.opening,
            anchors=outline.anchors,
            styles=Markup("\n".join(styles).replace("</", r"<\/")),
            versions=_versions(),
            today=date.today(),
        )
    except jinja2.TemplateError as error:
        if template is None:
            raise
        raise DataError(f"The template {str(template)!r} {_fault(error)}") from error


@cache
def _built_in() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(_TEMPLATES, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # Folding constants takes longer than it saves on one page.
    )
    environment.filters.update(
        readable=readable,
        breakable=lambda text: Markup("<wbr>").join(pieces(text)),
        p_values_unbroken=_p_values_unbroken,
        kind=lambda value: type(value).__name__,
    )
    return environment


def _p_values_unbroken(text: str) -> Markup:
    return Markup(_ESCAPED_P_VALUE.sub(r'<span class="unbroken">\g<0></span>', str(escape(text))))


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise DataError(f"{str(path)!r} is not UTF-8 text. Save it as UTF-8.") from error


def _fault(error: jinja2.TemplateError) -> str:
    if isinstance(error, jinja2.TemplateNotFound):
        return f"needs {error.name!r}, which is not in its folder."
    if isinstance(error, jinja2.TemplateSyntaxError):
        return f"has an error on line {error.lineno}: {error.message}"
    return f"could not be filled in: {error.message}."


@cache
def _versions() -> dict[str, str]:
    installed = {name: next(iter(metadata.distributions(name=name)), None) for name in _LIBRARIES}
    found = {name: package.version for name, package in installed.items() if package is not None}
    return found | {"Python": platform.python_version()}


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

    def __init__(self, description: Description) -> None:
        self._figures, self._tables = count(1), count(1)
        self.anchors: dict[str, str] = {}
        first = description.opening
        self.opening = (
            self._figure(first) if isinstance(first, Panels) else first and self._table(first)
        )
        ordered = sorted(filter(_has_content, description.sections), key=lambda each: each.part)
        self.sections = [self._section(section, str(i)) for i, section in enumerate(ordered, 1)]

    def _figure(self, panels: Panels, *, is_small: bool = False) -> NumberedFigure:
        charts = list(map(made_small, panels.charts)) if is_small else panels.charts
        return NumberedFigure(next(self._figures), panels.caption, image_rows(charts))

    def _table(self, table: Tabular) -> NumberedTable:
        return NumberedTable(next(self._tables), table.caption, sheets_of(table), omissions(table))

    def _section(self, section: Section, number: str) -> NumberedSection:
        self.anchors.setdefault(section.id, number)
        subsections = count(1)
        blocks: list[Block | NumberedFigure | NumberedTable | NumberedSection] = []
        for block in filter(_has_content, section.blocks):
            if isinstance(block, Section):
                blocks.append(self._section(block, f"{number}.{next(subsections)}"))
            elif isinstance(block, Panels):
                follows_verdict = bool(blocks) and isinstance(blocks[-1], Verdict)
                blocks.append(self._figure(block, is_small=follows_verdict))
            elif isinstance(block, Tabular):
                blocks.append(self._table(block))
            else:
                blocks.append(block)
        return NumberedSection(number, section.id, section.heading, blocks)


def _has_content(block: Block | Section) -> bool:
    if isinstance(block, Section):
        return any(map(_has_content, block.blocks))
    return not isinstance(block, Panels) or bool(block.charts)
