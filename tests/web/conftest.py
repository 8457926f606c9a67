import pytest

from tests.render.conftest import command, missed_win, policy_for  # noqa: F401
from tests.web.browser import Page, chromium
from tests.web.serving import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for the tests that leave it running."""
    with Server(tmp_path_factory.mktemp("served")) as running:
        yield running


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("browser")) as browser:
        yield browser


@pytest.fixture
def page(driver, tmp_path):
    """A blank tab on a desktop. No script may fail in it."""
    tab = Page(driver, tmp_path)
    yield tab
    driver.get("about:blank")
    assert [line for line in driver.get_log("browser") if line["source"] != "network"] == []
