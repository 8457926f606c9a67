import pytest

from tests.render.conftest import command, missed_win, policy_for  # noqa: F401
from tests.web.browser import Page, chromium, firefox
from tests.web.serving import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for the tests that leave it running."""
    with Server(tmp_path_factory.mktemp("served")) as running:
        yield running


@pytest.fixture(scope="session", params=[chromium, firefox], ids=lambda start: start.__name__)
def browser(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser")
    with request.param(folder) as driver:
        yield Page(driver, folder)


@pytest.fixture
def page(browser):
    """A blank tab on a desktop. No script may fail in it."""
    yield browser
    assert browser.reset() == []
