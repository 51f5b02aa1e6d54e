import dask
import pytest

from islr_py.data import partitioned
from islr_py.out_of_core import row_reader


@pytest.fixture(autouse=True)
def _small_blocks_and_no_memory(monkeypatch):
    """Any attempt to collect a table is an error, and each partition has several blocks."""
    monkeypatch.setattr(partitioned, "free_memory", lambda: 0)
    monkeypatch.setattr(row_reader, "_CELLS_AT_ONCE", 2_500)
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture
def _memory(monkeypatch):
    monkeypatch.setattr(partitioned, "free_memory", lambda: 10**9)
