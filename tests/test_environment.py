"""Ctrl-C, threads, narrow encodings and a missing extra."""

import ast
import io
import os
import signal
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import matplotlib
import pytest
from matplotlib import pyplot

import islr_py as islr
from islr_py.numerics import interruptible, support_vectors
from islr_py.numerics.interruptible import interruptibly
from islr_py.results.console import survive_any_console
from islr_py.results.wording import all_names, built_in
from tests.support import dataset


@pytest.mark.parametrize("formula", ["mpg ~ wt + hp", "factor(cyl) ~ wt + hp"])
@pytest.mark.parametrize("iterations", [0, 32])
def test_a_long_svm_moves_to_another_process_and_keeps_its_digits(monkeypatch, formula, iterations):
    moved = []
    monkeypatch.setattr(
        support_vectors, "interruptibly", lambda call: moved.append(call) or interruptibly(call)
    )
    fit = partial(islr.svm, formula, dataset("mtcars"), cost=100, kernel="linear")
    here = fit()
    assert not moved
    monkeypatch.setattr(support_vectors, "_brief_iterations", lambda *_: iterations)
    there = fit()
    assert moved
    assert islr.coef(there).equals(islr.coef(here))


def test_an_error_in_the_other_process_is_raised_here():
    with pytest.raises(ValueError, match="invalid literal"):
        interruptibly(partial(int, "x"))


@pytest.mark.skipif(os.name != "posix", reason="sends a Unix signal")
def test_ctrl_c_ends_the_other_process(monkeypatch):
    worker, exchange = interruptibly(os.getpid), interruptible._exchange

    def interrupting(*arguments):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return exchange(*arguments)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with monkeypatch.context() as patch:
        patch.setattr(interruptible, "_exchange", interrupting)
        with pytest.raises(KeyboardInterrupt):
            interruptibly(partial(time.sleep, 60))
    signal.signal(signal.SIGINT, before)
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)
    assert interruptibly(os.getpid) != worker


def test_reports_and_plots_in_threads_are_the_serial_ones():
    fit = islr.lm("dist ~ speed", dataset("cars"))

    def page():
        return islr.report(fit).html

    def fonts():
        return islr.plot(fit, which=1).axes[0].yaxis.label.get_family()

    with matplotlib.rc_context({"font.family": "serif"}):
        expected = {page: page(), fonts: fonts()}
        settings = dict(matplotlib.rcParams)
        jobs = [page, page, *[fonts] * 6]
        with ThreadPoolExecutor(3) as pool:
            made = list(pool.map(lambda job: job(), jobs))
        assert dict(matplotlib.rcParams) == settings
    pyplot.close("all")
    assert made == [expected[job] for job in jobs]


def test_svm_in_threads_leaves_the_warning_filters():
    fit = partial(islr.svm, "mpg ~ wt", dataset("mtcars"))
    fit()
    filters = list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: fit(), range(20)))
    assert warnings.filters == filters


def printed(monkeypatch, value, encoding):
    stream = io.TextIOWrapper(io.BytesIO(), encoding)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stream)
        patch.setattr(sys, "stderr", stream)
        survive_any_console()
        print(value, end="", flush=True)
    return stream.buffer.getvalue().decode(encoding)


@pytest.mark.parametrize(
    ("encoding", "expected"),
    [
        ("ascii", r"R^2 >= -3 x 10^-12 +/- 10^15, lambda beta_1 \xe9 \u5e74"),
        ("cp1252", r"R² >= -3 × 10^-12 ± 10¹[exponent 15], lambda beta_1 é \u5e74"),
        ("gbk", "R^2 ≥ -3 × 10^-12 ± 10^15, λ β_1 é 年"),
    ],
)
def test_symbols_are_spelt_out_only_where_the_encoding_lacks_them(monkeypatch, encoding, expected):
    assert printed(monkeypatch, "R² ≥ −3 × 10⁻¹² ± 10¹⁵, λ β₁ é 年", encoding) == expected


def test_every_symbol_in_the_packages_own_strings_has_a_spelling(monkeypatch):
    symbols = set()
    for path in Path(islr.__file__).parent.rglob("*.py"):
        if path.parent.name in ("plots", "reporting", "data") or path.name == "console.py":
            continue
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.Constant) and id(node) not in docstrings:
                symbols |= {c for c in str(node.value) if not c.isascii()}
    symbols |= {c for name in all_names() for c in built_in(name) if not c.isascii()}
    assert "²" in symbols
    assert [c for c in sorted(symbols) if "\\" in printed(monkeypatch, c, "ascii")] == []


def test_importing_the_package_is_enough_for_a_narrow_encoding():
    code = "from islr_py import *; print(check(lm('mpg ~ horsepower', load_data('Auto'))), '−1')"
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, env=env)
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout.rstrip().endswith(b"-1")


def test_bart_without_its_extra_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "stochtree", None)
    with pytest.raises(ImportError, match=r'pip install "\.\[bart\]"'):
        islr.bart("dist ~ speed", dataset("cars"))
