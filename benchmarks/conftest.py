import pytest

from bench.data import load
from bench.errors import DataUnavailable

RATIOS = []


def real(name):
    try:
        return load(name)
    except DataUnavailable as error:
        pytest.skip(str(error))


@pytest.fixture
def report():
    """Adds a line to the table of ratios at the end of the run."""
    return RATIOS.append


def pytest_terminal_summary(terminalreporter):
    if RATIOS:
        terminalreporter.section("ratios and targets")
        for line in RATIOS:
            terminalreporter.write_line(line)
