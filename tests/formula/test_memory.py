"""Work that memory cannot hold is refused, in a process with a cap on its memory and time."""

import subprocess
import sys

import pytest

SCRIPT = """
import resource
import numpy as np, pandas as pd, psutil
from islr_py import DataError, lm, pcr, rnorm

rows = np.arange(100_000)
data = pd.DataFrame({"y": np.sin(rows), "x": np.cos(rows), "g": rows % 1000, "id": rows % 15_000})
lm("y ~ poly(x, 2)", data)
cap = psutil.Process().memory_info().vms + 700_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for right in [
    "x:factor(g)",
    "C(factor(id), sum)",
    "factor(g) + factor(id)",
    " + ".join(f"I(x + {k})" for k in range(600)),
    " + ".join(f"I(x > mean({k}:{k + 9_999_999}))" for k in range(100)),
    "I(x > max(" + ", ".join(["seq(0, 1, length.out = 1e7)"] * 100) + "))",
    "I(x > max(1:1e7" + " + 1" * 100 + "))",
    "I(x > max(poly(1:1e7, 50)))",
    "factor(g %% 200)",
]:
    try:
        print("fitted", len(lm(f"y ~ {right}", data).coef()))
    except DataError as error:
        print(repr(str(error)[:600]))
for work in [lambda: pcr("y ~ factor(g %% 200)", data), lambda: rnorm(99_000_000)]:
    try:
        work()
    except DataError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces RLIMIT_AS.")
def test_work_past_the_free_memory_is_refused():
    run = subprocess.run(
        [sys.executable, "-c", SCRIPT], capture_output=True, text=True, timeout=120
    )
    assert run.returncode == 0, run.stderr
    expected = [
        "GB that is free. Use fewer rows or columns. x:factor(g) alone makes 1,000 columns",
        "Its contrasts are a square of its levels. The work needs about 3.60 GB",
        "fitted 15999",
        "computes too many columns",
        *["30,000,000 values in all"] * 3,
        "the limit is one for each row",
        "fitted 200",
        "needs about 0.83 GB",
        "There is not enough memory. Unable to allocate",
    ]
    for line, words in zip(run.stdout.splitlines(), expected, strict=True):
        assert words in line
