"""Every key of a training config. The docstrings under the keys make up docs/config.md."""

# ruff: noqa: RUF012  (pydantic copies mutable defaults)

import re
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    TypeAdapter,
    field_validator,
    model_serializer,
    model_validator,
)

from pyramid_envs.engine.game import Game, canonical_name, load
from pyramid_envs.io.checks import short_repr
from pyramid_envs.io.settings import plain
from pyramid_envs.io.yaml_file import yaml_text
from pyramid_envs.nn.dense import MAX_UNITS
from pyramid_training.config.schema import (
    AnyCase,
    KeyProblem,
    MayBeEmpty,
    Real,
    Section,
    Whole,
    as_list,
)

FORMAT_VERSION = 1
LATEST, PAST = "latest", "past"
MAX_ROLLOUT = 2**22
MAX_THREADS = 1024
MAX_WEIGHTS = 50_000_000
_IN_ONE_SEAT = "opponents", "shaping", "cancel_luck", "normalize", "self_play"
OWN_KEYS = {
    "ppo": (*_IN_ONE_SEAT, "network", "ppo", "imitation", "final_temperature"),
    "sb3": (*_IN_ONE_SEAT, "sb3"),
    "td": ("td",),
}
SB3_ROUND = 2048  # the fewest steps between rows of metrics, where rollouts may be tiny

Steps = Annotated[Whole, Field(ge=1, le=10**15)]
Share = Annotated[Real, Field(ge=0, le=1)]
Amount = Annotated[Real, Field(ge=0, le=1e9)]
Positive = Annotated[Real, Field(gt=0, le=1000)]
BatchSize = Annotated[Whole, Field(ge=2, le=MAX_ROLLOUT)]
Epochs = Annotated[Whole, Field(ge=1, le=1000)]


def _small_enough(widths: list[int]) -> list[int]:
    if sum(a * b for a, b in pairwise(widths)) > MAX_WEIGHTS:
        raise ValueError(f"these layers pass the limit of {MAX_WEIGHTS:,} weights")
    return widths


Widths = Annotated[
    list[Annotated[Whole, Field(ge=1, le=MAX_UNITS)]],
    Field(max_length=16),
    BeforeValidator(as_list),
    AfterValidator(_small_enough),
]
_OffWhenEmpty = BeforeValidator(lambda section: None if section == {} else section)


_Switch = BeforeValidator(lambda on: {True: {}, False: None}[on] if isinstance(on, bool) else on)


class Line(Section):
    """A straight line from `start` to `end`, as a function of the progress remaining."""

    start: Amount
    end: Amount

    def __call__(self, progress_remaining: float) -> float:
        return self.end + (self.start - self.end) * progress_remaining

    @model_serializer
    def _as_written(self) -> Any:
        return self.start if self.start == self.end else {"start": self.start, "end": self.end}


class Schedule(Line):
    """A line within 0 and 1. One number stands for a constant."""

    start: Share
    end: Share


def _scheduled(constant: Any) -> BeforeValidator:
    """Let one number, of the type `constant`, stand for a schedule."""
    check = TypeAdapter(constant).validate_python

    def expand(value: Any) -> Any:
        if isinstance(value, dict | Schedule):
            return value
        return dict.fromkeys(("start", "end"), check(value))

    return BeforeValidator(expand)


Rate = Annotated[Schedule, _scheduled(Annotated[Real, Field(gt=0, le=1)])]
Weight = Annotated[Schedule, _scheduled(Share)]


def _amount_or_line(value: Any) -> Any:
    if not isinstance(value, dict | Line):
        return TypeAdapter(Amount).validate_python(value)
    line = Line.model_validate(value)
    return line.start if line.start == line.end else line


def _callback_entries(value: Any) -> list[Any]:
    """Each is a name, or a mapping from one name to its keywords."""
    entries: list[Any] = []
    for entry in as_list(value):
        if not isinstance(entry, str | dict):
            raise ValueError(
                f"must be names, or `name: {{keyword: value}}`, not {short_repr(entry)}"
            )
        entries += [entry] if isinstance(entry, str) else [{k: x} for k, x in entry.items()]
    return entries


class Normalize(Section):
    norm_obs: bool = True
    """Whether `VecNormalize` standardises observations. The policy file keeps its statistics."""
    norm_reward: bool = True
    """Whether `VecNormalize` scales rewards. Logged returns are never scaled."""
    clip_obs: Positive = 10.0
    """The largest absolute value of a standardised entry."""
    clip_reward: Positive = 10.0
    """The largest absolute value of a scaled reward."""


class Network(Section):
    actor: Widths = [128, 128]
    """Widths of the policy's hidden layers. At most 16 layers of 8,192, and 50 million weights."""
    critic: Widths = [128, 128]
    """Widths of the critic's hidden layers, with the same limits. It shares no weights."""
    activation: Annotated[Literal["relu", "tanh"], AnyCase] = "relu"
    """`relu` or `tanh`."""
    action_facts: bool = False
    """Whether the policy uses the game's [action facts](training.md#action-facts)."""


class Ppo(Section):
    learning_rate: Rate = Schedule(start=2e-3, end=1e-4)
    """Adam's step size. It may be a schedule."""
    n_steps: Annotated[Whole, Field(ge=1, le=MAX_ROLLOUT)] = 32
    """Steps of each env in a rollout. A rollout holds at most 4,194,304 steps in all."""
    batch_size: BatchSize = 512
    """Steps in a minibatch."""
    n_epochs: Epochs = 3
    """Passes over each rollout."""
    gamma: Share = 0.995
    """Discount for each of the learner's steps."""
    gae_lambda: Share = 0.9
    """GAE's lambda. Lower trusts the critic more, and higher trusts the rewards that followed."""
    clip_range: Rate = Schedule(start=0.2, end=0.2)
    """How far an update may move an action's probability ratio from 1. It may be a schedule."""
    clip_range_vf: Positive | None = None
    """If given, how far an update may move the critic's value."""
    normalize_advantage: bool = True
    """Whether the advantages of each minibatch are standardised."""
    ent_coef: Weight = Schedule(start=0.01, end=0.01)
    """Weight of the entropy bonus. It may be a schedule."""
    vf_coef: Annotated[Real, Field(ge=0, le=1000)] = 0.5
    """Weight of the value loss."""
    max_grad_norm: Positive = 0.5
    """A gradient with a larger norm is scaled down to this norm."""
    target_kl: Positive | None = None
    """If given, an update stops once its KL divergence passes 1.5 times this."""


class Td(Section):
    inputs: Annotated[Literal["crafted", "observation"] | None, AnyCase] = None
    """What the network sees: `crafted` (the default if the game has them) or `observation`."""
    standing: bool | None = None
    """Whether the game's standing is added to the logits. By default it is, if the game has one."""
    net_arch: Widths = [64, 64]
    """Layer widths. Crafted inputs need two multiples of 64, up to 512. Else as `network.actor`."""
    patterns: bool | None = None
    """Whether [patterns](value-learning.md#patterns) are inputs. By default, any that exist are."""
    network: Annotated[str, Field(min_length=1, max_length=100)] | None = None
    """The name of a registered torch module of your own, to use in place of the built-in one."""
    network_kwargs: Annotated[dict[str, JsonValue], MayBeEmpty] = {}
    """The keyword arguments of that module's constructor."""
    simulations: Annotated[Whole, Field(ge=0, le=10**4)] = 0
    """Simulations of the search that gives moves and targets. At 0, it looks one move ahead."""
    learning_rate: Rate = Schedule(start=8e-3, end=5e-5)
    """Adam's step size. It may be a schedule."""
    n_steps: Annotated[Whole, Field(ge=1, le=MAX_ROLLOUT)] = 8
    """Steps of each game in a round. A round holds at most 4,194,304 steps in all."""
    batch_size: BatchSize = 512
    """Steps in a minibatch."""
    n_epochs: Epochs = 1
    """Passes over each round."""
    td_lambda: Share = 0.4
    """TD's lambda. Lower trusts the network's own values more, and higher trusts what followed."""
    gamma: Share = 1.0
    """Discount for each step, towards equal chances. Below 1, it makes a leader hurry to finish."""
    exploration: Weight = Schedule(start=0.05, end=0.05)
    """The share of decisions that are made at random. It may be a schedule."""


class Pool(Section):
    pool_size: Annotated[Whole, Field(ge=1, le=256)] = 6
    """The most snapshots that `past` keeps. Each one in play adds a network call to each turn."""
    snapshot_every: Steps = 100_000
    """Steps between snapshots."""


class Imitation(Section):
    bot: str = "heuristic"
    """The teacher: any bot or saved policy."""
    steps: Annotated[Whole, Field(ge=0, le=10**15)] = 200_000
    """How many of `total_timesteps` go to imitation, before PPO begins."""
    teacher_share: Weight = Schedule(start=1, end=0)
    """The share of the learner's moves that the teacher makes. It may be a schedule."""
    learning_rate: Rate = Schedule(start=3e-3, end=5e-4)
    """Adam's step size. It may be a schedule."""
    batch_size: BatchSize = 256
    """Steps in a minibatch."""
    n_epochs: Epochs = 1
    """Passes over each rollout. More than one is worthwhile when the teacher is slow."""
    smoothing: Share = 0.02
    """The share of labels replaced by a random legal action, so that PPO can still explore."""


class Evaluation(Section):
    every: Steps = 200_000
    """Steps between evaluations. There is also one at the start and one at the end."""
    games: Annotated[Whole, Field(ge=1, le=10**7)] = 400
    """Games against each opponent."""
    against: Annotated[list[str], BeforeValidator(as_list)] = ["random", "heuristic"]
    """The opponents in evaluation: bots or saved policies. `[]` turns evaluation off."""
    deterministic: bool = True
    """Whether policies play their likeliest action in evaluation. If false, they sample one."""


class Config(Section):
    _misplaced: ClassVar = {name: f"options.{name}" for name in ("num_players", "max_decisions")}

    game: Annotated[str, BeforeValidator(canonical_name)]
    """The game's name or title."""
    version: Annotated[Whole, Field(ge=0, le=1000)] | None = None
    """The game's version: by default that of a saved opponent, or else the newest."""
    options: Annotated[dict[str, Any], MayBeEmpty, BeforeValidator(plain)] = {}
    """The game's options, such as `num_players`."""
    algorithm: Annotated[Literal["ppo", "sb3", "td"], AnyCase] = "ppo"
    """`ppo`, [`sb3`](sb3.md) for any stable-baselines3 algorithm, or [`td`](value-learning.md)."""
    seed: Annotated[Whole, Field(ge=0, le=2**64 - 1)] = 0
    """Fixes the first weights, every game and every random draw."""
    total_timesteps: Steps = 1_000_000
    """How many [steps](training.md#steps-and-rounds) to train for, rounded up to a whole round."""
    num_envs: Annotated[Whole, Field(ge=1, le=MAX_ROLLOUT)] = 256
    """Games played at once. With `algorithm: sb3` the default is 8."""
    opponents: dict[str, Annotated[Any, AfterValidator(_amount_or_line)]] = {
        LATEST: 0.4,
        PAST: 0.3,
        "heuristic": 0.3,
    }
    """Weights by which each other seat is drawn: for `latest`, `past`, bots and saved policies."""
    shaping: Annotated[Real, Field(ge=0, le=100)] = 0.0
    """Weight of potential-based [reward shaping](training.md#shaping). 0 turns it off."""
    cancel_luck: bool = False
    """Whether the [luck of the dice](training.md#shaping) is subtracted from each reward."""
    initial_policy: str | None = None
    """A saved policy, `expert` or `pretrained` to start from. Its weights must fit the game."""
    final_temperature: Annotated[Real, Field(ge=0.01, le=1)] = 1.0
    """When PPO ends, its logits are divided by this, which undoes part of the entropy bonus."""
    network: Network = Network()
    ppo: Ppo = Ppo()
    self_play: Pool = Pool()
    imitation: Annotated[Imitation | None, _OffWhenEmpty] = None
    sb3: Annotated[dict[str, JsonValue], MayBeEmpty] = {}
    """With `algorithm: sb3`, the algorithm's `class` and the arguments of its constructor."""
    normalize: Annotated[Normalize | None, _Switch] = None
    td: Td = Td()
    callbacks: Annotated[list[JsonValue], BeforeValidator(_callback_entries)] = []
    """Registered callbacks. Each is a name, or `{name: {keyword: value}}`."""
    evaluation: Evaluation = Evaluation()
    checkpoint_every: Steps = 200_000
    """Steps between checkpoints."""
    policy_dtype: Annotated[Literal["float32", "float16"], AnyCase] = "float32"
    """Precision of the saved policies: `float32`, or `float16` for half the size."""
    threads: Annotated[Whole, Field(ge=1, le=MAX_THREADS)] = 1
    """CPU threads, for torch and for sharing out minibatches and TD's games."""
    device: str = "auto"
    """`cpu`, `cuda`, `cuda:N`, `mps` or `auto`, which uses a GPU only for a network of your own."""
    format_version: Annotated[Whole, Field(ge=1, le=FORMAT_VERSION)] = FORMAT_VERSION
    """The version of this file format."""

    @property
    def rollout_size(self) -> int:
        """With `algorithm: sb3`, that of a round is at least this."""
        if self.algorithm == "sb3":
            return SB3_ROUND
        return self.num_envs * getattr(self, self.algorithm).n_steps

    def weights_at(self, remaining: float) -> dict[str, float]:
        """Of the opponents, with this share of the steps still to go."""
        return {name: x(remaining) if callable(x) else x for name, x in self.opponents.items()}

    @property
    def players(self) -> list[str]:
        """Those whom a run is evaluated against, plays against and imitates."""
        return [
            *self.evaluation.against,
            *self.opponents,
            *([self.imitation.bot] if self.imitation else []),
        ]

    def load_game(self) -> Game:
        return load(self.game, version=self.version, **self.options)

    def to_yaml(self) -> str:
        return yaml_text(self.model_dump())

    @field_validator("opponents", mode="before")
    @classmethod
    def _weighted(cls, opponents: Any) -> Any:
        if opponents is None or opponents == {}:
            return cls.model_fields["opponents"].default
        if isinstance(opponents, dict):
            return opponents
        names = as_list(opponents)
        if not all(isinstance(name, str) for name in names):
            raise ValueError(f"must be names, or `name: weight` lines, not {short_repr(opponents)}")
        return {name: names.count(name) for name in names}

    @field_validator("device")
    @classmethod
    def _known_device(cls, device: str) -> str:
        if not re.fullmatch(r"auto|cpu|mps|cuda(:[0-9]{1,2})?", device.lower()):
            raise ValueError(f"must be auto, cpu, cuda, cuda:N or mps, not {short_repr(device)}")
        return device.lower()

    @model_serializer(mode="wrap")
    def _own_keys(self, dump: Any) -> dict[str, Any]:
        return {key: value for key, value in dump(self).items() if key not in self._foreign_keys()}

    def _foreign_keys(self) -> dict[str, str]:
        """The keys of the other algorithms alone, each with the first that has it."""
        owners = {key: name for name, keys in reversed(OWN_KEYS.items()) for key in keys}
        return {key: name for key, name in owners.items() if key not in OWN_KEYS[self.algorithm]}

    @field_validator("algorithm", mode="before")
    @classmethod
    def _not_a_class(cls, name: Any) -> Any:
        if isinstance(name, str) and name.lower() not in OWN_KEYS:
            raise ValueError(
                f"must be ppo, sb3 or td, not {short_repr(name)}. For a class of SB3's, "
                f"write `algorithm: sb3` and `sb3: {{class: {name[:40]}}}`"
            )
        return name

    @model_validator(mode="before")
    @classmethod
    def _normalize_at_the_top(cls, keys: Any) -> Any:
        """RL Baselines3 Zoo has it among an algorithm's arguments."""
        section = keys.get("sb3") if isinstance(keys, dict) else None
        if not (isinstance(section, dict) and "normalize" in section):
            return keys
        others = {key: value for key, value in section.items() if key != "normalize"}
        if keys.get("normalize") is not None:
            raise KeyProblem(("sb3", "normalize"), "it is also given at the top")
        return keys | {"sb3": others, "normalize": section["normalize"]}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for foreign, owner in self._foreign_keys().items():
            if foreign in self.model_fields_set:
                cause = (
                    f"this key is for `algorithm: {owner}`, but the algorithm is {self.algorithm}"
                )
                raise KeyProblem((foreign,), cause)
        if not any(self.weights_at(1).values()):
            cause = "needs at least one opponent with a weight above 0, from the start"
            raise KeyProblem(("opponents",), cause)
        if not 2 <= self.rollout_size <= MAX_ROLLOUT:
            cause = f"num_envs times {self.algorithm}.n_steps must be from 2 to {MAX_ROLLOUT:,}"
            given = getattr(self, self.algorithm).model_fields_set
            key = (self.algorithm, "n_steps") if "n_steps" in given else ("num_envs",)
            raise KeyProblem(key, f"{cause}, not {self.rollout_size:,}")
        return self
