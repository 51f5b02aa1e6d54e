import pytest

from islr_py.reporting.output import publish
from tests.reporting.specimen import specimen


@pytest.fixture(scope="session")
def specimen_report():
    return publish(specimen())
