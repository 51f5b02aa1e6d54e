"""The labs show each statistical warning where a reader would meet it."""

import warnings

import pytest

from islr_py import IslrWarning


@pytest.fixture(autouse=True)
def warnings_are_part_of_the_output(monkeypatch):
    def show(message, category, *place):
        if category is IslrWarning:
            print(f"IslrWarning: {message}")

    warnings.simplefilter("always", IslrWarning)
    monkeypatch.setattr(warnings, "showwarning", show)
