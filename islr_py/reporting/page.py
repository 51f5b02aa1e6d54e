"""A description as one HTML page, through our template or the user's."""

import platform
import re
from datetime import date
from functools import cache
from importlib import metadata, resources
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from islr_py.errors import DataError
from islr_py.reporting.outline import Outline
from islr_py.reporting.tables import pieces
from islr_py.results.document import Description
from islr_py.results.readable import readable

_TEMPLATES = "islr_py.templates"
_LIBRARIES = ("islr_py", "numpy", "scipy", "pandas", "scikit-learn", "statsmodels")
_ESCAPED_P_VALUE = re.compile(r"\bp (?:=|&lt;) [\d.]+")


def render(description: Description, template: Path | None, css: Path | None) -> str:
    """The page, with its style sheets and images inside it."""
    styles = [resources.files(_TEMPLATES).joinpath("report.css").read_text(encoding="utf-8")]
    if css is not None:
        styles.append(_read(css))
    environment = _built_in() if template is None else _with_folder(template.parent)
    try:
        # Compiled from its text, a user's "report.html" can extend ours of the same name.
        page = (
            environment.get_template("report.html")
            if template is None
            else environment.from_string(_read(template))
        )
        outline = Outline(description.sections)
        return page.render(
            report=description,
            sections=outline.sections,
            anchors=outline.anchors,
            styles=Markup("\n".join(styles).replace("</", r"<\/")),
            versions=_versions(),
            today=date.today(),
        )
    except jinja2.TemplateError as error:
        if template is None:
            raise
        raise DataError(f"The template {str(template)!r} {_fault(error)}") from error


def _with_folder(folder: Path) -> jinja2.Environment:
    loaders = [jinja2.PackageLoader(_TEMPLATES, "."), jinja2.FileSystemLoader(folder)]
    return _built_in().overlay(loader=jinja2.ChoiceLoader(loaders))


@cache
def _built_in() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(_TEMPLATES, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        readable=readable,
        breakable=_breakable,
        p_values_unbroken=_p_values_unbroken,
        kind=lambda value: type(value).__name__,
    )
    return environment


def _breakable(text: str) -> Markup:
    return Markup("<wbr>").join(pieces(text))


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
