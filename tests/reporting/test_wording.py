"""The sentences under templates/wording, and rewording them."""

import ast
from pathlib import Path

import pytest

import islr_py as islr
from islr_py.assess.checks.topics import OF_DATA, OF_USE, sentence_names
from islr_py.core.model_info import MODELS
from islr_py.interface import Topic
from islr_py.models.aov.multistratum import MultistratumFit
from islr_py.results import wording
from islr_py.results.document import Name
from islr_py.results.wording import all_names, built_in, say, slots_of

NAME = "checks.nonlinearity.name"


@pytest.fixture(autouse=True)
def built_in_wording_afterwards():
    yield
    islr.set_wording(None)


def source_nodes():
    paths = Path(islr.__file__).parent.rglob("*.py")
    return [node for path in paths for node in ast.walk(ast.parse(path.read_text("utf-8")))]


def test_each_sentence_is_given_the_values_that_it_uses():
    for node in source_nodes():
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "say":
            given = {keyword.arg for keyword in node.keywords}
            if isinstance(node.args[0], ast.Constant) and None not in given:
                assert given == slots_of(built_in(node.args[0].value)), node.args[0].value


def test_no_sentence_is_unused():
    nodes = source_nodes()
    named = {node.value for node in nodes if isinstance(node, ast.Constant)}
    for info in [*(model.info for model in MODELS.values()), MultistratumFit.info]:
        checks = [*info.assumptions.checks, *info.assumptions.own]
        named |= {name for check in checks for name in sentence_names(check, info)}
    undeclared = (*OF_USE, *OF_DATA, "small_levels")
    named |= {f"checks.{check}.{part}" for check in undeclared for part in Topic._fields}
    # A name that is put together, as in f"checks.{check}.name", stands for all that could match.
    starts = tuple(
        node.values[0].value
        for node in nodes
        if isinstance(node, ast.JoinedStr) and isinstance(node.values[0], ast.Constant)
    )
    prefixes = tuple(start for start in starts if start.endswith("."))
    assert [n for n in all_names() if n not in named and not n.startswith(prefixes)] == []


def test_every_sentence_is_well_formed():
    for name in all_names():
        wording._check_rewording(name, built_in(name))


def test_values_stay_text(monkeypatch):
    monkeypatch.setitem(wording._reworded, NAME, "Use `{{ x }} = 1` or {{ y }}{{ '`' }}.")
    hostile = "`{{ 7*7 }}`"
    sentence = say(NAME, x=hostile, y=hostile)
    assert str(sentence) == f"Use {hostile} = 1 or {hostile}`."
    assert [piece for piece in sentence.pieces if isinstance(piece, Name)] == [
        Name(f"{hostile} = 1")
    ]


def test_a_teacher_rewords_a_sentence_in_a_file(tmp_path):
    path = tmp_path / "course.toml"
    path.write_text('[checks.nonlinearity]\nname = "Bends"\n', encoding="utf-8")
    fit = islr.lm("mpg ~ horsepower", islr.load_data("Auto"))
    islr.set_wording(path)
    page = islr.report(fit).html
    assert ("Bends" in page, "Non-linearity" in page) == (True, False)
    assert 'data-id="nonlinearity"' in page


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"checks.nonlinearity.nmae": "x"}, f"Did you mean '{NAME}'"),
        ({NAME: "{{ slope }}"}, "uses 'slope'"),
        ({NAME: "{% if %}"}, "has an error"),
        ({NAME: "a ` b"}, "backtick"),
        ({NAME: 3}, "must be text"),
        ("absent.toml", "Cannot read"),
    ],
)
def test_a_bad_rewording_is_refused_and_changes_nothing(given, message):
    with pytest.raises(islr.DataError, match=message):
        islr.set_wording(given)
    assert str(say(NAME)) == "Non-linearity"
