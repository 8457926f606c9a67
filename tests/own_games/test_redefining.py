"""Defining a game again takes effect, whatever was changed, and old code is never used."""

import pickle
import types

import numba
import pytest

import pyramid_envs as pe
from pyramid_envs.engine.internals import definition_of
from pyramid_envs.jit import cache as compile_cache
from pyramid_envs.jit.cache_key import key_of
from pyramid_envs.kit.position import Header, layout
from tests.own_games.conftest import NIM

TAKE = "s.heap -= action + 1"


def heap_after_a_move(game):
    state = game.new_state()
    state.apply(0)
    return state.observation()[0]


def test_cells_that_change_a_constant_or_a_helper_and_register_again():
    notebook = {"__name__": "__main__"}

    def run(cell):
        exec(cell + '\npe.register("nim", GameDefinition(**PARTS))', notebook)
        return pe.load("nim")

    first = run(NIM.replace(TAKE, "take(s)") + "N = 1\n@rule\ndef take(s): s.heap -= N")
    assert heap_after_a_move(first) == 20
    assert heap_after_a_move(run("N = 2")) == 19
    assert heap_after_a_move(run("@rule\ndef take(s): s.heap -= 3 * N")) == 15
    assert heap_after_a_move(first) == 20


def test_positions_of_the_old_game_are_refused_by_the_new(nim):
    old = pe.Positions([nim().new_state()])
    pickled, new = pickle.dumps(old), nim("np.int8, 3", "np.int8, 300")
    with pytest.raises(ValueError, match="expected positions of"):
        pe.Positions([new.new_state()])[0] = old
    with pytest.raises(ValueError, match="redefined"):
        pickle.loads(pickled)


def test_a_tournament_does_not_carry_on_under_other_rules(nim, tmp_path):
    def run(game):
        return pe.tournament(["random", "heuristic"], game, 10, out=tmp_path, workers=1).ratings

    assert run(nim()) == run(nim())
    with pytest.raises(
        ValueError, match="another tournament, from before a change of the game's rules"
    ):
        run(nim("= 21\n", "= 20\n"))


def key(source):
    scope = {"__name__": "theirs"}
    head = "import collections, enum, types, numpy as np\nfrom pyramid_envs.kit import rule\n"
    exec(f"{head}{source}\ndef f(): return X.A", scope)
    return key_of(scope["f"], ())


@pytest.mark.parametrize(
    "source",
    [
        "class X(enum.IntEnum): A = {}",
        "X = enum.Enum('X', dict(A=5, B={})).A",
        "X = (np.arange(5000) == 2500 + {},)",
        "X = np.array([1 + {}e-12]),",
        "X = np.zeros(1, [('f{}', 'i1')])",
        "X = collections.namedtuple('X', ['A', 'B'][::(1, -1)[{} - 1]])",
        "X = slice(1, {})",
        "X = types.ModuleType('m'); X.A = {}",
        "@rule\ndef X(a={}): return a",
        "X = (lambda a: rule(lambda: a))({})",
    ],
)
def test_the_key_follows_each_kind_of_constant(source):
    assert None is not key(source.format(1)) == key(source.format(1)) != key(source.format(2))


@pytest.mark.parametrize(
    "source",
    ["class X: A = 1", "X = types.SimpleNamespace(A=1)", "def X(): pass", "X = np.array([None])"],
)
def test_what_the_key_cannot_describe_is_not_cached(source):
    assert key(source) is None


def test_the_key_follows_numbas_config_and_its_file(monkeypatch, tmp_path):
    usual = key("X = 1")
    with monkeypatch.context() as patch:
        patch.setattr(numba.config, "SLP_VECTORIZE", 1)
        assert key("X = 1") != usual
    with monkeypatch.context() as patch:
        (tmp_path / ".numba_config.yaml").write_text("slp_vectorize: 1")
        patch.chdir(tmp_path)
        assert key("X = 1") != usual
    assert key("X = 1") == usual


def test_a_table_too_large_to_copy_into_the_code_is_not_cached(nim, monkeypatch):
    game = nim(TAKE, "s.heap -= TABLE[-1 - action]", more="TABLE = np.full(2**21, 4, np.int8)")
    written = []
    monkeypatch.setattr(compile_cache, "write_checksummed", lambda path, _: written.append(path))
    assert heap_after_a_move(game) == 17
    assert not [path for path in written if "apply_action" in path.name]


def test_a_game_keeps_the_constants_that_it_was_registered_with():
    settings = types.ModuleType("settings")
    settings.EXTRA = 0
    notebook = {"__name__": "__main__", "settings": settings}
    source = NIM.replace("= 21\n", "= START[0]\n").replace(TAKE, "take(s)")
    more = "START, N, TABLE = [21], 1, np.zeros(1, int)\n@rule\n"
    more += "def take(s): s.heap -= N + TABLE[0] + settings.EXTRA"
    exec(source.replace("# more", more), notebook)
    notebook["START"][0], notebook["N"], notebook["TABLE"][0], settings.EXTRA = 15, 2, 3, 4
    first = pe.load("nim")  # nothing of it has been run or compiled so far
    pe.register("nim", notebook["GameDefinition"](**notebook["PARTS"]))
    assert [heap_after_a_move(game) for game in (first, pe.load("nim"))] == [20, 6]


def test_a_position_keeps_the_order_of_its_fields_in_a_worker(nim):
    """There, its class is made anew and given its attributes in alphabetical order."""
    position = definition_of(nim()).position
    arrived = type("Position", (Header,), {})
    for name, value in sorted(vars(position).items()):
        setattr(arrived, name, value)
    assert layout(arrived) == layout(position) and layout(position).names[-2:] == ("spare", "heap")


def test_plain_rules_are_not_said_to_be_compiled(nim, monkeypatch, capsys):
    monkeypatch.setenv("PYRAMID_ENVS_PLAIN", "1")
    state = nim('title="Nim"', 'title="Plain Nim"').new_state()
    state.apply(0)
    assert len(state.history) == 1 and "compiling" not in capsys.readouterr().err
