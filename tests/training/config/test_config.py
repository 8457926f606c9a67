"""Configs as people write them."""

import subprocess
import sys

import pytest

from pyramid_envs.io.yaml_file import parse_yaml, read_yaml, yaml_text
from pyramid_training import load_config
from pyramid_training.config.loading import shipped_configs
from pyramid_training.experiments.sweeps.sweep_file import load_sweep
from tests.training.support import TINY, command
from tools import training_pages

CLEAN = """\
game: freeze_tag
options:
  num_players: 3
total_timesteps: 1000000
checkpoint_every: 5000
ppo:
  learning_rate: 0.0003
evaluation:
  every: 5000
"""

SAME = {
    "exponents": CLEAN.replace("0.0003", "3e-4").replace("1000000", "1e6"),
    "underscores": CLEAN.replace("1000000", "1_000_000"),
    "quoted": CLEAN.replace("0.0003", "'3e-4'").replace("1000000", '"1e6"').replace(": 3", ': "3"'),
    "title": CLEAN.replace("freeze_tag", "Freeze Tag"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-be"),
    "Windows-1252": f"# café\n{CLEAN}".encode("cp1252"),
    "empty sections": CLEAN + "network:\nimitation:\nopponents:\nself_play: {}\n",
    "anchor": CLEAN.replace("_every: 5000", "_every: &n 5e3").replace(" every: 5000", " every: *n"),
    "merge": CLEAN.replace("  every: 5000", "  <<: {every: 1, games: 400}\n  every: 5000"),
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "document markers": f"---\n{CLEAN}...\n---\n",
    "tabs that are no indent": CLEAN.replace(": ", ":\t").replace("\nppo", "\t\n\t# note\nppo"),
}

BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 9)}]\n" for i in range(1, 12)
)

REFUSED = [
    ("seed: 1\nseed: 2", 'line 3: not valid YAML: found duplicate key "seed"'),
    (
        "ppo:\n  <<: {}\n  gamma: 1\n  gamma: 1",
        'line 5: not valid YAML: found duplicate key "gamma"',
    ),
    ("ppo:\n  n_steps: 8\n  <<:\n    gamma: 2", "line 2: ppo.gamma: must be less"),
    ("ppo:\n  n_step: 8", "line 3: ppo.n_step: unknown key (did you mean 'n_steps'?)"),
    ("gamma: 1", "line 2: gamma: unknown key (did you mean 'gamma', under 'ppo' or 'td'?)"),
    ("num_players: 3", "did you mean 'num_players', under 'options'?"),
    ("ppo: {gamma: 2}", "line 2: ppo.gamma: must be less than or equal to 1, not 2"),
    ("ppo: {gamma: .nan}", "ppo.gamma: must be greater than or equal to 0, not nan"),
    ("ppo: {learning_rate: 0}", "ppo.learning_rate: must be greater than 0, not 0"),
    ("ppo: {ent_coef: {start: 0.1}}", "line 2: ppo.ent_coef.end: this key is required"),
    ("ppo: {normalize_advantage: maybe}", "ppo.normalize_advantage: must be a valid boolean"),
    ("ppo: 3", "line 2: ppo: must be a mapping"),
    ("num_envs: 2.5", "line 2: num_envs: must be a whole number"),
    ("num_envs: true", "line 2: num_envs: must be a whole number"),
    ("num_envs: 1e6", "line 2: num_envs: num_envs times ppo.n_steps must be from 2 to"),
    ("total_timesteps:", "not empty"),
    ("total_timesteps: 1,000", "1,000 may mean 1000 or 1; write it without commas"),
    ("total_timesteps: 100.000", "line 2: total_timesteps: 100.000 may mean 100000 or 100;"),
    ("total_timesteps: '2.500'", "2.500 may mean 2500 or 2.5;"),
    ("total_timesteps: 1.000.000", "1.000.000 may mean 1000000;"),
    ("options: {max_decisions: 2.000}", "line 2: options: 2.000 may mean 2000 or 2;"),
    ("network: {actor: [1,024]}", "line 2: network: 1,024 may mean 1024, or 1 and 24;"),
    ("network: {actor: [512,1,024]}", "1,024 may mean 1024, or 1 and 24;"),
    ("network: {actor: [1,536, 64]}", "1,536 may mean 1536, or 1 and 536;"),
    ("network: {actor: [1.024]}", "network.actor.0: 1.024 may mean 1024 or 1.024;"),
    ("evaluation: {every: 100,000}", "evaluation: 100,000 may mean 100000, or 100 and 0;"),
    ("shaping: 0,5", "must be a valid number without commas"),
    ("n_timesteps: !!float 2e5", "n_timesteps: unknown key (here that is total_timesteps)"),
    ("policy_kwargs: dict(net_arch=[64])", "here that is network"),
    ("frame_stack: 4", "leave it out: an observation holds the whole position"),
    ("CartPole-v1: {n_envs: 8}", "a config is for one game"),
    (
        "ppo: {clip_range: lin_0.2}",
        "ppo.clip_range: for a falling schedule, write {start: 0.2, end: 0}",
    ),
    ("seed: " + "9" * 5000, "not valid YAML: Exceeds the limit"),
    ("network:\n  actor:\n  - 8\n  - wide", "line 5: network.actor.1: must be a whole number"),
    ("network: {actor: [8192, 8192]}", "network.actor: these layers pass the limit"),
    ("options:\n  num_players: 9", "line 3: options.num_players: num_players must be a whole"),
    ("options: {players: 3}", "options.players: unknown Freeze Tag option 'players' (did you"),
    ("version: 3", "line 2: version: freeze_tag has no version 3"),
    ("opponents:\n  lattest: 1", "line 3: opponents.lattest: unknown bot 'lattest' (did you"),
    ("opponents: {latest: 0}", "line 2: opponents: needs at least one opponent"),
    ("opponents: [os:system]", "unknown bot 'os:system'"),
    ("evaluation: {against: [optimal]}", "evaluation.against.0: no perfect play"),
    ("initial_policy: random", "line 2: initial_policy: random is not a saved policy"),
    ("opponents: [~nobody-at-all/run]", "no run or policy file at ~nobody-at-all/run"),
    ("initial_policy: nope", "initial_policy: there is no run or policy file at nope"),
    ("novelty: 1\nformat_version: 2", "line 3: format_version: format_version is 2, and this"),
    ("device: gpu", "line 2: device: must be auto, cpu, cuda"),
    ("ppo:\n\tgamma: 1", "line 3: a tab in the indent"),
    ("seed: !!python/object/apply:os.getpid []", "line 2: seed: the tag '!!python/object/apply"),
    ("ppo: {gamma: 1\nseed: 1", "line 3: not valid YAML"),
    ("seed: *nowhere", "line 2: not valid YAML: found undefined alias"),
    ("seed: 1\x07", "line 2: not valid YAML: it holds a control character"),
    ("---\nseed: 1", "line 3: a second YAML document"),
    ("seed: &loop [*loop]", "line 2: seed: must be a whole number"),
    ("seed:\n" + "- " * 3000, "nested past the limit of 20 levels"),
    (BOMB, "line 6: a4: with aliases expanded, it passes the limit of 10,000 values"),
    ("#" * 70_000, "larger than the limit of 65,536 bytes"),
]


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "mine.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_a_file_reads_like_the_clean_one(saved, content):
    config = load_config(saved(content))
    assert (config.total_timesteps, config.ppo.learning_rate(0.5)) == (10**6, 0.0003)
    assert config == load_config(saved(CLEAN))


@pytest.mark.parametrize(("lines", "message"), REFUSED, ids=[text[:40] for _, text in REFUSED])
def test_a_mistake_is_named_with_its_file_line_and_key(saved, lines, message):
    path = saved(f"game: freeze_tag\n{lines}\n")
    with pytest.raises(ValueError) as refusal:
        load_config(path)
    assert str(refusal.value).startswith(str(path))
    assert message in str(refusal.value)


def test_only_the_game_is_required(saved):
    assert load_config(saved("game: snowman")).options["variant"] == "basic"
    with pytest.raises(ValueError, match="game: this key is required"):
        load_config(saved(""))


def test_a_schedule_runs_from_its_start_to_its_end():
    config = load_config({"game": "snowman", "ppo": {"ent_coef": {"start": 0.5, "end": 0.1}}})
    assert [config.ppo.ent_coef(left) for left in (1, 0.5, 0)] == pytest.approx([0.5, 0.3, 0.1])


def test_overrides_reach_any_key(saved):
    overrides = ["ppo.n_steps=1e1", "network.actor=[4, 5]", "options.num_players=4"]
    config = load_config(saved(CLEAN), [*overrides, "opponents=[latest, random]"])
    assert (config.ppo.n_steps, config.network.actor) == (10, [4, 5])
    assert (config.options["num_players"], config.ppo.learning_rate.end) == (4, 0.0003)
    assert config.opponents == {"latest": 1, "random": 1}


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("ppo.learning_rate=fast", r"--set 'ppo.learning_rate=fast': ppo.learning_rate: must be"),
        ("pppo.gamma=1", r"--set 'pppo.gamma=1': pppo: unknown key \(did you mean 'ppo'"),
        ("num_envs=1.000", r"--set 'num_envs=1.000': num_envs: 1.000 may mean 1000 or 1;"),
        ("network.actor=[2,048]", r"--set 'network.actor=\[2,048\]': 2,048 may mean 2048, or"),
        ("seed", "--set takes KEY=VALUE"),
    ],
)
def test_a_bad_override_is_blamed_and_not_the_file(saved, override, message):
    with pytest.raises(ValueError, match=f"^{message}"):
        load_config(saved(CLEAN), [override])


def test_a_policy_for_other_options_is_refused_naming_the_difference(saved, finished):
    with pytest.raises(ValueError, match=r"line 10: .*is for num_players=2, not num_players=3"):
        load_config(saved(f"{CLEAN}opponents: ['{finished}']"))
    with pytest.raises(ValueError, match=r"its network.actor is \[16\], and this config's is"):
        load_config({"game": "freeze_tag", "initial_policy": str(finished)}, {"network.actor": 8})


@pytest.mark.parametrize("name", shipped_configs())
def test_a_shipped_configs_dry_run_prints_a_file_that_means_the_same(
    name, saved, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    assert command(monkeypatch, name, "--dry-run", "--set", "seed=7") == 0
    assert not list(tmp_path.iterdir())
    assert load_config(saved(capsys.readouterr().out)) == load_config(name, {"seed": 7})


def test_an_unknown_config_name_gets_the_nearest(monkeypatch):
    assert "did you mean 'freeze_tag'" in command(monkeypatch, "freez_tag")


def test_checking_a_config_does_not_import_torch():
    code = "import sys, pyramid_training as t; t.train; t.load_config('freeze_tag')"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'torch' not in sys.modules"], check=True)


@pytest.mark.parametrize("page", training_pages.PAGES, ids=lambda page: page.name)
def test_the_docs_list_every_key_and_metric(page):
    text = page.read_text(encoding="utf-8")
    assert training_pages.BLOCK.search(text)
    assert text == training_pages.current_page(page), "run: python -m tools.training_pages"


def test_a_missing_file_is_not_taken_for_the_shipped_config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=r"no file freeze_tag\.yaml.*did you mean 'freeze_tag'"):
        load_config("freeze_tag.yaml")


def test_a_path_object_serves_wherever_a_player_is_named(finished):
    def config(run):
        players = {"initial_policy": run, "opponents": {run: 1}, "evaluation": {"against": [run]}}
        return load_config(TINY | players, {"imitation.bot": run})

    assert config(finished) == config(str(finished))


@pytest.mark.parametrize("name", ["café €5", "ÅÄÖ é", "a\xa0b", "2024"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-32", "cp1252"])
def test_a_quoted_name_is_read_as_written_and_written_as_read(saved, name, encoding):
    data = read_yaml(saved(f"run:\xa0'{name}'\n".encode(encoding))).data
    assert data == {"run": name} == parse_yaml(yaml_text(data), "again").data


def test_a_number_that_is_in_no_doubt_is_read(saved):
    lines = "network: {actor: [128,128], critic: [64,128, 256]}\nshaping: 1.500\nseed: 1000.000"
    config = load_config(saved(f"{CLEAN}{lines}"))
    assert (config.network.actor, config.network.critic) == ([128, 128], [64, 128, 256])
    assert (config.shaping, config.seed) == (1.5, 1000)


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ("total_timesteps: [100,000, 200,000]", "100,000 may mean 100000, or 100 and 0"),
        ("evaluation.every: [12,500, 37,500]", "12,500 may mean 12500, or 12 and 500"),
        ("total_timesteps: [100.000]", "100.000 may mean 100000 or 100"),
        ("ppo.ent_coef: [0,01]", "0,01 may mean 0.01, or 0 and 1"),
    ],
)
def test_a_doubtful_number_in_a_grid_is_refused(saved, grid, message):
    with pytest.raises(ValueError, match=f"line 3: .*{message}"):
        load_sweep(saved(f"config: snowman\ngrid:\n  {grid}"))
