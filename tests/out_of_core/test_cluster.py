"""On a real cluster: two worker processes on the loopback address."""

import os
from pathlib import Path

import dask
import pytest
from distributed import Client, LocalCluster

from islr_py import glm, lm
from islr_py.errors import DataError
from tests.out_of_core.tables import TABLE, alike, both, close, split


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 100}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as workers,
        Client(workers, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def _on_the_cluster(cluster, _small_blocks_and_no_memory):
    with dask.config.set(scheduler=cluster), cluster.as_current():
        yield


def test_lm_gives_the_answer_in_memory_with_late_levels_and_empty_partitions(cluster):
    fit, whole = both(lm, "y ~ ns(x, 3) + g + factor(k)", weights="w")
    assert fit.xlevels["g"][0] == "a"
    assert "a" not in set(TABLE.g[:800])
    alike(fit, whole)
    close(fit.vcov(cluster="firm"), whole.vcov(cluster="firm"))
    close(fit.rstudent().compute(), whole.rstudent().reindex(TABLE.index))
    done = cluster.run(lambda dask_worker: (os.getpid(), dask_worker.state.executed_count))
    assert len({pid for pid, n_tasks in done.values() if n_tasks} - {os.getpid()}) == 2


def test_glm_gives_the_answer_in_memory():
    alike(*both(glm, "yes ~ x + g", family="binomial"))


def test_an_error_on_a_worker_is_the_usual_one():
    with pytest.raises(DataError, match="undefined because x is negative"):
        lm("y ~ log(x)", split(TABLE))


def test_a_worker_may_be_lost_part_way(tmp_path):
    def dying(part, log=str(tmp_path / "reads")):
        """The last partition ends its worker the second time that it is read: after the survey."""
        if len(part) == 50:
            with open(log, "a") as file:
                print(os.getpid(), file=file)
            if len(Path(log).read_text().split()) == 2:
                os._exit(1)
        return part

    frame = split(TABLE)
    alike(*both(lm, "y ~ x + z", frame=frame.map_partitions(dying, meta=frame._meta)))
    _, lost, *later = (tmp_path / "reads").read_text().split()
    assert later
    assert lost not in later
