"""What every model that can be saved must do once it is loaded."""

import inspect
import io
import json
import re
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py.core.model_info import MODELS
from islr_py.core.result import Result
from islr_py.errors import NeedsRowsError, NotApplicableError
from tests.contract.cases import CASES, carseats

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")

# What does not turn on the formula or the response is checked once for each class of fit.
ONE_EACH = list({MODELS[case.model.__name__].result_class: case for case in CASES[::-1]}.values())
ONE_EACH += [case for case in CASES if "Error(" in case.formula or case.model is islr.cv_glmnet]
MARKER = 117.0123456789
FORMAT_PAGE = Path(__file__).parents[2] / "docs" / "file-format.md"


def planted():
    """The table, with a name, a level and a value that no file of estimates should hold."""
    data = carseats().astype({"Price": float}).assign(patient="Ada Secret")
    data["ShelveLoc"] = data.ShelveLoc.astype("category").cat.add_categories("Secret shelf")
    data.loc["store 9", "Price"], data.loc["store 20", "Price"] = MARKER, np.nan
    return data


DATA = planted()
NEW = islr.load_data("Carseats").iloc[200:230]


@cache
def fitted(k):
    return CASES[k].fit(DATA, env={"token": "Secret key"})


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Gives a case's fit, its file and the fit that loads from that."""
    folder = tmp_path_factory.mktemp("saved")

    @cache
    def round_trip(k, data):
        path = fitted(k).save_model(folder / f"{k}-{data}.islr", data=data)
        return fitted(k), path, islr.load_model(path)

    return lambda case, data=False: round_trip(CASES.index(case), data)


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def outcome(verb, fit):
    """What a verb gives, in full, or the kind of its refusal."""
    try:
        result = verb(fit)
    except NeedsRowsError:
        raise
    except islr.IslrError as error:
        return type(error)
    return result.to_csv() if isinstance(result, pd.Series | pd.DataFrame) else str(result)


def without_note_on_rows(text):
    text = re.sub(r"\n\nRows furthest from.*(\n.*){2}", "", text)
    return re.sub(r"\nNote: This model needs.*", "", text, flags=re.S)


def factor_in(fit):
    return next(iter(fit.xlevels), "Price")


WITHOUT_ROWS = {
    "predict": lambda fit: fit.predict(NEW),
    "probabilities": lambda fit: islr.predict(fit, NEW, type="prob"),
    "errors": lambda fit: islr.predict(fit, NEW, se_fit=True, interval="confidence"),
    "prediction interval": lambda fit: islr.predict(fit, NEW, interval="prediction"),
    "terms": lambda fit: islr.predict(fit, NEW, type="terms"),
    "augment": lambda fit: fit.augment(NEW),
    "print": lambda fit: without_note_on_rows(str(fit)),
    "summary": lambda fit: without_note_on_rows(str(fit.summary())),
    "coef": islr.coef,
    "vcov": islr.vcov,
    # Support vectors lose their row labels.
    "tidy": lambda fit: islr.tidy(fit).drop(columns="row", errors="ignore"),
    "glance": islr.glance,
    "confint": lambda fit: islr.confint(
        fit,
        **(
            {"method": "wald"}
            if getattr(fit, "profiles_intervals", False) or fit.can("mixed")
            else {}
        ),
    ),
    "emmeans": lambda fit: islr.emmeans(fit, factor_in(fit), type="response").tidy(),
    "pairs": lambda fit: islr.pairs(islr.emmeans(fit, "Price", at={"Price": [90, 120]})).tidy(),
    "emtrends": lambda fit: islr.emtrends(fit, "1", var="Price").tidy(),
}
ON_THE_GRID = ("pairs", "emtrends")


@pytest.mark.parametrize("case", CASES, ids=str)
def test_a_loaded_fit_answers_exactly_as_the_original(saved, case):
    fit, _, loaded = saved(case)
    assert loaded.training is None
    assert isinstance(outcome(WITHOUT_ROWS["predict"], loaded), str)
    for name, verb in WITHOUT_ROWS.items():
        if name in ON_THE_GRID and case not in ONE_EACH:
            continue
        assert outcome(verb, loaded) == outcome(verb, fit), name


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_file_gives_away_no_rows_or_says_so(saved, case):
    fit, path, loaded = saved(case)
    members = contents(path)
    everything = b"".join(members.values())
    for secret in (b"Secret", b"patient", b"store ", b"CompPrice", b"token"):
        assert secret not in everything
    if json.loads(members["model.json"])["about"]["keeps_rows"]:
        assert "Share the file only" in loaded.notes[-1]
        with pytest.warns(islr.IslrWarning, match="Share the file only"):
            fit.save_model(path)
        return
    assert np.float64(MARKER).tobytes() not in everything
    assert repr(MARKER).encode() not in everything
    arrays = [np.load(io.BytesIO(v)) for name, v in members.items() if name.endswith(".npy")]
    assert not any(fit.nobs() in array.shape for array in arrays)


@pytest.mark.parametrize("data", [False, True])
@pytest.mark.parametrize("case", ONE_EACH, ids=str)
def test_a_loaded_fit_is_saved_as_the_same_bytes(saved, case, data, tmp_path):
    _, path, loaded = saved(case, data)
    assert loaded.save_model(tmp_path / "again.islr", data).read_bytes() == path.read_bytes()


@pytest.mark.parametrize("case", CASES, ids=str)
def test_with_its_rows_a_loaded_fit_does_the_rest(saved, case):
    fit, path, loaded = saved(case, True)
    assert b"patient" not in contents(path)["model.json"]
    for verb in (
        WITHOUT_ROWS["predict"],
        WITHOUT_ROWS["summary"],
        islr.fitted,
        islr.residuals,
        islr.hatvalues,
        *[lambda fit: islr.cv(fit, 2, seed=1).error] * (case in ONE_EACH),
    ):
        islr.set_seed(1)
        expected = outcome(verb, fit)
        islr.set_seed(1)
        assert outcome(verb, loaded) == expected


ARGUMENTS = {
    "add1": ["~ . + Age"],
    "emmeans": ["Price"],
    "emtrends": ["1", "Price"],
    "linear_hypothesis": ["Price = 0"],
    "partial_dependence": ["Price"],
    "plot_predictions": ["Price"],
    "test_error": [carseats()],
}


def public_verbs():
    for name in islr.__all__:
        function = getattr(islr, name)
        first = next(iter(inspect.signature(function).parameters), "") if name.islower() else ""
        is_verb = first in ("fit", "fits") or name in ("boot", "roc", "explain")
        if is_verb and name not in ("save_model", "predict_file"):
            yield name


@pytest.mark.parametrize("case", ONE_EACH, ids=str)
def test_a_verb_that_needs_the_rows_says_so(saved, case):
    fit, _, loaded = saved(case)
    with pytest.raises(NeedsRowsError, match="data=True"):
        islr.cv(loaded)
    assert_every_verb_works_or_says_why(loaded, fit)


def assert_every_verb_works_or_says_why(loaded, fit):
    for name in public_verbs():
        arguments = ARGUMENTS.get(name, [])
        try:
            str(getattr(islr, name)(loaded, *arguments))
        except NeedsRowsError:
            continue
        except islr.IslrError as error:
            with pytest.raises(type(error), match=re.escape(str(error))):
                getattr(islr, name)(fit, *arguments)


def stored_names(value):
    if isinstance(value, dict):
        yield from value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from stored_names(item)


def assert_documented(path):
    documented = set(re.findall(r"`(\w+)`", FORMAT_PAGE.read_text(encoding="utf-8")))
    document = json.loads(contents(path)["model.json"])
    kind = {document["about"].get(name) for name in ("model", "variant")} - {None}
    assert {*kind, *stored_names(document)} - documented == set()


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_model_and_every_stored_name_are_documented(saved, case):
    assert_documented(saved(case, True)[1])


def test_every_declared_model_can_be_saved():
    own = {k: m for k, m in MODELS.items() if m.function.__module__.startswith("islr_py.")}
    assert [name for name, model in own.items() if not model.info.saving] == []
    saved = {model.result_class for model in own.values()}
    saved |= {cls for model in own.values() for cls, _ in model.info.saving.variants.values()}
    classes = [Result]
    for cls in classes:
        classes += cls.__subclasses__()
    declared = {c for c in classes if vars(c).get("info") and c.__module__.startswith("islr_py.")}
    assert declared - saved == set()


def test_a_model_that_does_not_say_how_it_is_stored_is_refused(tmp_path):
    fit = islr.lm("Sales ~ Price", DATA)
    outside = object.__new__(type("Outside", (type(fit),), {}))
    vars(outside).update(vars(fit))
    with pytest.raises(NotApplicableError, match="Adding a model"):
        outside.save_model(tmp_path / "outside.islr")
    assert not list(tmp_path.iterdir())
