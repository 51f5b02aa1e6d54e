"""Figures in a real Jupyter kernel."""

import os
from pathlib import Path

import pytest
from jupyter_client.manager import start_new_kernel

SETUP = """
from islr_py.plots.figures import draw
from islr_py.results.charts import Axis, Chart
charts = [Chart("A chart", Axis(), Axis(), [], alt="", size=(1.5, 1.5))]
"""


@pytest.fixture(scope="module")
def run_cell():
    environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    manager, client = start_new_kernel(cwd=Path(__file__).parents[2], env=environment)

    def run(code):
        messages = []
        reply = client.execute_interactive(code, output_hook=messages.append, timeout=120)
        assert reply["content"]["status"] == "ok"
        return [message["content"] for message in messages]

    run(SETUP)
    yield run
    client.stop_channels()
    manager.shutdown_kernel(now=True)


@pytest.mark.parametrize(
    ("cell", "pictures"),
    [
        ("draw(charts)", 1),
        ("figure = draw(charts)", 1),
        ("draw(charts)\ndraw(charts)", 2),
        ("for _ in range(22): draw(charts)", 22),
    ],
)
def test_each_figure_shows_once(run_cell, cell, pictures):
    outputs = run_cell(cell)
    assert sum("image/png" in output.get("data", {}) for output in outputs) == pictures
    assert not any("More than 20" in output.get("text", "") for output in outputs)


def test_a_progress_bar_shows_in_a_notebook(run_cell):
    cell = "from islr_py.progress import progress_bar\nprint(progress_bar(9, 'Working').disable)"
    assert "".join(output.get("text", "") for output in run_cell(cell)).strip() == "False"
