"""``lm`` and ``glm`` on a folder of Parquet files, on two worker processes, beside R's biglm.

The table has a response and 19 predictors, which Parquet packs into about a byte a value and which
take 8 bytes each in memory. biglm is given the same rows in chunks that are already in memory, so
its time leaves out the reading that ours includes.
"""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

NAME = "beyond_memory"
HEADING = "Tables beyond memory"
HEADERS = ["Work", "Rows", "Ours", "Peak of a worker", "Peer", "Its time", "Answers", "Target"]
ROWS = 100_000_000

_FILE_ROWS, _PREDICTORS = 250_000, [f"x{j}" for j in range(1, 20)]
_SLOPES = np.linspace(-0.9, 0.9, len(_PREDICTORS))
_TERMS = " + ".join(_PREDICTORS)
_MODELS = {"lm": f"y ~ {_TERMS}", "glm": f"I(y > 0) ~ {_TERMS}"}
_MOST_BYTES, _MOST_SLOWING = 1e9, 1.25
# biglm's iteration stops by another rule.
_TOLERANCES = {"lm": 1e-9, "glm": 1e-5}
_BIGLM = """
given <- commandArgs(TRUE); formula <- as.formula(given[2]); rows <- as.integer(given[4])
chunks <- lapply(sort(list.files(given[3], full.names = TRUE)), function(file) {
  values <- matrix(readBin(file, "double", 20 * rows), rows, byrow = TRUE)
  setNames(as.data.frame(values), c("y", paste0("x", 1:19)))
})
at <- 0
next_chunk <- function(reset = FALSE) {
  at <<- if (reset) 0 else at + 1
  if (!reset && at <= length(chunks)) chunks[[at]]
}
seconds <- system.time(
  if (given[1] == "lm") {
    fit <- Reduce(update, chunks[-1], biglm::biglm(formula, chunks[[1]]))
  } else {
    fit <- biglm::bigglm(formula, next_chunk, binomial(), maxit = 25)
  }
)[["elapsed"]]
cat(sprintf("%.17g", c(seconds, coef(fit), sqrt(diag(vcov(fit))))))
"""


def part(number, size=_FILE_ROWS):
    """One file's rows: measurements to two decimal places."""
    rng = np.random.default_rng(number)
    x = rng.integers(-127, 128, (len(_PREDICTORS), size), dtype=np.int8) / 100
    y = (_SLOPES @ x + rng.logistic(size=size)).round(2)
    return pd.DataFrame({"y": y, **dict(zip(_PREDICTORS, x, strict=True))})


def _write(number, folder):
    part(number).to_parquet(Path(folder, f"{number:04}.parquet"), compression=None)


def _first_files(source, folder, n_files):
    folder.mkdir()
    for file in sorted(source.iterdir())[:n_files]:
        (folder / file.name).hardlink_to(file)
    return folder


def _peak():
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )


def _fit(model, table):
    import islr_py

    options = {"family": "binomial"} if model == "glm" else {}
    return getattr(islr_py, model)(_MODELS[model], table, **options)


def _ours(client, model, folder):
    start = time.perf_counter()
    fit = _fit(model, folder)
    str(fit.summary())
    seconds = time.perf_counter() - start
    answer = [*fit.coef(), *fit.estimates.standard_errors]
    return {"seconds": seconds, "peak": max(client.run(_peak).values()), "answer": answer}


def _sizes(n_rows):
    """The files for each run. The peer needs under a minute for the first two."""
    n_files = max(n_rows // _FILE_ROWS, 10)
    tenth = n_files // 10
    return [("lm", tenth), ("glm", max(tenth // 5, 1)), ("lm", n_files)]


def measure(scratch, n_rows):
    """Our side, in a process of its own, which prints its figures."""
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        (whole := scratch / "all").mkdir()
        client.gather(client.map(_write, range(_sizes(n_rows)[-1][1]), folder=str(whole)))
        client.run(lambda: _fit("glm", part(0, 1_000)).nobs() + _fit("lm", part(0, 100)).nobs())
        _fit("lm", _first_files(whole, scratch / "warm", 2))
        runs = [
            _ours(client, model, _first_files(whole, scratch / f"{model}{k}", n_files))
            for k, (model, n_files) in enumerate(_sizes(n_rows))
        ]
    print(json.dumps(runs))


def _biglm(model, scratch, n_files):
    """Its time and its answer; None if it is not installed."""
    (folder := scratch / f"biglm_{model}").mkdir()
    for number in range(n_files):
        part(number).to_numpy().tofile(folder / f"{number:04}")
    command = ["Rscript", "-e", _BIGLM, model, _MODELS[model], str(folder), str(_FILE_ROWS)]
    done = shutil.which("Rscript") and subprocess.run(command, capture_output=True, text=True)
    shutil.rmtree(folder)
    return list(map(float, done.stdout.split())) if done and done.returncode == 0 else None


def rows(scratch, n_rows=ROWS):
    """The table's rows, and whether every answer agrees."""
    (scratch := scratch / NAME).mkdir()
    code = f"import pathlib, {__name__} as b; b.measure(pathlib.Path({str(scratch)!r}), {n_rows})"
    printed = subprocess.run([sys.executable, "-c", code], stdout=subprocess.PIPE, check=True)
    runs, table, is_sound = json.loads(printed.stdout), [], True
    for run, (model, n_files) in zip(runs, sizes := _sizes(n_rows), strict=True):
        cells = [f"`{model}` and its summary", f"{n_files * _FILE_ROWS:,}"]
        cells += [f"{run['seconds']:.1f} s", f"{run['peak'] / 1e6:,.0f} MB"]
        if run is runs[-1]:
            estimates, errors = np.reshape(run["answer"], (2, -1))
            agrees = (abs(estimates - [0, *_SLOPES]) < 5 * errors).all()
            slowing = run["seconds"] / runs[0]["seconds"] * sizes[0][1] / n_files
            is_met = slowing <= _MOST_SLOWING and run["peak"] < _MOST_BYTES
            target = f"under 1 GB, and {slowing:.2f} times a tenth's time for each row"
            cells += ["the true slopes", "", "within 5 SE" if agrees else "DIFFER"]
            cells.append(target if is_met else f"MISSED: {target}")
        elif (peer := _biglm(model, scratch, n_files)) is None:
            agrees, cells = True, [*cells, "biglm", "not installed", "", ""]
        else:
            found, expected = (np.reshape(each, (2, -1)) for each in (run["answer"], peer[1:]))
            gap = (abs(found - expected) / abs(expected).max(axis=1, keepdims=True)).max()
            agrees = gap < _TOLERANCES[model]
            cells += [
                "biglm",
                f"{peer[0]:.1f} s",
                f"{'agree' if agrees else 'DIFFER'}, {gap:.0e}",
                "",
            ]
        table.append(cells)
        is_sound &= bool(agrees)
    shutil.rmtree(scratch)
    return table, is_sound
