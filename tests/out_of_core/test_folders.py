"""Folders of Parquet files, from Python and from the command line."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py import lm
from islr_py.cli.command import main
from islr_py.data import parquet_folders
from islr_py.errors import DataError, IslrWarning, quietly
from tests.out_of_core.tables import TABLE, alike, both, close

PLAIN = TABLE.iloc[3:].reset_index(drop=True)


@pytest.fixture
def folder(tmp_path):
    """Eleven files, of which one is empty, beside what writers leave."""
    for k, start in enumerate(range(0, 1_000, 90)):
        PLAIN.iloc[start : start + 90].to_parquet(tmp_path / f"part.{k}.parquet", index=False)
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / "README.md").write_text("Not data.")
    return tmp_path


def test_a_folder_is_its_files_in_order(folder):
    fit, whole = both(lm, "y ~ x + g + h + day", PLAIN, str(folder))
    alike(fit, whole)
    close(fit.residuals().compute(), whole.residuals())
    close(whole.predict(folder).loc[500:509].compute(), whole.fitted().loc[500:509])


def test_only_the_columns_used_are_read(folder, monkeypatch):
    read, original = set(), parquet_folders.from_parquet

    def recording(table, parquet):
        read.update(table.column_names if len(table) else ())
        return original(table, parquet)

    monkeypatch.setattr(parquet_folders, "from_parquet", recording)
    fit = lm("y ~ scale(x) + g", folder, weights="w")
    fit.vcov(cluster="firm"), fit.hatvalues().compute(), fit.predict(folder).compute()
    assert read == {"y", "x", "g", "w", "firm"}


def test_a_long_file_is_read_by_row_groups(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet_folders, "_CELLS_AT_ONCE", 4_000)
    PLAIN.to_parquet(tmp_path / "all.parquet", row_group_size=100)
    fit, whole = both(lm, "y ~ x + g", PLAIN, tmp_path)
    assert fit.fitted().npartitions == 5
    alike(fit, whole)


def test_folders_names_are_columns_of_their_own_type(tmp_path):
    table = PLAIN.assign(place=np.where(PLAIN.z > 3, "New York", "a/b"))
    table.to_parquet(tmp_path, partition_cols=["k", "place", "flag"])
    alike(*both(lm, "y ~ k + place + flag + x", table, tmp_path))
    # Dask's own reader makes factors of them, and so the fit does.
    fit = lm("y ~ k + x", dd.read_parquet(tmp_path))
    close(fit.coef().to_numpy(), lm("y ~ factor(k) + x", table).coef().to_numpy())


def test_each_file_keeps_its_own_types(tmp_path):
    first = PLAIN[:400].assign(x=PLAIN.x.round().astype(int), g=None, day=PLAIN.day.dt.date)
    first.to_parquet(tmp_path / "a.parquet")
    PLAIN[400:].to_parquet(tmp_path / "b.parquet")
    table = PLAIN.assign(x=PLAIN.x.mask(PLAIN.index < 400, first.x), g=PLAIN.g[400:])
    for formula in ("y ~ x + day", "y ~ g"):
        alike(*both(lm, formula, table, tmp_path))


def test_a_named_index_is_kept_and_is_no_predictor(tmp_path):
    table = PLAIN[["y", "x"]].rename(index="id{}".format).rename_axis("id")
    for name, part in {"a": table[:400], "b": table[400:]}.items():
        part.to_parquet(tmp_path / f"{name}.parquet")
    fit, whole = both(lm, "y ~ .", table, tmp_path)
    close(fit.hatvalues().compute(), whole.hatvalues())


@pytest.mark.parametrize("layout", ["by key", "one range", "a range and labels", "row groups"])
def test_the_labels_of_a_filtered_table_are_kept(tmp_path, monkeypatch, layout):
    table = PLAIN[["y", "x"]].dropna().assign(k=lambda rows: rows.index % 3).query("y > 1")
    if layout == "by key":
        table.to_parquet(tmp_path, partition_cols=["k"])
    elif layout == "one range":
        table = table.set_axis(pd.RangeIndex(7, 7 + len(table)))
        table.to_parquet(tmp_path / "a.parquet")
    else:
        even = table[:100].set_axis(pd.RangeIndex(5_000, 5_200, 2))
        even.to_parquet(tmp_path / "a.parquet", row_group_size=30)
        table[100:].to_parquet(tmp_path / "b.parquet", row_group_size=30)
        table = pd.concat([even, table[100:]])
    if layout == "row groups":
        monkeypatch.setattr(parquet_folders, "_CELLS_AT_ONCE", 100)
    fit, whole = both(lm, "y ~ .", table, tmp_path)
    close(fit.residuals().compute().sort_index(), whole.residuals().sort_index())


def test_files_that_change_are_noticed(folder):
    fit = lm("y ~ x", folder)
    PLAIN[:90].assign(y=0.0).to_parquet(folder / "part.0.parquet", index=False)
    for vcov in ("HC1", "~ firm"):
        with pytest.raises(DataError, match="The table has changed"):
            fit.summary(vcov=vcov)
    assert "Residuals" in str(fit.summary())


def test_bad_folders_are_refused(folder, tmp_path_factory):
    with pytest.raises(DataError, match="no Parquet files"):
        lm("y ~ x", tmp_path_factory.mktemp("empty"))
    PLAIN[:0].to_parquet((rowless := tmp_path_factory.mktemp("rowless")) / "a.parquet")
    with pytest.raises(DataError, match="has no rows"):
        lm("y ~ x + g", rowless)
    PLAIN.drop(columns="z").to_parquet(folder / "z.parquet")
    with pytest.raises(DataError, match=r"only one of .* has 'z'"):
        lm("y ~ x", folder)
    (folder / "z.parquet").write_text("cut short")
    with pytest.raises(DataError, match=r"Cannot read 'z\.parquet'"):
        lm("y ~ x", folder)


@pytest.mark.usefixtures("_memory")
def test_another_model_collects_a_small_folder(folder):
    with pytest.warns(IslrWarning, match="only lm.. and glm.. .* collected: it has 897 rows"):
        fit = islr.lda("yes ~ x + h", folder)
    close(fit.predict(PLAIN, type="prob"), islr.lda("yes ~ x + h", PLAIN).predict(type="prob"))


def test_the_command_takes_a_folder(folder, tmp_path_factory, capsys):
    saved = tmp_path_factory.mktemp("out") / "m.islr"
    assert main(["lm", "y ~ x + g", f"{folder}/", "--save", str(saved), "--check"]) == 0
    with quietly():
        assert str(lm("y ~ x + g", PLAIN).summary()).strip() in capsys.readouterr().out
    assert islr.load_model(saved).nobs() == 897
    assert main(["tree", "y ~ x", str(folder)]) == 1
    assert "needs the whole table" in capsys.readouterr().err
