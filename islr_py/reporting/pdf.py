"""HTML to PDF through WeasyPrint, which is allowed to read nothing but the page."""

import gc
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from io import StringIO
from types import ModuleType

from islr_py.errors import DataError, IslrError, listing, warn
from islr_py.numerics.threads import SharedSetting
from islr_py.reporting.pagination import laid_out

_NO_PANGO = (
    "A PDF needs the Pango library, which could not be loaded. Install it with "
    "`sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0` (Debian, Ubuntu), "
    "`brew install pango` (macOS) or `conda install -c conda-forge pango` (any system, Windows "
    "too). A report that ends in .html works without it."
)
_MISSING_GLYPH = re.compile(r"\.notdef glyph.*U\+([0-9A-F]+)", re.DOTALL)


def engine() -> ModuleType:
    """WeasyPrint, or an error that says how to install what it lacks."""
    try:
        # WeasyPrint prints advice of its own before it fails.
        with redirect_stdout(StringIO()):
            import weasyprint
    except OSError as error:
        raise IslrError(_NO_PANGO) from error
    module: ModuleType = weasyprint
    return module


def to_pdf(html: str) -> bytes:
    """The page as a PDF. Warns of characters that no installed font can show."""
    weasyprint = engine()
    fetcher = weasyprint.URLFetcher(allowed_protocols={"data"}, fail_on_errors=True)
    try:
        with _missing_characters() as missing, _without_collection():
            document = laid_out(partial(weasyprint.HTML, string=html, url_fetcher=fetcher))
            content: bytes = document.write_pdf()
    except weasyprint.urls.FatalURLFetchingError as error:
        raise DataError(
            f"A report reads no other file or address, but its template or CSS names one ({error})."
            " Embed it as a data: URI."
        ) from None
    if missing:
        warn(
            f"No installed font has {listing(missing)}, so the PDF shows boxes in their place. "
            "Install a font that does, such as Noto Sans CJK for Chinese, Japanese and Korean, "
            "or write the report as HTML."
        )
    return content


@SharedSetting
@contextmanager
def _without_collection() -> Iterator[None]:
    """Pages are many small objects that all live to the end, so a search for garbage finds none."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@contextmanager
def _missing_characters() -> Iterator[dict[str, None]]:
    """Collect the characters that WeasyPrint, in its log alone, says it had no glyph for."""
    missing: dict[str, None] = {}

    def note(record: logging.LogRecord) -> bool:
        if match := _MISSING_GLYPH.search(record.getMessage()):
            missing[chr(int(match[1], 16))] = None
        return match is None

    logger = logging.getLogger("weasyprint")
    logger.addFilter(note)
    try:
        yield missing
    finally:
        logger.removeFilter(note)
