"""Progress bars are for someone who is watching."""

import io
import sys

import pytest

from islr_py import progress


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_bar_is_drawn_on_a_terminal_and_not_in_a_file(monkeypatch, is_terminal):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "_SECONDS_BEFORE_SHOWING", 0)
    with progress.progress_bar(2, "Working") as bar:
        bar.update()
    assert ("Working" in stream.getvalue()) == is_terminal
