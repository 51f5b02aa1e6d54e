"""Saved trees, ensembles and support vector machines."""

import sys

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py.errors import NeedsRowsError
from islr_py.saving.archive import UnreadableError
from islr_py.saving.document import restored, written

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")

ALL = islr.load_data("Carseats").assign(
    day=pd.date_range("2020-01-01", periods=400, tz="Europe/Paris"),
    area=[f"a{k % 40}" for k in range(400)],
    grade=lambda d: pd.Categorical(d.Education, ordered=True),
    w=np.arange(400) % 3,
)
DATA = ALL.head(200)
HOLES = DATA.assign(Price=DATA.Price.mask(DATA.Age > 70), area=DATA.area.mask(DATA.Age < 30))
# Halves fall exactly on thresholds.
NEW = pd.concat([ALL.tail(100), HOLES.assign(Price=HOLES.Price + 0.5)], ignore_index=True)
X = "Price + area + grade + day + poly(Age, 2)"
CHAIN = {"ntree": 5, "ndpost": 10, "nskip": 10, "keepevery": 1}
FITS = {
    "tree": lambda: islr.tree(f"Sales ~ {X}", HOLES, weights="w"),
    "pruned": lambda: islr.tree(f"US ~ {X}", DATA).prune_tree(best=6).prune_misclass(k=1.5),
    "root": lambda: islr.tree("Sales ~ Price", DATA, mindev=1),
    "forest": lambda: islr.random_forest(f"ShelveLoc ~ {X}", HOLES, weights="w", ntree=5),
    "bagging": lambda: islr.bagging(f"Sales ~ {X}", DATA, ntree=5, maxnodes=6),
    "gaussian": lambda: islr.gbm(f"Sales ~ {X} + offset(w)", DATA, n_trees=5, subset="Age > 30"),
    "multinomial": lambda: islr.gbm(f"ShelveLoc ~ {X}", DATA, n_trees=5, interaction_depth=3),
    "three ways": lambda: islr.gbm(f"US ~ {X}", HOLES, n_trees=5, interaction_depth=3, cv_folds=2),
    "no splits": lambda: islr.gbm("Sales ~ I(Age > 79)", DATA, n_trees=5),
    "bart": lambda: islr.bart(f"Sales ~ {X}", HOLES, weights="w", **CHAIN),
    "polynomial": lambda: islr.svm(
        "ShelveLoc ~ Price + US", HOLES, kernel="poly", multiclass="ova"
    ),
    "sigmoid": lambda: islr.svm(
        "US ~ Price + Age", DATA, kernel="sigmoid", class_weights={"No": 2}
    ),
    "radial": lambda: islr.svm("Sales ~ Price + I(0 * Age)", DATA),
    "no vectors": lambda: islr.svm("Sales ~ Price", DATA, epsilon=9),
}


def round_trip(fit, folder, data=False):
    return islr.load_model(fit.save_model(folder / "fit.islr", data=data))


def answers(fit):
    kinds = [{"type": "class"}, {"type": "prob"}] if fit.classes else [{}]
    kinds += [{"n_trees": [1, 4], "type": "link"}] * hasattr(fit, "n_trees")
    kinds += [{"interval": "prediction"}] * hasattr(fit, "ndpost")
    tables = [*(fit.predict(NEW, **kind) for kind in kinds), fit.glance()]
    tables += [getattr(fit, verb)() for verb in ("importance", "rules") if hasattr(fit, verb)]
    return [str(fit), fit.summary().text, str(fit.r_call), *(table.to_csv() for table in tables)]


@pytest.mark.parametrize("name", FITS)
def test_a_loaded_fit_answers_alike_without_the_library_that_fitted_it(name, tmp_path, monkeypatch):
    islr.set_seed(1)
    fit = FITS[name]()
    expected = answers(fit)
    paths = [fit.save_model(tmp_path / f"{data}.islr", data=data) for data in (False, True)]
    for module in list(sys.modules):
        if module.partition(".")[0] in ("sklearn", "lightgbm", "stochtree"):
            monkeypatch.setitem(sys.modules, module, None)
    bare, whole = map(islr.load_model, paths)
    assert answers(bare) == answers(whole) == expected
    assert whole.fitted().equals(fit.fitted())
    assert whole.tidy().equals(fit.tidy())
    with pytest.raises(NeedsRowsError):
        bare.fitted()


def test_a_loaded_tree_is_drawn_and_pruned_without_its_rows(tmp_path):
    fit = islr.tree("Sales ~ day + Price", DATA)
    loaded = round_trip(fit, tmp_path)
    assert repr(loaded.charts()) == repr(fit.charts())
    assert str(loaded.prune_tree()) == str(fit.prune_tree())
    pruned = round_trip(loaded.prune_tree(best=3), tmp_path)
    assert pruned.rules().equals(fit.prune_tree(best=3).rules())
    before, _ = fit.prune_tree(best=3).summary().text.split("\nDistribution of residuals")
    assert pruned.summary().text == before


def test_a_loaded_pruned_tree_is_pruned_again_in_each_refit(tmp_path):
    fit = islr.tree("Sales ~ Age + Price", DATA).prune_tree(best=2)
    assert round_trip(fit, tmp_path, True).update(subset="Age > 30").size == 2


@pytest.mark.parametrize(
    ("model", "options"),
    [(islr.tree, {"mincut": 1, "mindev": 0}), (islr.gbm, {"n_minobsinnode": 1, "n_trees": 2})],
)
def test_very_small_leaves_are_owned_up_to(model, options, tmp_path):
    assert "single row" in round_trip(model("Sales ~ Price", DATA, **options), tmp_path).notes[-1]


FOREST, BOOSTED, POSTERIOR = "forest.trees", "boosted.trees", "chain.posterior"


@pytest.mark.parametrize(
    ("name", "fact", "at", "value"),
    [
        ("forest", f"{FOREST}.first_children", 1, 0),
        ("forest", f"{FOREST}.first_children", 0, 3),
        ("forest", f"{FOREST}.thresholds", -1, 0),
        ("forest", f"{FOREST}.tree_starts", 1, 2),
        ("forest", f"{FOREST}.columns", 0, 99),
        ("forest", f"{FOREST}.scored_factors", 0, 0),
        ("forest", f"{FOREST}.values", -1, 3),
        ("multinomial", f"{BOOSTED}.first_children", -1, 0),
        ("multinomial", f"{BOOSTED}.score_starts", 1, 0),
        ("tree", "nodes.columns", 0, -1),
        ("tree", "nodes.columns", 0, 99),
        ("tree", "nodes.columns", -1, 0),
        ("bart", f"{POSTERIOR}.split_regions", 0, 1),
        ("bart", f"{POSTERIOR}.leaves.regions", 0, 10**6),
        ("bart", f"{POSTERIOR}.leaves.draw_starts", 1, 10**6),
        ("polynomial", "machines.contests", 0, 1),
    ],
)
def test_damaged_positions_are_refused(name, fact, at, value):
    islr.set_seed(1)
    document = written(FITS[name](), False)[0]
    array = document["facts"]
    for key in fact.split("."):
        array = array[key]
    array[at] = value
    with pytest.raises(UnreadableError, match="must"):
        restored(document, {})
