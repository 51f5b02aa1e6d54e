"""Every backend gives exactly the serial result."""

import os

import numpy as np
import pytest
from distributed import Client, LocalCluster, get_worker
from joblib import cpu_count, parallel_config
from joblib.parallel import ThreadingBackend

import islr_py as islr
from islr_py.numerics.threads import thread_count
from tests.support import dataset


def results(n_jobs):
    fit = islr.lm("mpg ~ ns(wt, 2)", dataset("mtcars"))
    degrees = {"d": [1, 2]}
    tuned = islr.tune(
        islr.lm, "dist ~ poly(speed, d)", dataset("cars"), degrees, seed=1, n_jobs=n_jobs
    )
    noisy = islr.boot(
        np.arange(9), lambda x, i: x[i].sum() + islr.rnorm(1), 20, seed=1, n_jobs=n_jobs
    )
    cars = dataset("mtcars")
    # Threads that ran here first must not leave a forked worker waiting for them.
    boosted = islr.gbm("mpg ~ wt + hp", cars, n_trees=5, n_minobsinnode=2, seed=1, n_jobs=2)
    forest = islr.random_forest("mpg ~ wt + hp", cars, ntree=25, seed=1, n_jobs=2)
    return [
        str(islr.compare([fit, boosted, forest], k=3, seed=1, n_jobs=n_jobs)),
        str(islr.cv_glm(cars, islr.glm("mpg ~ wt", cars), K=3, seed=1, n_jobs=n_jobs)),
        islr.cv(fit, seed=1, n_jobs=n_jobs).predictions.tolist(),
        islr.boot(fit, R=50, seed=1, n_jobs=n_jobs).t.to_numpy().tolist(),
        tuned.performances["error"].tolist(),
        noisy.t["t1"].tolist(),
    ]


class WholeLists(ThreadingBackend):
    """Like some other libraries' backends, it gives no result until it has them all."""

    supports_return_generator = False


@pytest.mark.parametrize(
    "backend", ["threading", "loky", "multiprocessing", WholeLists(nesting_level=0)]
)
def test_local_backends(backend):
    with parallel_config(backend):
        assert results(2) == results(1)


def test_a_backend_does_not_choose_a_models_threads(monkeypatch):
    import lightgbm

    asked, booster = [], lightgbm.Booster.__init__

    def recording(self, params=None, *arguments, **keywords):
        asked.append((params or {}).get("num_threads"))
        booster(self, params, *arguments, **keywords)

    monkeypatch.setattr(lightgbm.Booster, "__init__", recording)
    # Like Dask's, this backend answers with its own size whatever it is asked for.
    with parallel_config("sequential"):
        islr.gbm("mpg ~ wt", dataset("mtcars"), n_trees=2, n_minobsinnode=2, n_jobs=2)
    assert asked[0] == 2


class CountedArray(np.ndarray):
    """Counts how often this process serialises it."""

    times_sent = 0

    def __reduce_ex__(self, protocol):
        type(self).times_sent += 1
        return np.asarray(self).__reduce_ex__(protocol)


def test_a_dask_cluster_even_when_a_worker_is_lost(tmp_path):
    marker = tmp_path / "lost"

    def mean(x, index):
        return x[index].mean()

    def mean_that_stops_a_worker(x, index):
        if index[0] == 7 and not marker.exists():
            marker.write_text(get_worker().address)
            os._exit(1)
        return x[index].mean()

    values = np.arange(20.0)
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path,
        ) as cluster,
        Client(cluster),
        parallel_config("dask"),
    ):
        assert results(None) == results(1)
        assert [thread_count(n) for n in (1, 3, -1)] == [1, 3, cpu_count()]
        islr.boot(values.view(CountedArray), mean, 200, seed=1)
        survived = islr.boot(values, mean_that_stops_a_worker, 200, seed=1)
        afterwards = islr.boot(values, mean, 200, seed=1)
    assert CountedArray.times_sent == 1
    assert marker.exists()
    serial = islr.boot(values, mean, 200, seed=1)
    assert survived.t.equals(serial.t)
    assert afterwards.t.equals(serial.t)
