"""Help, completion and printing, at the prompt and in a real Jupyter kernel."""

import ast
import doctest
import html
import inspect
import re
from importlib.resources import files

import pytest

import islr_py as islr
from tests.contract.cases import CASES, carseats
from tests.plots.test_notebook import run_cell  # noqa: F401
from tests.typed_script import analyse

FUNCTIONS = [name for name in islr.__all__ if inspect.isfunction(getattr(islr, name))]
ONE_CASE_OF_EACH_MODEL = {case.model.__name__: case for case in CASES}
UNSUPERVISED = {
    "prcomp": lambda data: islr.prcomp(data, scale=True),
    "kmeans": lambda data: islr.kmeans(data, 3, scale=True, seed=1),
    "hclust": lambda data: islr.hclust(data, scale=True),
}
PLUMBING = {"charts", "describe", "frame", "frame_for", "predict_codes", "predict_mean", "refit"}


@pytest.fixture(scope="module", params=[*ONE_CASE_OF_EACH_MODEL, *UNSUPERVISED])
def fit(request):
    if request.param in UNSUPERVISED:
        return UNSUPERVISED[request.param](islr.load_data("USArrests"))
    return ONE_CASE_OF_EACH_MODEL[request.param].fit(carseats())


@pytest.fixture(scope="module")
def notebook(run_cell):  # noqa: F811
    """Runs a cell after fitting a model, and returns what the cell displayed."""
    run_cell('from islr_py import *; fit = lm("mpg ~ horsepower", load_data("Auto"))')
    return lambda code: [output["data"] for output in run_cell(code) if "data" in output]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_help_has_an_example_that_calls_the_function(name):
    """That the examples run is tested by pytest's --doctest-modules."""
    examples = doctest.DocTestParser().get_examples(inspect.getdoc(getattr(islr, name)))
    assert any(re.search(rf"\b{name}\(", example.source) for example in examples)


def test_completion_offers_only_what_works_and_has_help(fit):
    offered = {name: getattr(fit, name) for name in dir(fit) if not name.startswith("_")}
    assert {"summary", "plot", "report", "notes"} <= offered.keys()
    assert not PLUMBING & offered.keys()
    methods = {name: value for name, value in offered.items() if inspect.ismethod(value)}
    assert [name for name, method in methods.items() if not inspect.getdoc(method)] == []


def test_a_fit_and_its_summary_print_as_text_that_fits_a_terminal(fit):
    for shown in (fit, islr.summary(fit)):
        text = repr(shown)
        assert not re.search(r" at 0x|np\.float|dtype|\bnan\b", text)
        # R wraps neither calls nor headings, and its longest here, for pcr, is 87 wide.
        assert [line for line in text.splitlines() if len(line) > 87 and "~" not in line] == []
        assert html.unescape(re.sub(r"</?pre.*?>", "", shown._repr_html_())) == text


@pytest.mark.parametrize(
    ("cell", "line"),
    [("fit", "(Intercept)   horsepower"), ("summary(fit)", "Multiple R-squared:  0.6059")],
)
def test_a_notebook_shows_a_fit_once_in_a_fixed_width_font(notebook, cell, line):
    (shown,) = notebook(cell)
    assert line in shown["text/plain"]
    assert line in shown["text/html"]
    assert shown["text/html"].startswith("<pre")


@pytest.mark.parametrize("cell", ["plot(fit, 1)", "fit.plot(1)", "figure = plot(fit, 1)"])
def test_a_notebook_shows_a_plot_once(notebook, cell):
    (shown,) = notebook(cell)
    assert "image/png" in shown


def test_a_notebook_completes_to_the_same_list(notebook):
    (shown,) = notebook(
        "from IPython.core.completer import provisionalcompleter\n"
        "with provisionalcompleter():\n"
        "    completions = list(get_ipython().Completer.completions('fit.', 4))\n"
        "offered = {completion.text.split('.')[-1] for completion in completions}\n"
        "sorted(name for name in offered ^ set(dir(fit)) if not name.startswith('_'))"
    )
    assert shown["text/plain"] == "[]"


def test_type_checkers_can_see_every_public_name():
    """They need the marker file, and cannot follow an ``__all__`` that is computed."""
    assert (files(islr) / "py.typed").is_file()
    statements = ast.parse(inspect.getsource(islr)).body
    (listed,) = [node.value for node in statements if ast.unparse(node).startswith("__all__")]
    assert ast.literal_eval(listed) == islr.__all__


def test_the_script_that_is_type_checked_also_runs():
    # The validation error of the book's section 5.3.1.
    assert analyse() == pytest.approx(23.26601, abs=5e-6)
