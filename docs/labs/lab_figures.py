"""A Sphinx extension that runs each lab, and shows each plot under the line that draws it."""

import contextlib
import doctest
import io
import os
import re
import warnings
from pathlib import Path

import matplotlib
from matplotlib import pyplot

FIGURE = "<Figure: ...>\n"


def with_figures(page, folder):
    """The page's text, with an image saved in ``folder`` in place of each ``<Figure: ...>``."""
    names, images = {}, []

    def drawn(code):
        figure = eval(code, names)
        images.append(folder / f"{folder.name}-{len(images) + 1}.png")
        figure.savefig(images[-1], dpi=90)
        pyplot.close(figure)
        path = Path(os.path.relpath(images[-1], Path(__file__).parent))
        return f"![The plot drawn by the line above](<{path.as_posix()}>)\n\n"

    def shown(block):
        pieces, images_here = block[1].split(FIGURE), []
        for example in doctest.DocTestParser().get_examples(block[1]):
            if example.want == FIGURE:
                images_here.append(drawn(example.source))
            elif not example.exc_msg and not example.source.startswith("report("):
                exec(example.source, names)
        sessions = [f"```pycon\n{p.rstrip()}\n```\n\n" if p.strip() else "" for p in pieces]
        return "".join(map("".join, zip(sessions, [*images_here, ""], strict=True)))

    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        return re.sub(r"(?ms)^```pycon\n(.*?)^```$", shown, page)


def add_figures(app, name, source):
    if name.startswith("labs/") and FIGURE in source[0]:
        folder = Path(app.doctreedir) / name
        folder.mkdir(parents=True, exist_ok=True)
        source[0] = with_figures(source[0], folder)


def setup(app):
    matplotlib.use("Agg")
    app.connect("source-read", add_figures)
