import pytest
from browser import Browser


@pytest.fixture
def browser():
    with Browser() as driver:
        yield driver
        faults = [e for e in driver.get_log("browser") if e["source"] != "network"]
        assert faults == []
