import warnings

import pytest

import islr_py as islr


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr("islr_py.data.long_text.CHARACTERS_AT_A_TIME", 9_000)
    monkeypatch.setattr("islr_py.scoring.pieces.CELLS_AT_A_TIME", 500)


@pytest.fixture
def score(tmp_path):
    """Score a file, or text, and give the output's path and the warnings."""

    def scored(fit, source, output="scored.csv", **options):
        if isinstance(source, str):
            text, source = source, tmp_path / "new.csv"
            source.write_bytes(text.encode(options.get("encoding", "utf-8")))
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            path = islr.predict_file(fit, source, tmp_path / output, **options)
        return path, [str(warning.message) for warning in caught]

    return scored


@pytest.fixture(scope="session")
def line():
    """Predicts 2x, and 10 more in group b, for x from 0 to 10."""
    data = {"y": [-1, 1, 19, 21, 10, 30], "x": [0, 0, 10, 10, 0, 10], "g": list("aaaabb")}
    return islr.lm("y ~ x + g", data).without_training()
