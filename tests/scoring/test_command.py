"""``islr MODEL --save`` and ``islr predict``."""

import shlex

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py.cli.command import main

SEATS = islr.load_data("Carseats")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    SEATS.to_csv("new.csv", index=False)

    def command(text):
        return (main(shlex.split(text)), *capsys.readouterr())

    assert command("lm 'Sales ~ Price + US' Carseats --save m.islr")[::2] == (0, "Wrote m.islr\n")
    return command


def test_a_saved_model_scores_a_file(run):
    status, out, err = run("predict m.islr new.csv -o s.csv --interval prediction --level 0.8")
    assert (status, out, err) == (0, "", "Wrote s.csv\n")
    expected = islr.lm("Sales ~ Price + US", SEATS).predict(SEATS, interval="prediction", level=0.8)
    np.testing.assert_allclose(pd.read_csv("s.csv")[[".fitted", ".lower", ".upper"]], expected)
    assert islr.load_model("m.islr").training is None
    run("lm 'Sales ~ Price' Carseats --save m.islr --save-data")
    assert len(islr.load_model("m.islr").residuals()) == len(SEATS)


def test_a_models_own_choices_are_options(run):
    assert run("predict m.islr new.csv -o s.parquet --interval pred --weights 1/Age")[0] == 0
    fit = islr.lm("Sales ~ Price + US", SEATS)
    expected = fit.predict(SEATS, interval="prediction", weights=1 / SEATS.Age)
    np.testing.assert_allclose(pd.read_parquet("s.parquet")[".upper"], expected.upr)


def test_saved_components_score_without_their_rows(run):
    run("prcomp '~ Price + Age' Carseats --scale --save m.islr")
    assert run("predict m.islr new.csv -o s.csv")[0] == 0
    expected = islr.prcomp(SEATS[["Price", "Age"]], scale=True).x
    np.testing.assert_allclose(pd.read_csv("s.csv")[[".fittedPC1", ".fittedPC2"]], expected)


def test_new_levels_and_ranges_are_reported(run, tmp_path):
    (tmp_path / "new.txt").write_text("Price\tUS\n192\tNo\n100\tMaybe\n")
    status, _, err = run("predict m.islr new.txt -o s.csv --sep tab")
    assert (status, err[:41]) == (1, "islr: Line 3 of 'new.txt': US has 'Maybe'")
    assert '--unseen "nan"' in err
    status, _, err = run("predict m.islr new.txt -o s.csv --unseen nan")
    assert (status, "US has 'Maybe' in 1 row" in err) == (0, True)
    assert "Price is outside its training range (24 to 191) in 1 row" in err


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("predict m.islr new.csv -o m.islr", 1, "would overwrite the model"),
        ("predict m.islr new.csv -o new.csv", 1, "would overwrite the data"),
        ("predict new.csv m.islr -o s.csv", 1, "'new.csv' is not"),
        ("predict m.islr new.csv", 2, "-o/--output"),
        ("predict -o s.csv m.islr new.csv", 2, "comes first"),
        ("predict m.islr new.csv -o s.csv --threshold 0.2", 2, "no option --threshold"),
        ("lm 'Sales ~ Price' Carseats --save m.csv", 1, "must end in .islr"),
        ("lm 'Sales ~ Price' Carseats --save-data", 2, "add --save"),
    ],
)
def test_mistakes_write_nothing(run, tmp_path, command, status, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    found, _, err = run(command)
    assert (found, message in err) == (status, True), err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
