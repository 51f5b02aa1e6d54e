"""Write each lab as a Jupyter notebook: ``python docs/labs/notebooks.py FOLDER``."""

import doctest
import re
import sys
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

PAGES = sorted(page for page in Path(__file__).parent.glob("*.md") if page.stem != "index")
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def code_cells(session):
    """A cell ends at each result or plot, since a notebook shows only a cell's last value."""
    source = ""
    examples = doctest.DocTestParser().get_examples(session)
    for example in examples:
        source += example.source
        if example.want or example is examples[-1]:
            # The tag lets "Run all" go on past an error that the lab shows on purpose.
            metadata = {"tags": ["raises-exception"]} if example.exc_msg else {}
            yield new_code_cell(source.rstrip(), metadata=metadata)
            source = ""


def exercise_cells(exercises):
    """Each numbered exercise, then an empty cell for the answer."""
    heading, *items = re.split(r"(?m)^(?=\d+\. )", exercises)
    yield new_markdown_cell(heading.strip())
    for item in items:
        yield new_markdown_cell(item.strip())
        yield new_code_cell()


def notebook(page):
    """The page's prose and R as text cells, and its Python as code cells."""
    lesson, exercises = re.split(r"(?m)^(?=## Exercises$)", page.read_text(encoding="utf-8"))
    parts = re.split(r"(?ms)^```pycon\n(.*?)^```$", lesson)
    cells = []
    for position, part in enumerate(parts):
        if position % 2:
            cells += code_cells(part)
        elif part.strip():
            cells.append(new_markdown_cell(part.strip()))
    cells += exercise_cells(exercises)
    return new_notebook(cells=cells, metadata={"kernelspec": KERNEL})


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for page in PAGES:
        nbformat.write(notebook(page), folder / f"{page.stem}.ipynb")
    print(f"Wrote {len(PAGES)} notebooks to {folder}")
