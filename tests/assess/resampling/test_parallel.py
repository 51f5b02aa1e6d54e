"""Every backend gives exactly the serial result."""

import os

import numpy as np
import pytest
from distributed import Client, LocalCluster, get_worker
from joblib import parallel_config

import islr_py as islr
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
    return [
        islr.cv(fit, seed=1, n_jobs=n_jobs).predictions.tolist(),
        islr.boot(fit, R=50, seed=1, n_jobs=n_jobs).t.to_numpy().tolist(),
        tuned.performances["error"].tolist(),
        noisy.t["t1"].tolist(),
    ]


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_local_backends(backend):
    with parallel_config(backend):
        assert results(2) == results(1)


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
        islr.boot(values.view(CountedArray), mean, 200, seed=1)
        survived = islr.boot(values, mean_that_stops_a_worker, 200, seed=1)
        afterwards = islr.boot(values, mean, 200, seed=1)
    assert CountedArray.times_sent == 1
    assert marker.exists()
    serial = islr.boot(values, mean, 200, seed=1)
    assert survived.t.equals(serial.t)
    assert afterwards.t.equals(serial.t)
