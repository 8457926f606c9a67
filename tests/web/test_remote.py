"""The page from elsewhere: through a tunnel or a proxy."""

import asyncio
import socket

import httpx
import pytest
from starlette.responses import Response

from pyramid_envs.web.gate import OriginCheck, allowed_site
from tests.web.proxy import proxy
from tests.web.serving import Server, record
from tests.web.steps import play, visit

HUB = "hub.example.org"


def make_a_move(page, address, server):
    visit(page, server, record(moves=["roll sm"]), f"{address}#token={server.token}")
    play(page, "b1-b2")
    page.wait_for("#moves", "b1-b2")
    page.reload()  # with only the cookie


@pytest.mark.parametrize(
    ("allowed", "host", "origin", "is_answered"),
    [
        ("", "[::1]:9000", "http://[::1]:9000", True),
        ("", "localhost:9000", "http://localhost:9000", True),
        ("", "localhost:9000", "https://localhost:9000", False),
        ("", "127.0.0.1:8765", f"https://{HUB}", False),
        (HUB, "127.0.0.1:8765", f"https://{HUB}", True),
        (HUB, HUB, f"https://{HUB}:8443", True),
        (f"https://{HUB.upper()}/user/ada/", HUB, f"https://{HUB}", True),
        (f"https://{HUB}", HUB, f"http://{HUB}", False),
        (f"{HUB}:443", HUB, f"https://{HUB}", True),
        (f"{HUB}:443", HUB, f"https://{HUB}:8443", False),
        (HUB, HUB, f"https://{HUB}.example.com", False),
        (HUB, HUB, "null", False),
        (HUB, "example.com", f"https://{HUB}", False),
    ],
)
def test_hosts_and_origins_are_let_in_as_allowed(allowed, host, origin, is_answered):
    gate = OriginCheck(Response(), [allowed_site(allowed)] if allowed else [])
    client = httpx.AsyncClient(transport=httpx.ASGITransport(gate))  # it opens no socket
    headers = {"Host": host, "Origin": origin}
    answer = asyncio.run(client.post("http://127.0.0.1:8765/", headers=headers))
    assert answer.status_code == (200 if is_answered else 403)
    assert is_answered or "ssh -L 8765:127.0.0.1:8765" in answer.text


def test_a_bad_host_is_refused(command):
    assert "takes a host such as" in command("serve --allow-host *", fails=True)


@pytest.mark.full
@pytest.mark.parametrize(
    ("ending", "habits"),
    [("/", {}), ("", {"keeps_host": False}), ("/", {"strips": False})],
    ids=["plain", "no slash, and its own host", "prefix left on"],
)
def test_the_page_works_under_a_prefix(page, server, ending, habits):
    log = []
    with proxy(int(server.port), "/proxy/8765", log=log, **habits) as port:
        make_a_move(page, f"http://127.0.0.1:{port}/proxy/8765{ending}", server)
        page.driver.get(f"http://127.0.0.1:{port}/proxy/9000/api/catalogue")
        page.visit(f"http://127.0.0.1:{port}/proxy/8765/", showing="")  # to be reset there
    assert any("api/line" in path for path, _ in log)
    for path, headers in log:
        assert server.token not in path + headers.get("referer", "")
        assert "/proxy/8765/api/" in path or server.token not in str(headers)


@pytest.mark.full
def test_the_page_works_at_the_ipv6_address(page, server):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this computer has no IPv6")
    make_a_move(page, f"http://[::1]:{server.port}/", server)


@pytest.mark.full
def test_an_https_proxy_works_once_allowed_and_advice_names_the_servers_port(page, tmp_path):
    with Server(tmp_path) as strict, proxy(int(strict.port), certificates=tmp_path) as port:
        page.driver.get(f"https://127.0.0.1:{port}/#token={strict.token}")
        page.wait_for("#setup-problem", f"--allow-host 127.0.0.1:{port}")
        assert f"http://127.0.0.1:{strict.port}/" in page.text("#setup-problem")
        strict.stop()
        with Server(tmp_path, "--allow-host", f"127.0.0.1:{port}", port=strict.port) as lenient:
            make_a_move(page, f"https://127.0.0.1:{port}/", lenient)
            page.until(lambda: page.spots() == {"c1"})
        play(page, "c1-c2")
        page.wait_for("#message", f"again with --port {strict.port},")
