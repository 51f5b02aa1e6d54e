"""What trees do beyond R's output: refits, odd data, bad input and plots."""

import itertools
import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

import islr_py as islr
from islr_py import DataError, FormulaError, IslrError, IslrWarning, tree
from islr_py.results.code import PythonScript, RScript
from tests.support import dataset

CARSEATS = dataset("Carseats").assign(High=lambda d: np.where(d.Sales > 8, "Yes", "No"))
CLASSES = tree("High ~ . - Sales", CARSEATS)
NUMBERS = tree("Sales ~ Price + Age", CARSEATS)


def test_a_pruned_tree_is_pruned_again_when_refitted_or_updated():
    def prune(fit):
        return fit.prune_misclass(best=9).prune_tree(k=25)

    pruned, expected = prune(CLASSES), prune(tree("High ~ . - Sales", CARSEATS[:300]))
    assert str(pruned.refit(np.arange(300))) == str(expected)
    assert str(pickle.loads(pickle.dumps(pruned)).update(data=CARSEATS[:300])) == str(expected)
    assert str(pruned.update(". ~ . - Price")) == str(prune(CLASSES.update(". ~ . - Price")))
    namespace = {**vars(islr), "data": CARSEATS}
    exec(pruned.describe().python_call, namespace)
    assert str(namespace["fit"]) == str(pruned)
    assert str(pruned.r_call).endswith("data = data), best = 9), k = 25)")


def test_pruning_a_chosen_tree_repeats_the_search_and_then_the_cut():
    found = NUMBERS.update(mincut=80)
    search = SimpleNamespace(
        python=PythonScript("fit = search()"), r=RScript(), uses=(), refit=found.refit
    )
    pruned, rows = NUMBERS.chosen_by(search).prune_tree(best=2), np.arange(300)
    assert str(pruned.refit(rows)) == str(found.refit(rows).prune_tree(best=2))
    assert str(pruned.python_code) == "fit = search()\nfit = prune_tree(fit, best=2)"


def test_each_k_of_the_sequence_gives_its_tree():
    sequence = CLASSES.prune_tree()
    assert [CLASSES.prune_tree(k=k).size for k in sequence.k] == sequence.size.tolist()


def test_asking_for_too_many_leaves_warns():
    with pytest.warns(IslrWarning, match="best=99 is more than the tree's 27 leaves"):
        assert CLASSES.prune_tree(best=99).size == 27


@pytest.mark.parametrize("options", [{"mindev": 0.002, "mincut": 3}, {"weights": "Age / 50"}])
def test_cross_validation_grows_each_fold_as_the_tree_was_grown(options):
    fit, folds = tree("Sales ~ Price + Age", CARSEATS, **options), np.arange(400) % 3
    result = fit.cv_tree(rand=pd.Series(folds)[::-1])
    for step in (0, 3):
        total = 0
        for fold in range(3):
            held, inner = folds == fold, fit.update(data=CARSEATS[folds != fold])
            errors = inner.prune_tree(k=result.k[step]).predict(CARSEATS) - CARSEATS.Sales
            total += (fit.frame.weights_or_ones * errors**2)[held].sum()
        assert result.dev[step] == pytest.approx(total)


def test_cv_tree_takes_a_seed_and_rs_way_of_naming_the_cost():
    islr.set_seed(3)
    expected = CLASSES.cv_tree(K=3, method="misclass")
    result = islr.cv_tree(CLASSES, K=3, FUN=islr.prune_misclass, seed=3)
    assert str(result) == str(expected)
    assert result.best_size == result.size[result.dev == result.dev.min()].min()
    assert "cv.tree(fit, K = 3, method" in result.describe().r_call
    assert "Cross-validated pruning" in result.report().html


def test_importance_shares_out_the_fall_in_deviance():
    table = islr.importance(CLASSES)
    assert table.Reduction.sum() == pytest.approx(CLASSES.tidy().dev[0] - CLASSES.deviance())
    assert (table.Splits.sum(), table.Splits["Urban"], table.index[0]) == (26, 0, "Price")
    assert list(tree("Sales ~ poly(Price, 3)", CARSEATS).importance().index) == ["poly(Price, 3)"]


def test_each_rule_picks_out_the_rows_of_its_leaf():
    nodes = NUMBERS.tidy().node[NUMBERS.predict(CARSEATS, type="where")].to_numpy()
    for node, rule in NUMBERS.rules().rule.items():
        holds = CARSEATS.eval(rule.replace("≥", ">=").replace("≤", "<="))
        assert holds.tolist() == (nodes == node).tolist()


def test_rows_of_zero_weight_play_no_part():
    weighted = tree("High ~ . - Sales", CARSEATS, weights=1.0 * (CARSEATS.Age > 40))
    assert str(weighted) == str(tree("High ~ . - Sales", CARSEATS, subset="Age > 40"))


def test_huge_offsets_do_not_change_the_partition():
    moved = tree("I(Sales + 1e9) ~ I(Price + 1.7e12) + Age", CARSEATS)
    assert moved.where.equals(NUMBERS.where)


def test_a_date_is_split_as_a_date():
    data = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=20), "y": np.arange(20) // 7})
    assert tree("y ~ day", data).rules().rule.iloc[0] == "day < 2020-01-07 12:00:00"


def test_a_tree_can_fit_perfectly_and_keeps_a_short_repr():
    fit = tree("Sales ~ . - High", CARSEATS, minsize=2, mindev=0)
    assert fit.deviance() == 0
    assert repr(fit).endswith("more nodes, which print() shows.")
    assert "cut to 60 of" in fit.charts()[0].title


@pytest.mark.parametrize(
    "data", [CARSEATS[:1], CARSEATS.assign(Sales=0.1), CARSEATS.assign(Price=1)]
)
def test_a_tree_with_nothing_to_split_still_works(data):
    fit = tree("Sales ~ Price", data)
    assert fit.predict(CARSEATS).to_numpy() == pytest.approx(data.Sales.mean())
    assert fit.prune_tree().size.tolist() == [1]
    assert "no splits" in str(fit.describe().findings[0])
    assert "Number of terminal nodes:  1" in str(fit.summary())
    assert fit.plot(["tree", "partition", "importance", "pruning"]).axes


@pytest.mark.parametrize("response", ["mpg", "I(mpg > 22)", "factor(origin)"])
def test_a_column_with_hundreds_of_levels_is_used_with_a_note(response):
    with pytest.warns(IslrWarning, match="levels"):
        fit = tree(f"{response} ~ name + year", dataset("Auto"))
    assert any("name has 301 levels" in note for note in fit.notes)
    assert fit.summary().used[0] == "name"


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("I(1 * (Sales > 8)) ~ Price", {}, "fitting a regression"),
        ("Sales ~ Price", {"weights": np.full(400, 1 / 400)}, "weights add up to 1"),
    ],
)
def test_hazards_warn(formula, options, message):
    with pytest.warns(IslrWarning, match=message):
        tree(formula, CARSEATS, **options)


def test_growth_stops_at_a_stated_depth():
    data = {"x": np.arange(520), "y": np.arange(520) % 2 == 0}
    with pytest.warns(IslrWarning, match="limit of 500 levels"):
        fit = tree("y ~ x", data, minsize=2, mindev=0)
    assert fit.glance().depth[0] == 500


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: tree("Sales ~ Price * Age", CARSEATS), FormulaError, r"Write Price \+ Age"),
        (lambda: tree("Sales ~ 1", CARSEATS), FormulaError, "at least one predictor"),
        (lambda: tree("Sales ~ Price + offset(Age)", CARSEATS), DataError, "offset"),
        (lambda: tree("High ~ Price", CARSEATS.assign(High="No")), DataError, "one class"),
        (lambda: NUMBERS.update(split="gini"), DataError, "Sales is a number"),
        (lambda: NUMBERS.update(mincut=8, minsize=10), DataError, "at most half"),
        (lambda: NUMBERS.update(mindev=-1), DataError, "mindev"),
        (lambda: NUMBERS.update(min_samples_leaf=3), IslrError, "called mincut="),
        (lambda: NUMBERS.prune_misclass(), DataError, "needs classes"),
        (lambda: NUMBERS.prune_tree(best=3, k=1), DataError, "not both"),
        (lambda: NUMBERS.prune_tree(best=2.5), DataError, "whole number"),
        (lambda: NUMBERS.prune_tree(k=np.nan), DataError, "k="),
        (lambda: NUMBERS.prune_tree(best=2, newdata=CARSEATS), DataError, "whole sequence"),
        (lambda: NUMBERS.cv_tree(K=401), DataError, "more folds"),
        (lambda: NUMBERS.cv_tree(rand=[1, 2]), DataError, "each of the 400 rows"),
        (lambda: NUMBERS.cv_tree(rand=[1] * 400), DataError, "one fold"),
        (lambda: CLASSES.plot("partition"), DataError, "one or two numeric"),
        (lambda: islr.coef(CLASSES), IslrError, "importance"),
    ],
)
def test_bad_input_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("leaves", [5, 9, 30])
def test_the_labels_of_a_drawn_tree_neither_collide_nor_leave_the_figure(leaves):
    fit = tree("bikers ~ hr + mnth + temp + weathersit", dataset("Bikeshare")[::5], mindev=0.001)
    figure = fit.plot(leaves=leaves)
    renderer = FigureCanvasAgg(figure).get_renderer()
    boxes = [text.get_window_extent(renderer) for text in figure.axes[0].texts]
    assert len(boxes) == 2 * leaves - 1
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert all(box.x0 >= 0 and box.x1 <= figure.bbox.x1 for box in boxes)


def test_the_partition_is_tinted_by_the_prediction():
    fit = tree("ShelveLoc ~ Sales + Price", CARSEATS)
    regions = fit.charts("partition")[0].layers[0]
    x, y = np.meshgrid(regions.x, regions.y)
    predicted = fit.predict({"Sales": x.ravel(), "Price": y.ravel()})
    assert np.array_equal(regions.codes.ravel(), predicted.cat.codes)


def test_a_tied_leaf_predicts_the_same_class_in_any_row_order():
    data = pd.DataFrame({"x": [0] * 10 + [1] * 10, "y": list("ab" * 5 + "c" * 10)})
    for start in range(3):
        fit = tree("y ~ x", data.iloc[np.roll(range(20), -start)])
        assert fit.predict(data).tolist() == list("a" * 10 + "c" * 10)


def test_a_reports_code_repeats_the_folds_of_a_private_seed():
    validated = NUMBERS.cv_tree(K=3, seed=3)
    growing, validating = str(validated.describe().python).splitlines()
    names = {"tree": tree, "cv_tree": islr.cv_tree, "data": CARSEATS}
    exec(growing, names)
    assert eval(validating, names).dev.tolist() == validated.dev.tolist()
