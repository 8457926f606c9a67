"""The server, by the requests that its page makes."""

import http.client
import json
import os
import pickle
import re
import select
import shutil
import signal
import threading
import time
from concurrent.futures import BrokenExecutor
from functools import partial

import psutil
import pytest

import pyramid_envs as pe
from pyramid_envs.engine.record_format import MAX_BYTES
from pyramid_envs.nn.shipped import PRETRAINED
from pyramid_envs.parallel import processes
from pyramid_envs.web import roster
from pyramid_envs.web.frames import MAX_PAGE_MOVES
from tests.support import replayed
from tests.web.serving import Server, record, unseated

OPENING = ["roll sm", "b1-b2", "c1-c2", "roll l", "b5-b4"]
POLICY = PRETRAINED / "freeze_tag" / "two_players.safetensors"


def setup_of(server, content, *bots):
    return server.post("setup", content, bot=bots)


def test_the_page_and_every_script_that_it_imports_come_from_this_server(server):
    front = server.http.get("/")
    assert "default-src 'none'" in front.headers["content-security-policy"]
    waiting, seen = re.findall(r'"scripts/(.*?)"', front.text), set()
    while waiting:
        script = server.http.get(f"/scripts/{(name := waiting.pop())}")
        assert script.headers["content-type"].startswith("text/javascript"), name
        seen.add(name)
        waiting += set(re.findall(r'from "(?:\./)?(.*?)"', script.text)) - seen
    assert {"serve.js", "viewer.js"} < seen
    assert server.http.get("/scripts/..%2Fpage.html").status_code == 404


def test_it_listens_on_this_computer_alone(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert sorted(s.laddr.ip for s in sockets if s.status == "LISTEN") in (
        ["127.0.0.1"],
        ["127.0.0.1", "::1"],
    )


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.com"},
        {"Host": "127.0.0.1.example.com"},
        {"Host": "example.com", "Origin": "http://example.com"},
        {"Origin": "http://example.com"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_a_foreign_host_or_origin_is_refused(server, headers):
    assert server.http.get("/", headers=headers).status_code == 403
    assert server.http.post("/api/line", json=record(), headers=headers).status_code == 403
    own = {"Origin": f"http://127.0.0.1:{server.port}"}
    assert server.http.post("/api/line", json=record(), headers=own).status_code == 200


def test_each_game_of_the_catalogue_has_options_bots_and_rules(server):
    games = server.http.get("/api/catalogue").json()["games"]
    assert [game["blank"]["game"] for game in games] == pe.list_games()
    for game in games:
        name, found = game["blank"]["game"], setup_of(server, game["blank"]).json()
        assert game["options"] == found["options"]
        assert {o["name"]: o["value"] for o in found["options"]} == pe.load(name).options
        assert {"random", "heuristic", "mcts", "pretrained"} <= set(found["bots"])
        assert ("optimal" in found["bots"]) == (name == "snowman")
        rules = server.open(game["blank"]).seen["rules"]
        assert rules.startswith("<h2>Rules</h2>")
        assert not re.search("<a |<img|Observation", rules)


def test_options_that_will_not_do_are_explained(server):
    refused = setup_of(server, record("snowman") | {"options": {"circuit_length": 10}})
    assert (refused.status_code, refused.text) == (
        400,
        "circuit_length must be a multiple of 4, not 10",
    )


def test_without_an_expert_the_heuristic_reviews_and_the_page_is_told_why(server):
    found = setup_of(server, record("snowman", circuit_length=8)).json()
    assert found["reviewer"] == "heuristic"
    assert "expert has no network" in found["excuse"]
    assert "expert" not in found["bots"]


def test_a_game_is_played_to_its_end(server):
    tab = server.open(record(max_decisions=12))
    while turn := tab.seen["turn"]:
        if turn == "human":
            tab.play(tab.seen["latest"]["choices"][-1]["name"])
        else:
            tab.ask("advance")
    assert replayed(pe.load("freeze_tag", max_decisions=12), tab.moves).is_truncated
    assert [move["name"] for move in tab.seen["moves"][1:]] == tab.moves
    assert tab.ask("position") == tab.seen["latest"]
    assert "over" in tab.refusal("advance")


def test_an_illegal_move_is_refused_and_no_move_is_made_for_a_person(server):
    tab = server.open(record(moves=OPENING[:1]))
    assert "move 'b1-b5' is illegal" in tab.refusal("line", [*tab.moves, "b1-b5"])
    assert "for a person" in tab.refusal("advance")
    assert "for a person" in server.open(unseated(record(moves=OPENING[:4]))).refusal("advance")


def test_the_dice_follow_from_the_seed_and_the_number_of_the_move(server):
    tab = server.open(record())

    def roll(move, seed):
        return tab.ask("advance", ["roll s", move], seed=seed)["record"]["moves"][2]

    assert len({roll(move, "0") for move in ("b1-b2", "b1-a1", "b1-a2", "b1-c2")}) == 1
    assert len({roll("b1-b2", str(seed)) for seed in range(6)}) > 1


@pytest.mark.parametrize("version", [0, 1])
def test_a_record_keeps_its_version(server, version):
    tab = server.open(record("snowman") | {"version": version, "options": {}})
    advanced = tab.ask("advance")["record"]
    assert advanced["version"] == version
    assert advanced["options"] == pe.load("snowman", version=version).options


def test_a_hint_and_a_review_find_the_winning_move_that_was_missed(server, missed_win):
    state, number, winning = missed_win
    tab = server.open(record(moves=state.history))
    assert tab.ask("hint", tab.moves[: number - 1], by="heuristic")["move"] in winning
    note = tab.ask("review", by="heuristic", first=number)["notes"][0]
    assert note["preferred"] in winning
    assert (note["number"], note["played"]) == (number, state.history[number - 1])
    assert note["alternatives"][0]["figure"] == "100.0%"
    assert "no seat is to move" in tab.refusal("hint", [], by="heuristic")


@pytest.mark.parametrize("number", ["-1", "6", "x", "", "9" * 5000], ids=lambda text: text[:3])
def test_a_move_number_that_is_not_there_is_refused(server, number):
    tab = server.open(record(moves=OPENING))
    assert "from 0 to 5" in tab.refusal("review", by="heuristic", first=number)


def test_a_reviewers_edition_changes_with_its_policy_file(tmp_path):
    file = tmp_path / "run" / "policy.safetensors"
    file.parent.mkdir()
    file.touch()
    names = ["run", "search:5:run/policy.safetensors", "expert", "expert:5", "search:5:heuristic"]
    before = list(map(roster.Roster(tmp_path).edition, names))
    os.utime(file, (0, 0))
    after = map(roster.Roster(tmp_path).edition, names)
    assert [a != b for a, b in zip(before, after, strict=True)] == [True] * 2 + [False] * 3


def test_runs_and_policies_under_the_folder_can_play(server):
    (server.folder / "runs" / "first").mkdir(parents=True)
    shutil.copy(POLICY, server.folder / "runs" / "first" / "policy.safetensors")
    (server.folder / "damaged.safetensors").write_text("no")
    assert setup_of(server, record()).json()["bots"][-1] == "runs/first"
    assert "runs/first" not in setup_of(server, record("snowman")).json()["bots"]
    tab = server.open(record(players=["runs/first", "search:5:runs/first"], moves=["roll s"]))
    state = replayed(pe.load("freeze_tag"), ["roll s"])
    expected = state.action_name(pe.make_bot(POLICY, state.game).act(state))
    assert tab.ask("advance")["record"]["moves"][1] == expected


def test_a_run_goes_by_any_spelling_of_its_path(server):
    run = server.folder / "spelt" / "first"
    run.mkdir(parents=True)
    shutil.copy(POLICY, run / "policy.safetensors")
    names = ["./spelt/first", "spelt/first/", "spelt//first/policy.safetensors", str(run)]
    names += [f"../{server.folder.name}/spelt/first", "search:5:./spelt/first/"]
    assert setup_of(server, record(), *names).json()["objections"] == {}
    misfit = setup_of(server, record("snowman"), str(run)).json()["objections"][str(run)]
    assert misfit.startswith("the policy spelt")


def test_where_expert_cannot_play_its_weights_are_offered(server):
    odd = record("snowman_meltdown", ["transfer:expert:5", "human"], suits=["moons", "arms"])
    found = setup_of(server, odd, "expert", "transfer:expert:5", "transfer:../x").json()
    assert "transfer:expert" in found["bots"] and "transfer:expert" in found["reviewers"]
    assert sorted(found["objections"]) == ["expert", "transfer:../x"]
    assert "transfer:expert plays here" in found["objections"]["expert"]
    tab = server.open(odd)
    while tab.seen["turn"] != "human":
        tab.ask("advance")
    assert tab.seen["moves"][-1]["seat"] == 0


def test_all_that_happened_since_a_persons_move_is_told(server):
    moves = ["roll s", "b1-b2", "roll sm", "d5-d4", "c5-c4", "roll l"]
    tab = server.open(record(moves=moves))
    told = tab.seen["latest"]["told"]
    assert [line[:8] for line in told] == [
        "p0 moves", "p1 rolls", "p1 moves", "p1 moves", "p0 rolls"
    ]  # fmt: skip
    assert tab.ask("position", moves[:4])["told"] == told[:3]
    assert server.open(record(players=["human"] * 2, moves=moves)).seen["latest"]["told"] == told


def test_no_request_imports_code_or_reads_a_path_outside_the_list(server, tmp_path):
    (server.folder / "trap.py").write_text("open('sprung', 'w').close()")
    (server.folder / "link.safetensors").symlink_to(POLICY)
    outside = shutil.copy(POLICY, tmp_path / "outside.safetensors")
    paths = [str(outside), os.path.relpath(outside, server.folder), "link.safetensors"]
    tab = server.open(record(moves=OPENING[:1]))
    for name in ["trap:Bot", *paths, *(f"search:5:{path}" for path in paths)]:
        prepared = server.post("prepare", record(), bot=name)
        assert "no bot called" in prepared.text
        assert "no bot called" in setup_of(server, record(), name).json()["objections"][name]
        assert "no bot called" in tab.refusal("hint", by=name)
        assert "no bot called" in tab.refusal("review", by=name, first=0)
        upload = server.open(record(players=[name, name], moves=["roll s"]))
        assert "no bot called" in upload.refusal("advance")
    assert not (server.folder / "sprung").exists()


@pytest.mark.parametrize("name", ["mcts:{}", "expert:{}", "search:{}:heuristic"])
def test_a_search_has_a_limit(server, name):
    players = [name.format(roster.MAX_SIMULATIONS + 1), "human"]
    tab = server.open(record(players=players, moves=["roll s"]))
    assert "limit of 20,000 simulations" in tab.refusal("advance")


def test_names_come_back_as_they_went_in(server):
    names = ["<b>Ada\u00a0L\u3000\U0001f469\u200d\U0001f4bb", "\x1b[2J\ud800"]
    seen = server.open(record(players=names)).seen
    assert seen["record"]["players"] == names
    assert seen["players"] == [names[0], "?[2J?"]


@pytest.mark.parametrize(
    ("damage", "status", "cause"),
    [
        (lambda text: text[: text.index("c1-c2") + 2], 400, "cut off at move 3"),
        (lambda text: text.replace("c1-c2", "c1-c4"), 400, "at move 3: move 'c1-c4' is illegal"),
        (lambda text: "[" * 100_000, 400, "nested deeper"),
        (lambda text: "", 400, "not a game record"),
        (lambda text: text + " " * MAX_BYTES, 413, "larger than the limit"),
    ],
)
def test_a_bad_upload_is_refused(server, damage, status, cause):
    response = server.post("line", damage(json.dumps(record(moves=OPENING))).encode())
    assert response.status_code == status
    assert cause in response.text


def test_an_upload_reads_as_a_file_does(server):
    saved = json.dumps(record(moves=OPENING), indent=1).replace("\n", "\r\n").encode("utf-16")
    assert server.open(saved).moves == OPENING


def test_a_game_has_a_limit_of_moves(server):
    shuffle = ["roll s", "b1-a1", "roll s", "d5-e5", "roll s", "a1-b1", "roll s", "e5-d5"]
    long = record(moves=shuffle * (MAX_PAGE_MOVES // len(shuffle) + 1), max_decisions=10**6)
    assert "limit of 20,000 moves" in server.post("line", long).text


def workers(server):
    children = psutil.Process(server.process.pid).children()
    return [child for child in children if "parallel.processes" in " ".join(child.cmdline())]


@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGKILL], ids=lambda each: each.name)
def test_no_process_outlives_the_server(tmp_path, ending):
    with Server(tmp_path) as doomed:
        tab = doomed.open(record("martianopoly", ["mcts:20000"] * 2, ["nest r"]))
        query = "first=0&by=search:20000:pretrained"
        waiting = http.client.HTTPConnection("127.0.0.1", int(doomed.port))
        waiting.request(
            "POST", f"/api/review?{query}", json.dumps(tab.seen["record"]), doomed.headers
        )
        while len(workers(doomed)) < 2:
            time.sleep(0.01)
        children = psutil.Process(doomed.process.pid).children(recursive=True)
        doomed.process.send_signal(ending)
        doomed.process.wait()
        left = psutil.wait_procs(children, timeout=30)[1]
        assert [child for child in left if child.status() != psutil.STATUS_ZOMBIE] == []


def half_an_answer(flag):
    def stall(pipe, _):
        os.write(pipe.fileno(), pickle.dumps(bytes(1000))[:500])
        flag.touch()
        time.sleep(60)

    processes._send = stall


def test_a_worker_can_be_ended_in_the_middle_of_its_answer(tmp_path):
    worker = processes.ProcessPool()
    answer = worker.submit(partial(half_an_answer, tmp_path / "stalled"))
    while not (tmp_path / "stalled").exists() and not answer.done():
        time.sleep(0.01)
    threading.Thread(target=worker.close, daemon=True).start()
    assert isinstance(answer.exception(timeout=30), BrokenExecutor)


def test_compiling_holds_up_no_other_game_and_ends_when_the_page_leaves(tmp_path):
    with Server(tmp_path, env=os.environ | {"PYRAMID_ENVS_CACHE": str(tmp_path / "cold")}) as cold:
        leaving = http.client.HTTPConnection("127.0.0.1", int(cold.port))
        blank = json.dumps(record("martianopoly"))
        leaving.request("POST", "/api/prepare?bot=mcts", blank, cold.headers)
        while not workers(cold):
            time.sleep(0.01)
        (compiling,) = workers(cold)
        assert setup_of(cold, record()).status_code == 200
        assert select.select([leaving.sock], [], [], 0)[0] == []  # still no answer
        leaving.close()
        compiling.wait(60)


def test_a_record_on_the_command_line_is_opened_and_the_folders_code_is_not(tmp_path):
    (tmp_path / "game.json").write_text(json.dumps(record(moves=OPENING)))
    (tmp_path / "random.py").write_text("raise SystemExit")
    with Server(tmp_path, "game.json") as own:
        opening = own.http.get("/api/catalogue").json()["opening"]
        assert own.open(opening).moves == OPENING


def test_bad_arguments(command, server):
    assert "choose another with --port" in command(f"serve --port {server.port}", fails=True)
    assert "nothing.json" in command("serve nothing.json", fails=True)
