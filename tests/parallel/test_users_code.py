"""What counts as the user's code, and that workers play it as this process does."""

import importlib
import random
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import pyramid_envs as pe
from pyramid_envs.parallel.pickling import users_modules
from pyramid_envs.user_code.fingerprints import fingerprint
from pyramid_training.compute.generators import seeded_torch

LIBRARY = (
    "import threading\nLOCK = threading.Lock()\nclass Base:\n    def lock(self): return LOCK\n"
)
HELPER = """
import functools
INDEX = 0
def choose(legal): return legal[INDEX]
@functools.cache
def index(): return INDEX
"""


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Writes a module and imports it."""
    names = []

    def make(name, source, folder=""):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        (tmp_path / folder / f"{name}.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path / folder)
        names.append(name)
        return importlib.import_module(name)

    yield make
    for name in names:
        del sys.modules[name]


def played(act, workers, seed=0):
    bot = type("Mine", (), {"act": staticmethod(act)})()
    return pe.evaluate(bot, "freeze_tag", "random", 16, seed, workers=workers)


@pytest.mark.parametrize("folder", ["other/site-packages", "target"])
def test_a_library_is_not_the_users_wherever_it_is_installed(folder, module, tmp_path):
    (tmp_path / "target/library-1.dist-info").mkdir(parents=True)
    (tmp_path / "target/library-1.dist-info/RECORD").write_text("library.py,sha256=x,1\n")
    module("library", LIBRARY, folder)
    source = "import library\nclass Mine(library.Base):\n    def act(self, state): return {}\n"
    mine, edited = (module(f"library_user{n}", source.format(n), "target") for n in (0, 1))
    assert users_modules().keys() & {"library", "library_user0"} == {"library_user0"}
    one, other = (fingerprint(each.Mine, each.__name__) for each in (mine, edited))
    assert one and other and one != other


def test_a_module_that_a_bot_imports_as_it_plays_has_its_changes_in_a_worker(module):
    def act(state):
        import helper
        from helper import choose

        legal = state.legal_actions()
        return choose(legal) if len(legal) % 2 else legal[helper.index()]

    helper = module("helper", HELPER)
    helper.INDEX = -1
    assert played(act, 2) == played(act, 1) != played(lambda s: s.legal_actions()[0], 1)


def test_a_module_that_a_worker_could_only_import_afresh_is_refused(module):
    module("helper", HELPER)
    with pytest.raises(ValueError, match="loads your module helper while it plays"):
        played(lambda state: importlib.import_module("helper").choose(state.legal_actions()), 2)


def test_a_match_neither_waits_for_nor_reseeds_a_thread_that_has_seeded_torch():
    def act(state):
        seeds.add(torch.initial_seed())
        return state.legal_actions()[0]

    seeds = set()
    with ThreadPoolExecutor() as pool, seeded_torch(7):
        assert pool.submit(played, act, 1).result(120).games == 16
    assert seeds == {7}


def test_the_global_generators_follow_the_matchs_seed_and_are_put_back():
    def draws():
        return random.randrange(99), np.random.randint(99), int(torch.randint(99, ()))

    def act(state):
        return state.legal_actions()[sum(draws()) % len(state.legal_actions())]

    def seed_all():
        random.seed(1), np.random.seed(1), torch.manual_seed(1)

    seed_all()
    expected = draws()
    seed_all()
    alone = played(act, 1)
    assert draws() == expected
    assert alone == played(act, 2) != played(act, 1, seed=1)
