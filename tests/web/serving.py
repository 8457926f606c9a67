"""`pyramid-envs serve` in a process of its own, and requests as the page makes them."""

import json
import re
import secrets
import signal
import subprocess
import sys

import httpx

import pyramid_envs as pe
from pyramid_envs.engine.record_format import record_of


class Server:
    def __init__(self, folder, *arguments, port=0, env=None, before=()):
        self.folder = folder
        line = [sys.executable, "-P", "-m", "pyramid_envs", *before, "serve", "--port", str(port)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        self.process = subprocess.Popen([*line, *arguments], cwd=folder, env=env, **pipes)
        said = next(line for line in self.process.stdout if "compiling" not in line)
        self.address, self.port = re.search(r"(http://127\.0\.0\.1:(\d+)/)", said).groups()
        self.http = httpx.Client(base_url=self.address, trust_env=False, timeout=300)

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.stop()

    def stop(self):
        """As with Ctrl-C. The server must have had nothing to complain of."""
        if self.process.poll() is None:
            self.http.close()
            self.process.send_signal(signal.SIGINT)
            said = self.process.communicate(timeout=60)[0]
            assert all("compiling" in line for line in said.splitlines()), said
            assert self.process.returncode == 0

    def put(self, record, name=None):
        name = name or secrets.token_hex(4)
        content = record if isinstance(record, bytes) else json.dumps(record)
        return name, self.http.put(f"/api/tables/{name}", content=content)

    def open(self, record, name=None):
        name, response = self.put(record, name)
        assert response.status_code == 200, response.text
        return Tab(self, name, response.json())


class Tab:
    """What one tab knows of a game."""

    def __init__(self, server, name, seen):
        self.server, self.name, self.seen = server, name, seen

    @property
    def moves(self):
        return self.seen["record"]["moves"]

    @property
    def address(self):
        return f"{self.server.address}#game={self.name}"

    def request(self, what, **fields):
        method = "GET" if what in ("", "frame") else "POST"
        path = f"/api/tables/{self.name}/{what}".rstrip("/")
        query = {"revision": self.seen["revision"], **fields}
        return self.server.http.request(method, path, params=query)

    def ask(self, what, **fields):
        response = self.request(what, **fields)
        assert response.status_code == 200, response.text
        if "revision" in response.json():
            self.seen = response.json()
        return response.json()

    def refusal(self, what, status=400, **fields):
        response = self.request(what, **fields)
        assert response.status_code == status, response.text
        return response.text


def record(game="freeze_tag", players=("human", "random"), moves=(), **options):
    state = pe.load(game, num_players=len(players), **options).new_state()
    return record_of(state, players) | {"moves": list(moves)}


def unseated(whole):
    """A record in which nobody moves."""
    return {key: value for key, value in whole.items() if key != "players"}
