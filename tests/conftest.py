import logging
import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# Tests run side by side, and spinning BLAS threads would starve each other.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

REAL_DATA = Path(os.environ.get("PLUMEWATCH_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA.is_dir():
        pytest.skip(f"needs real footage in {REAL_DATA} (set PLUMEWATCH_DATA)")
    return REAL_DATA


@pytest.fixture(autouse=True)
def _default_log_levels():
    """A command that runs in this process sets log levels, which would reach the next test."""
    for name in list(logging.root.manager.loggerDict):
        if name.startswith("plumewatch"):
            logging.getLogger(name).setLevel(logging.NOTSET)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI has every real part, so a skip there is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
    return report
