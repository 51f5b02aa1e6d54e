"""Settings shared by the tests and by the examples in docstrings and the manual."""

import ctypes.util
import os
import shutil
import warnings
from contextlib import nullcontext
from pathlib import Path
from unittest import mock

import pytest

# The tests run in parallel processes, which would fight over the cores with their own threads.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("MPLBACKEND", "Agg")

GUIDES = Path(__file__).parent / "docs" / "guides"
LABS = GUIDES.with_name("labs")
MODEL_PAGES = GUIDES.with_name("models")

PROGRAMS = {
    "browser": ("Chromium", lambda: shutil.which("chromium")),
    "pdf": ("Pango", lambda: ctypes.util.find_library("pango-1.0")),
}


def pytest_configure():
    """Tests list the models, and put the registry back as they found it."""
    from islr_py.core.model_info import all_models

    all_models()


def pytest_runtest_setup(item):
    """A developer may lack Pango or Chromium. CI must have them, and skips nothing."""
    for marker, (program, is_installed) in PROGRAMS.items():
        if item.get_closest_marker(marker) and not os.environ.get("CI") and not is_installed():
            pytest.skip(f"{program} is not installed")


@pytest.fixture(autouse=True)
def examples_write_to_a_scratch_folder(request):
    """The manual's examples read and write files under plain names, as a reader would."""
    if isinstance(request.node, pytest.DoctestItem):
        folder = request.getfixturevalue("tmp_path")
        request.getfixturevalue("monkeypatch").chdir(folder)
        if request.path.parent == GUIDES:
            shutil.copytree(GUIDES / "data", folder, dirs_exist_ok=True)


@pytest.fixture(autouse=True)
def lessons_show_their_warnings(request):
    """The guides, labs and models' pages show each statistical warning where a reader meets it."""
    from islr_py import IslrWarning

    def show(message, category, *place):
        if category is IslrWarning:
            print(f"IslrWarning: {message}")

    if request.path.parent in (GUIDES, LABS, MODEL_PAGES):
        warnings.simplefilter("always", IslrWarning)
        request.getfixturevalue("monkeypatch").setattr(warnings, "showwarning", show)


@pytest.fixture(autouse=True)
def examples_leave_no_model_declared(request):
    """Tests that run later in the same process list the models."""
    from islr_py.core.model_info import MODELS

    is_example = isinstance(request.node, pytest.DoctestItem)
    with mock.patch.dict(MODELS) if is_example else nullcontext():
        yield
