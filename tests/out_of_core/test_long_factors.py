"""A long factor's dummies are never formed, and the answers are still those in memory."""

import numpy as np
import pytest

from islr_py import glm, lm
from islr_py.errors import DataError, quietly
from islr_py.formula import frame
from islr_py.numerics.factor_matrix import FactorMatrix
from islr_py.out_of_core import row_reader
from tests.out_of_core.tables import both, close, made, split

TABLE = made(3_000).assign(
    shop=lambda rows: np.minimum(rows.index // 30 + rows.firm, 109).astype(str),
    floor=lambda rows: 1e6 + np.sin(rows.shop.astype(int)),
)
TABLE["shop"] = "s" + TABLE.shop
PARTS = split(TABLE, (0, 0, 1, 1_200))


@pytest.fixture(autouse=True)
def _absorbed_even_in_few_rows(monkeypatch, _small_blocks_and_no_memory):
    monkeypatch.setattr(frame, "_FEWEST_CELLS", 0)
    monkeypatch.setattr(row_reader, "_CELLS_AT_ONCE", 10_000)


@pytest.mark.parametrize(
    ("model", "formula", "options"),
    [
        (lm, "y ~ x + shop + I(1e9 + z)", {"weights": "w"}),
        (lm, "y ~ 0 + shop + factor(firm) + x", {"offset": "z"}),
        (lm, "y ~ shop + floor + x", {}),
        (glm, "size ~ x + shop + floor", {"family": "Gamma", "link": "log"}),
    ],
)
def test_the_fit_is_that_in_memory(model, formula, options):
    fit, whole = both(model, formula, TABLE, PARTS, **options)
    assert fit.notes == whole.notes
    with quietly():
        for verb in ("coef", "vcov", "glance", "anova"):
            close(*(getattr(each, verb)() for each in (fit, whole)))
        close(fit.vcov(cluster="day"), whole.vcov(cluster="day"))
        close(fit.hatvalues().compute(), whole.hatvalues().reindex(TABLE.index))


def test_no_block_gets_a_column_for_each_level(monkeypatch):
    cells, made_dense = [0], FactorMatrix.__array__

    def counted(x, *arguments, **keywords):
        cells.append(len(x) * x.width)
        return made_dense(x, *arguments, **keywords)

    monkeypatch.setattr(FactorMatrix, "__array__", counted)
    monkeypatch.setattr(frame.ModelFrame, "matrix", None)
    with quietly():
        lm("y ~ x + shop", PARTS).hatvalues().compute()
        glm("size ~ x + shop", PARTS, family="Gamma", link="log")
    assert max(cells) == 0


@pytest.mark.parametrize("smaller", ["x", "x + shop", "floor + factor(k)"])
def test_nested_fits_are_compared(smaller):
    pairs = [
        both(glm, f"count ~ {terms}", TABLE, PARTS, family="quasipoisson")
        for terms in (smaller, "z + shop + x + factor(k)")
    ]
    with quietly():
        for test in ("F", "Rao"):
            close(*(a.anova(b, test=test) for a, b in zip(*pairs, strict=True)), 1e-7)
        with pytest.raises(DataError, match="not nested"):
            pairs[0][0].update(". ~ . + other").anova(pairs[1][0])


def test_a_slope_is_profiled_beside_many_separated_levels():
    fit, whole = both(glm, "I(y > 2) ~ z + shop", TABLE, PARTS, family="binomial")
    assert whole.unbounded.sum() > 10
    assert list(fit.unbounded) == list(whole.unbounded)
    close(fit.confint("z"), whole.confint("z"), 1e-5)
