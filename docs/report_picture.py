"""Redraw the pictures of reports: ``python docs/report_picture.py [NAME ...]``.

A name is ``report``, for the README's picture, or that of a guide. With none, all are drawn.
A guide's picture is of the report that its examples leave in ``page``. It needs Poppler's pdftoppm.
"""

import doctest
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from PIL import Image, ImageOps

from islr_py import lm, load_data, report

DOCS = Path(__file__).resolve().parent
GUIDES = DOCS / "guides"
MOST_BYTES = 110_000
DOTS_PER_INCH = 90
GAP = 16
COLOURS = 48


def report_of_guide(name: str):
    """Run a guide in the current folder, beside its data."""
    shutil.copytree(GUIDES / "data", ".", dirs_exist_ok=True)
    names = {}
    text = (GUIDES / f"{name}.md").read_text(encoding="utf-8")
    for example in doctest.DocTestParser().get_examples(text):
        if example.exc_msg is None and not example.options.get(doctest.SKIP):
            exec(example.source, names)
    return names["page"]


def first_pages(page, n: int) -> Image.Image:
    """The first pages of a report, side by side in thin frames."""
    page.save("picture.pdf")
    options = ["-png", "-r", str(DOTS_PER_INCH), "-l", str(n)]
    subprocess.run(["pdftoppm", *options, "picture.pdf", "picture"], check=True)
    files = sorted(Path().glob("picture-*.png"))[:n]
    sheets = [ImageOps.expand(Image.open(file), 1, "#c4c9cf") for file in files]
    step = sheets[0].width + GAP
    picture = Image.new("RGB", (step * len(sheets) - GAP, sheets[0].height), "white")
    for place, sheet in enumerate(sheets):
        picture.paste(sheet, (step * place, 0))
    return picture.quantize(COLOURS, Image.Quantize.FASTOCTREE)


def draw(name: str) -> None:
    """Write one picture beside the page that shows it. A guide's heavy one has one page."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        if name == "report":
            page, home = report(lm("mpg ~ horsepower", load_data("Auto"))), DOCS
        else:
            page, home = report_of_guide(name), GUIDES
        file = home / f"{name}.png"
        first_pages(page, 2).save(file, optimize=True)
        if file.stat().st_size > MOST_BYTES and name != "report":
            first_pages(page, 1).save(file, optimize=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["report", *sorted(path.stem for path in GUIDES.glob("*.md"))]:
        draw(name)
