"""Redraw report.png, the picture in the README. It needs Poppler's pdftoppm."""

import subprocess
import tempfile
from pathlib import Path

from PIL import Image, ImageOps

from islr_py import lm, load_data, report

PAGES = (1, 2)
DOTS_PER_INCH = 90
GAP = 16


def page_image(pdf: Path, number: int) -> Image.Image:
    """One page, with a thin frame."""
    stem = pdf.with_name(f"page-{number}")
    options = ["-png", "-singlefile", "-r", str(DOTS_PER_INCH), "-f", str(number)]
    subprocess.run(["pdftoppm", *options, pdf, stem], check=True)
    with Image.open(stem.with_suffix(".png")) as image:
        return ImageOps.expand(image, 1, "#c4c9cf")


def main() -> None:
    """Put the first page and a page of checks side by side."""
    with tempfile.TemporaryDirectory() as folder:
        pdf = Path(folder, "auto.pdf")
        report(lm("mpg ~ horsepower", load_data("Auto")), pdf)
        left, right = (page_image(pdf, number) for number in PAGES)
    picture = Image.new("RGB", (left.width + GAP + right.width, left.height), "white")
    picture.paste(left)
    picture.paste(right, (left.width + GAP, 0))
    picture.save(Path(__file__).with_name("report.png"), optimize=True)


if __name__ == "__main__":
    main()
