"""Help, completion and printing, at the prompt and in a real Jupyter kernel."""

import ast
import doctest
import html
import inspect
import pydoc
import re
from importlib.resources import files

import jedi
import pytest

import islr_py as islr
from islr_py.core.result import Result
from islr_py.errors import NotApplicableError, UnknownArgumentError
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


VERBS = [name for name in FUNCTIONS if getattr(islr, name).__module__ == "islr_py.verbs"]


def assert_readable(function):
    text = str(inspect.signature(function))
    assert len(text) < 700, text
    assert not re.search(r"numpy\._|_Supports|dtype", text), text


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_functions_signature_is_readable(name):
    assert_readable(getattr(islr, name))


def test_a_methods_signature_is_readable(fit):
    for name in dir(fit):
        if name[0] != "_" and inspect.isfunction(getattr(type(fit), name, None)):
            assert_readable(getattr(fit, name))


def test_help_on_a_function_used_as_a_method_shows_its_arguments():
    fit = islr.lm("mpg ~ weight", islr.load_data("Auto"))
    for subject in (fit.cv, type(fit)):
        assert re.search(r"cv\(.*?k: int \| str = 10", pydoc.plain(pydoc.render_doc(subject)), re.S)
    assert next(iter(inspect.signature(fit.check).parameters)) == "order"


@pytest.mark.parametrize(
    ("verb", "keywords"),
    [("predict", "newdata type interval"), ("anova", "type test"), ("confint", "level vcov")],
)
def test_an_editor_completes_a_verbs_keywords(verb, keywords):
    project = jedi.Project(files(islr).parent, smart_sys_path=True)
    script = jedi.Script(
        f"from islr_py import {verb}\n{verb}(fit, ",
        project=project,
        environment=jedi.InterpreterEnvironment(),
    )
    assert {f"{name}=" for name in keywords.split()} <= {item.name for item in script.complete()}


def test_a_verbs_signature_admits_all_that_the_method_takes(fit):
    for name in set(VERBS) - {"plot"}:
        if inspect.isfunction(getattr(type(fit), name, None)):
            own = inspect.signature(getattr(fit, name)).parameters.values()
            verb = inspect.signature(getattr(islr, name))
            verb.bind(fit, *[p for p in own if p.kind is p.POSITIONAL_OR_KEYWORD])
            verb.bind(
                fit,
                **{p.name: p for p in own if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)},
            )
            for p in own:
                shown = verb.parameters.get(p.name, p).default
                assert shown is None or shown == p.default, (name, p)


def test_a_verb_keeps_the_models_own_defaults_and_positions():
    auto = islr.load_data("Auto")
    logistic = islr.glm("I(mpg > 25) ~ weight", auto, family="binomial")
    assert islr.predict(logistic, type=None).equals(logistic.predict(type="link"))
    components = islr.pcr("mpg ~ weight + year", auto)
    assert islr.predict(components, auto, 1).equals(components.predict(auto, ncomp=1))
    weighted = islr.lm("mpg ~ year", auto, weights="weight")
    assert islr.update(weighted, weights=None).inputs.weights is None


def test_a_verb_that_meets_an_attribute_gives_its_value():
    class Noise(Result):
        sigma: float

    assert islr.sigma(Noise(sigma=2.0)) == 2
    with pytest.raises(UnknownArgumentError, match="takes nothing more"):
        islr.sigma(Noise(sigma=2.0), 1)


@pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")
def test_the_nearest_verb_works(fit):
    nearest = set()
    for verb in VERBS:
        if not hasattr(type(fit), verb):
            with pytest.raises(NotApplicableError) as refusal:
                getattr(islr, verb)(fit)
            nearest.add(re.search(r"nearest is (\w+)", str(refusal.value))[1])
    # These need more arguments, or are slow; the contract's tests run them on every model.
    cut = {"k": 2} if hasattr(fit, "cutree") else {}
    for verb in nearest - {"cutree", "compare", "cv", "check", "plot"}:
        options = {"boot": {"statistic": islr.nobs, "R": 2}, "augment": cut}.get(verb, {})
        getattr(islr, verb)(fit, **options)
