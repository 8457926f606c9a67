"""`pyramid-envs serve` in a process of its own, and requests as the page makes them."""

import json
import re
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
        printed = re.search(r"(http://127\.0\.0\.1:(\d+)/)#token=(\S+)", said)
        self.address, (self.root, self.port, self.token) = printed[0], printed.groups()
        self.headers = {"Authorization": f"Bearer {self.token}"}
        self.http = httpx.Client(
            base_url=self.root, headers=self.headers, trust_env=False, timeout=300
        )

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

    def post(self, what, record, **fields):
        content = record if isinstance(record, bytes) else json.dumps(record)
        return self.http.post(f"/api/{what}", params=fields, content=content)

    def open(self, record):
        response = self.post("line", record)
        assert response.status_code == 200, response.text
        return Tab(self, response.json())


class Tab:
    """A line of a game, as one tab holds it."""

    def __init__(self, server, seen):
        self.server, self.seen = server, seen

    @property
    def moves(self):
        return self.seen["record"]["moves"]

    def request(self, what, moves=None, **fields):
        asked = self.seen["record"] | {"moves": self.moves if moves is None else moves}
        return self.server.post(what, asked, **{"seed": "0"} | fields)

    def ask(self, what, moves=None, **fields):
        response = self.request(what, moves, **fields)
        assert response.status_code == 200, response.text
        if "record" in response.json():
            self.seen = response.json()
        return response.json()

    def play(self, move):
        return self.ask("line", [*self.moves, move])

    def refusal(self, what, moves=None, **fields):
        response = self.request(what, moves, **fields)
        assert response.status_code == 400, response.text
        return response.text


def record(game="freeze_tag", players=("human", "random"), moves=(), **options):
    state = pe.load(game, num_players=len(players), **options).new_state()
    return record_of(state, players) | {"moves": list(moves)}


def unseated(whole):
    """A record in which nobody moves."""
    return {key: value for key, value in whole.items() if key != "players"}
