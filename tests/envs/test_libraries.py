"""Gymnasium's vector interface and wrappers, other libraries' arrays, and what envs hand out."""

import copy
import pickle

import gymnasium
import numpy as np
import pettingzoo
import pytest
import torch
from gymnasium import wrappers
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector

import pyramid_envs as pe

ID = "pyramid/freeze_tag-v0"
GAME = pe.load("freeze_tag")


def make_vec(count=3, **settings):
    return gymnasium.make_vec(ID, count, opponents=["random", "heuristic"], **settings)


def play(envs, steps=30):
    """The observations, as [env, step, entry]."""
    masks = envs.unwrapped.action_masks
    return np.stack([envs.step(masks().argmax(axis=1))[0] for _ in range(steps)], axis=1)


def test_with_a_list_of_seeds_each_env_plays_as_it_would_alone():
    envs, alone = make_vec(max_decisions=10), make_vec(1, max_decisions=10)
    envs.reset(seed=[5, 6, np.int64(5)]), alone.reset(seed=5)
    first, second, third = play(envs)
    assert np.array_equal(first, third) and np.array_equal([first], play(alone))
    assert not np.array_equal(first, second)


def test_a_seed_of_none_in_a_list_leaves_that_env_its_dice():
    envs, twin = make_vec(seat=0), make_vec(seat=0)
    for each, last in [(envs, 7), (twin, 8)]:
        each.reset(seed=[1, 2, 3])
        each.reset(seed=[None, None, last])
    assert (play(envs) == play(twin)).all(axis=(1, 2)).tolist() == [True, True, False]


@pytest.mark.parametrize("seed", [None, 9, [9, 9, 9]], ids=str)
def test_a_reset_mask_leaves_the_other_envs_as_they_were(seed):
    envs, twin, mask = make_vec(), make_vec(), np.array([False, True, False])
    for each in (envs, twin):
        each.reset(seed=0)
        before = play(each, 4)[:, -1]
    after, _ = envs.reset(seed=seed, options={"reset_mask": mask})
    assert (after == before).all(axis=1).tolist() == (~mask).tolist()
    assert np.array_equal(play(envs, 5)[~mask], play(twin, 5)[~mask])


def test_an_ended_env_outside_the_mask_still_restarts_with_the_next_step():
    envs = vector.RecordEpisodeStatistics(make_vec(2, max_decisions=1, seat=0))
    envs.reset(seed=0)
    play(envs, 1)
    envs.reset(options={"reset_mask": np.array([True, False])})
    *_, truncated, info = envs.step(envs.unwrapped.action_masks().argmax(axis=1))
    assert truncated.tolist() == info["_episode"].tolist() == [True, False]


def test_without_autoreset_an_ended_env_waits_for_its_reset():
    envs = make_vec(2, max_decisions=1, seat=0, autoreset_mode=AutoresetMode.DISABLED)
    truncated = envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(axis=1))[3]
    envs.reset(options={"reset_mask": np.array([True, False])})
    with pytest.raises(ResetNeeded, match="env 1"):
        play(envs, 1)
    envs.reset(options={"reset_mask": truncated})
    play(envs, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seed": [1, 2]}, "seed must be one number or 3"),
        ({"seed": [1, 2, -3]}, "seed must be a whole number"),
        ({"seed": 1.5}, "seed must be a whole number"),
        ({"seed": 1, "options": {"reset_mask": [0, 1, 0]}}, "reset_mask must be 3 booleans"),
        ({"options": {"reset_mask": [True]}}, "reset_mask must be 3 booleans"),
    ],
)
def test_a_wrong_vector_reset_changes_nothing(arguments, message):
    envs, twin = make_vec(), make_vec()
    envs.reset(seed=0), twin.reset(seed=0)
    with pytest.raises(ValueError, match=message):
        envs.reset(**arguments)
    assert np.array_equal(play(envs), play(twin))


def test_the_first_reset_cannot_be_partial():
    with pytest.raises(ResetNeeded):
        make_vec(2).reset(options={"reset_mask": np.array([True, False])})


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("limit", [3, -1])
def test_a_time_limit_ends_games_when_gymnasiums_own_vector_env_does(limit, mode):
    def endings(**more):
        envs = gymnasium.make_vec(ID, 2, max_episode_steps=limit, **more)
        info, seen = envs.reset(seed=0)[1], []
        for step in range(12):
            *_, truncated, info = envs.step(info["action_mask"].argmax(axis=1))
            seen.append((truncated.tolist(), "final_obs" in info))
            again = truncated & (mode == AutoresetMode.DISABLED) | [step == 0, False]
            if again.any():
                masks = envs.reset(options={"reset_mask": again})[1]["action_mask"]
                info["action_mask"][again] = masks[again]
        return seen

    ours = endings(autoreset_mode=mode)
    assert ours == endings(vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode})
    assert any(any(truncated) for truncated, _ in ours) == (limit > 0)


def test_pettingzoos_max_cycles_gives_each_seat_that_many_decisions():
    def limit(**settings):
        return pettingzoo.make("aec", ID, num_players=3, **settings).game.options["max_decisions"]

    assert (limit(max_cycles=5), limit(max_cycles=5, max_decisions=7)) == (15, 7)
    assert limit(max_cycles=-1) == limit() > 15


@pytest.mark.parametrize("limit", [0, 2.5, True, "3"])
def test_a_time_limit_must_be_a_count(limit):
    with pytest.raises(ValueError, match="max_episode_steps must be a whole number"):
        make_vec(max_episode_steps=limit)
    with pytest.raises(ValueError, match="max_cycles must be a whole number"):
        pe.env(GAME, max_cycles=limit)


def test_a_generator_given_to_the_vector_env_fixes_its_games():
    def games(seed):
        envs = make_vec()
        envs.np_random = np.random.default_rng(seed)
        envs.reset()
        return play(envs, 5).tolist()

    assert games(1) == games(1) != games(2)


def test_gymnasiums_set_attr_does_not_pretend_to_change_a_setting():
    envs = gymnasium.make_vec(ID, 2, vectorization_mode="sync", max_episode_steps=9)
    with pytest.raises(AttributeError, match="set_opponents"):
        envs.set_attr("opponents", "random")
    with pytest.raises(AttributeError, match="give it to a new one"):
        envs.set_attr("seat", 0)
    envs.set_attr("level", 3)
    assert envs.get_attr("level") == (3, 3)


@pytest.mark.filterwarnings("ignore:the game is forfeit")
@pytest.mark.parametrize("on_illegal", ["forfeit", "random"])
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_an_illegal_action_is_reported_where_gymnasiums_own_vector_env_puts_it(mode, on_illegal):
    def layout(info):
        return {
            key: layout(value) if isinstance(value, dict) else value.tolist()
            for key, value in info.items()
            if key.startswith("_") or key in ("final_info", "illegal_action")
        }

    layouts, settings = [], {"on_illegal": on_illegal, "seat": 0}
    theirs = {"vectorization_mode": "sync", "vector_kwargs": {"autoreset_mode": mode}}
    for more in ({"autoreset_mode": mode}, theirs):
        envs = gymnasium.make_vec(ID, 2, **settings, **more)
        masks = envs.reset(seed=0)[1]["action_mask"]
        layouts.append(layout(envs.step(np.array([masks[0].argmax(), 173]))[4]))
    assert layouts[0] == layouts[1]
    assert "illegal_action" in str(layouts[0])


@pytest.mark.filterwarnings("ignore:.*(precision|Casting|overflow)")
@pytest.mark.parametrize("dtype", ["int8", "uint8", "int64", "float16", "float32"])
@pytest.mark.parametrize("vectorised", [False, True], ids=["one", "vector"])
def test_gymnasiums_wrappers_give_the_same_numbers_in_every_dtype(dtype, vectorised):
    def numbers(wrap, dtype):
        make = gymnasium.make_vec if vectorised else gymnasium.make
        env = wrap(make("pyramid/martianopoly-v1", dtype=dtype))
        env.reset(seed=0)
        return [env.step(env.unwrapped.action_masks().argmax(axis=-1))[0] for _ in range(8)]

    kit = vector if vectorised else wrappers
    to_floats = lambda env: kit.DtypeObservation(env, np.float32)  # noqa: E731
    wraps = [kit.NormalizeObservation, kit.FlattenObservation, to_floats]
    # By itself RescaleObservation rounds its factors to the dtype, and the docs say so.
    wraps.append(lambda env: kit.RescaleObservation(to_floats(env), -1.0, 1.0))
    if not vectorised:
        wraps.append(lambda env: wrappers.FrameStackObservation(env, 2))
    for wrap in wraps:
        np.testing.assert_allclose(numbers(wrap, dtype), numbers(wrap, "float64"), atol=0.01)


def test_unflatten_keeps_a_tensor_on_its_device_and_with_its_gradient():
    flat = torch.rand(2, 3, GAME.observation_size, requires_grad=True)
    parts, expected = GAME.unflatten(flat), GAME.unflatten(flat.tolist())
    assert all(np.array_equal(parts[name].detach(), expected[name]) for name in expected)
    sum(part.sum() for part in parts.values()).backward()
    assert (flat.grad == 1).all()
    assert all(part.is_meta for part in GAME.unflatten(flat.to("meta")).values())
    with pytest.raises(ValueError, match=r"has shape \(2, 3, 5\)"):
        GAME.unflatten(flat[..., :5])


@pytest.mark.full
def test_unflatten_can_be_traced_by_jax():
    jax = pytest.importorskip("jax")
    total = jax.jit(lambda flat: sum(part.sum() for part in GAME.unflatten(flat).values()))
    assert (jax.grad(total)(jax.numpy.zeros(GAME.observation_size)) == 1).all()


class OnAGpu(torch.Tensor):
    def __array__(self, *arguments):
        raise TypeError("use Tensor.cpu() first")

    def cpu(self):
        return self.as_subclass(torch.Tensor)


@pytest.mark.parametrize(
    "convert",
    [torch.tensor, lambda a: torch.tensor(a).as_subclass(OnAGpu), lambda a: a.tolist()],
    ids=["torch", "gpu", "list"],
)
def test_actions_rows_seats_and_masks_may_be_any_librarys_arrays(convert):
    def results(convert):
        batch, envs = pe.batch_env(GAME, 3, seed=0), make_vec()
        actions = batch.reset().action_mask.argmax(axis=1)
        positions, mask = batch.positions, np.array([True, False, True])
        positions.apply(convert(actions))
        yield batch.step(convert(actions)).observation
        yield positions[convert(mask)].observation(convert(np.array([1, 0])))
        yield positions[convert(np.array([2, 2]))].hashes()
        yield envs.step(convert(envs.reset(seed=0)[1]["action_mask"].argmax(axis=1)))[0]
        yield envs.reset(options={"reset_mask": convert(mask)})[0]

    assert all(map(np.array_equal, results(convert), results(np.asarray)))


@pytest.mark.parametrize("clone", [lambda env: env, copy.deepcopy])
def test_game_state_follows_the_env_and_only_its_copies_can_be_played_on(clone):
    env = gymnasium.make(ID)
    env.reset(seed=0)
    state = (env := clone(env)).game_state
    before, action = state.history, state.legal_actions()[0]
    for move in (lambda: state.apply(action), lambda: state.play(state.action_name(action))):
        with pytest.raises(ValueError, match="game_state is read-only"):
            move()
    for own in (state.copy(), copy.copy(state), pickle.loads(pickle.dumps(state))):
        own.apply(action)
    state.history.clear()
    assert env.game_state.history == before
    env.step(action)
    assert state.history == env.game_state.history != before


def spoil(thing):
    if isinstance(thing, np.ndarray) and thing.dtype != object:
        thing[...] = 1
    elif isinstance(thing, dict | tuple | np.ndarray):
        for part in thing.values() if isinstance(thing, dict) else thing:
            spoil(part)


@pytest.mark.parametrize("mode", [None, AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_writing_on_all_that_an_env_hands_out_changes_nothing(mode):
    def games(treat):
        settings = {"max_decisions": 7, "on_illegal": "random"}
        env = make_vec(autoreset_mode=mode, **settings) if mode else gymnasium.make(ID, **settings)
        treat((env.reset(seed=0), env.observation_space.low))
        for _ in range(20):
            treat(env.action_masks())
            result = env.step(env.action_masks().argmin(axis=-1))
            yield pickle.dumps(result)
            if not mode and result[3]:
                env.reset()
            treat(result)

    assert list(games(spoil)) == list(games(lambda _: None))


def test_the_game_and_the_metadata_of_an_env_cannot_spoil_others():
    env, batch = pe.env(GAME), pe.batch_env(GAME, 2, seed=0)
    with pytest.raises(AttributeError, match="cannot be changed"):
        env.game.num_actions = 1
    env.metadata["render_modes"].clear()
    assert "ansi" in pe.env(GAME).metadata["render_modes"]
    step = batch.reset()
    batch.positions.apply(step.action_mask.argmax(axis=1))
    assert np.array_equal(batch.positions.observation(), step.observation)
