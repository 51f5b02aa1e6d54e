"""A finished report: shown in a notebook, or saved as HTML or PDF."""

import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from html import escape
from pathlib import Path

from islr_py.data.files import was_read
from islr_py.errors import DataError
from islr_py.reporting import pdf
from islr_py.results.document import Description

FilePath = str | os.PathLike[str]

_SUFFIXES = (".html", ".htm", ".pdf")
# Where a notebook runs no scripts, the frame keeps its first height and scrolls instead.
_FIT_FRAME = (
    "const page = this.contentDocument.documentElement;"
    "new ResizeObserver(() => { if (page.offsetHeight)"
    " this.style.height = page.offsetHeight + 2 + 'px' }).observe(page)"
)


@dataclass(frozen=True, repr=False)
class Report:
    """A report. A notebook shows it in place.

    Attributes
    ----------
    title : str
    html : str
        The whole report, as one page that needs no other file.
    path : Path or None
        Where ``report`` wrote it, if anywhere.
    """

    title: str
    html: str
    path: Path | None = None

    def save(self, path: FilePath) -> Path:
        """Write the report as HTML or PDF, by the path's suffix, and return the path.

        If this fails, a file already at the path stays as it was.
        """
        destination = check_destination(path)
        is_pdf = destination.suffix.lower() == ".pdf"
        replace_file(destination, pdf.to_pdf(self.html) if is_pdf else self.html.encode())
        return destination

    def __repr__(self) -> str:
        where = f"saved to {self.path}" if self.path else 'not saved: use .save("report.html")'
        return f"<Report: {self.title}, {where}>"

    def _repr_html_(self) -> str:
        # Without a base of its own, a link to a section would load the notebook into the frame.
        page = self.html.replace("<head>", '<head><base href="about:srcdoc">', 1)
        return (
            f'<iframe title="{escape(self.title)}" sandbox="allow-same-origin" '
            f'style="width: 100%; height: 48rem; border: 0" onload="{escape(_FIT_FRAME)}" '
            f'srcdoc="{escape(page)}"></iframe>'
        )


def publish(
    description: Description,
    path: FilePath | None = None,
    *,
    template: FilePath | None = None,
    css: FilePath | None = None,
) -> Report:
    """Set a description as a report, and save it if there is a path."""
    from islr_py.reporting.page import render

    destination = None if path is None else check_destination(path)
    html = render(description, _existing("template", template), _existing("css", css))
    report = Report(description.title, html, destination)
    if destination is not None:
        report.save(destination)
    return report


def check_destination(
    path: FilePath, what: str = "report", suffixes: Sequence[str] = _SUFFIXES, name: str = "path"
) -> Path:
    """The path, if a report or table can be written there. Cheap enough to call before any work."""
    destination = _as_path(name, path)
    shown, folder = repr(str(destination)), destination.parent
    if os.path.isdir(destination):
        raise DataError(f"{shown} is a folder. Name a file in it, such as '{what}{suffixes[0]}'.")
    if destination.suffix.lower() not in suffixes:
        *others, last = (suffix for suffix in suffixes if suffix != ".htm")
        ends = f"{', '.join(others)} or {last}" if others else last
        raise DataError(f"A {what}'s file name must end in {ends}, and {shown} does not.")
    target = Path(os.path.realpath(destination))
    if was_read(destination) or (target.is_file() and target.suffix.lower() not in suffixes):
        raise DataError(
            f"The {what} would overwrite the data in {str(target)!r}. Choose another name."
        )
    if not os.path.isdir(folder):
        raise DataError(f"Cannot write {shown}: there is no folder {str(folder)!r}. Create it.")
    if not os.access(destination if os.path.exists(destination) else folder, os.W_OK):
        raise DataError(f"Cannot write {shown}: permission denied. Choose another place.")
    if destination.suffix.lower() == ".pdf":
        pdf.engine()
    return destination


def _as_path(name: str, value: FilePath) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise DataError(f"{name}= must be the path of a file, not {type(value).__name__}.")
    return Path(os.path.expanduser(value))


def _existing(name: str, value: FilePath | None) -> Path | None:
    path = None if value is None else _as_path(name, value)
    if path is not None and not os.path.isfile(path):
        raise DataError(f"{name}= must be the path of a file, and there is no {str(path)[:200]!r}.")
    return path


def replace_file(destination: Path, content: bytes) -> None:
    """Write the whole content, or leave the destination as it was."""
    with replacing(destination) as draft:
        draft.write_bytes(content)


@contextmanager
def replacing(destination: Path) -> Iterator[Path]:
    """A path beside the destination, renamed once written, so that no reader sees half a file."""
    target = destination.resolve()
    # tempfile would make a file that only its owner can read.
    draft = target.with_name(f".report-{secrets.token_hex(8)}.tmp")
    with writing(destination):
        try:
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def writing(destination: Path) -> Iterator[None]:
    """Put any fault of the disk within down to this file."""
    try:
        yield
    except OSError as error:
        raise DataError(f"Cannot write {str(destination)!r}: {error.strerror or error}.") from error
