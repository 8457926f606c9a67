"""Only those who have the server's token can use it."""

import os
import re
import stat
import time
from pathlib import Path
from urllib.parse import unquote, urlparse

import httpx
import pytest

from pyramid_envs.web.routes import Api
from tests.web.serving import Server, record
from tests.web.steps import await_seats, load, play, sit_down

ENTER = "\ue007"


@pytest.fixture
def stranger(server):
    with httpx.Client(base_url=server.root, trust_env=False) as client:
        yield client


def test_no_request_is_answered_without_the_token(server, stranger):
    cookie = f"pyramid-envs-{server.port}"
    wrong = [{}, {"Authorization": "Bearer"}, {"Authorization": f"Bearer {server.token[:-1]}"}]
    wrong += [{"X-Pyramid-Envs-Token": b"\xe9"}, {"Cookie": f"{cookie}="}]
    for route in Api(server.folder, None).routes():
        method = "POST" if "POST" in route.methods else "GET"
        for prefix in ("", "/proxy/8765", "/scripts"):
            for headers in wrong:
                path = f"{prefix}/api{route.path}"
                answer = stranger.request(method, path, json=record(), headers=headers)
                assert answer.status_code == 401 and "needs its token" in answer.text
                assert not answer.cookies


def test_the_page_holds_no_secret_and_sends_no_referrer_elsewhere(server, stranger):
    front = stranger.get("/")
    assert server.token not in front.text + str(front.headers)
    assert front.headers["referrer-policy"] == "same-origin"


@pytest.mark.parametrize(
    ("header", "opening"),
    [("Authorization", "Bearer "), ("Authorization", "token "), ("X-Pyramid-Envs-Token", "")],
)
def test_the_token_in_a_header_earns_a_cookie_that_no_script_can_read(
    server, stranger, header, opening
):
    first = stranger.get("/api/catalogue", headers={header: opening + server.token})
    assert first.headers["set-cookie"].endswith("; HttpOnly; SameSite=Strict")
    assert stranger.post("/api/line", json=record()).status_code == 200
    foreign = {"Origin": "http://127.0.0.1:1"}
    assert stranger.post("/api/line", json=record(), headers=foreign).status_code == 403


@pytest.mark.parametrize("token", ["", "a;b", "é"])
def test_a_token_that_would_not_survive_an_address_is_refused(command, token):
    assert "--token takes 1 to 200" in command(f"serve --token={token}", fails=True)


def opened_by(folder, **variables):
    """A server with --open, and the address that its browser was started with."""
    program, told = folder / "browser", folder / "told"
    program.write_text(f'#!/bin/sh\necho "$1" > {told}.new && mv {told}.new {told}\n')
    program.chmod(0o700)
    own = Server(folder, "--open", env=os.environ | {"BROWSER": str(program)} | variables)
    while not told.exists() and own.process.poll() is None:
        time.sleep(0.01)
    return own, told.read_text().strip()


def test_open_keeps_a_fixed_token_off_the_command_line(server, tmp_path):
    assert re.fullmatch("[0-9a-f]{48}", server.token)
    own, address = opened_by(tmp_path, PYRAMID_ENVS_TOKEN="sesame")
    with own:
        file = Path(unquote(urlparse(address).path))
        assert own.token == "sesame" and "sesame" not in address
        assert own.address in file.read_text()
        assert stat.S_IMODE(file.parent.stat().st_mode) == 0o700
        assert own.http.get("/api/catalogue").status_code == 200
        assert own.http.get("/api/catalogue", headers=server.headers).status_code == 200  # cookie
        own.http.cookies.clear()
        assert own.http.get("/api/catalogue", headers=server.headers).status_code == 401
    assert not file.parent.exists()


@pytest.mark.full
def test_open_leads_to_the_page_and_the_token_leaves_the_address(page, tmp_path):
    own, address = opened_by(tmp_path)
    with own:
        page.driver.get(address)
        page.until(lambda: page.driver.current_url == own.root)
        await_seats(page, 2)
        page.driver.refresh()
        await_seats(page, 2)


@pytest.mark.full
def test_two_servers_keep_their_own_cookies(page, server, tmp_path):
    with Server(tmp_path) as other:
        for address in (server.address, f"{other.root}?token={other.token}", server.root):
            load(page, address)
            await_seats(page, 2)
            assert "token" not in page.driver.current_url


@pytest.mark.full
@pytest.mark.parametrize("pasted", ["in the dialog", "as the address"])
def test_a_server_that_is_started_again_asks_for_its_new_token(page, tmp_path, pasted):
    with Server(tmp_path) as first:
        sit_down(page, first, ["roll sm"])
    with Server(tmp_path, port=first.port) as second:
        play(page, "b1-b2")
        page.until(page.find("#login").is_displayed)
        page.find("#token").send_keys(first.token, ENTER)
        page.until(page.find("#token-problem").is_displayed)
        if pasted == "in the dialog":
            page.find("#token").send_keys(second.address, ENTER)
        else:
            page.script("window.isOld = true")
            page.driver.get(second.address)
            page.until(
                lambda: page.script("return !window.isOld && document.readyState") == "complete"
            )
            await_seats(page, 2)
            page.click("#open-instead")
            page.until(lambda: page.find_all("#kept a"))[0].click()
        page.wait_for("#moves", "b1-b2")
        page.reload()
