import pytest

from islr_py.reporting.output import publish
from tests.reporting.fits import awkward_report
from tests.reporting.specimen import specimen


@pytest.fixture(scope="session")
def specimen_report():
    return publish(specimen())


@pytest.fixture(scope="session")
def real_report():
    return awkward_report()
