"""What a policy makes of a decision."""

import math
from typing import NamedTuple

from pyramid_envs.bots.base import Bot, ask
from pyramid_envs.bots.policies import PolicyBot, ScoringBot
from pyramid_envs.bots.search import Search
from pyramid_envs.engine.positions import Positions
from pyramid_envs.engine.state import State
from pyramid_envs.kit.position import Array


class Opinion(NamedTuple):
    """A value network gives no probabilities, and a user's own bot only its favourite."""

    favourite: str
    value: float | None  # the return that it expects for the seat to move
    probabilities: dict[str, float]  # by legal move, the likeliest first
    move_values: dict[str, float]  # the return that it expects after each, the best first

    def disagrees_with(self, move: str) -> bool:
        if scores := self.probabilities or self.move_values:
            return scores.get(move, -math.inf) < scores[self.favourite]
        return move != self.favourite


def opinion_of(bot: Bot, state: State) -> Opinion:
    """A seat must be to move."""
    if isinstance(bot, ScoringBot):
        chances = _ranked(state, bot.probabilities(Positions([state]))[0])
        value = float(bot.policy.value(state)) if isinstance(bot, PolicyBot) else None
        if not math.isfinite(sum(chances.values()) + (value or 0)) or not chances:
            raise ValueError("the policy's output is not a finite number")
        return Opinion(next(iter(chances)), value, chances, {})
    if isinstance(bot, Search):
        found = bot.run(Positions([state]))
        value, favourite = float(found.values[0, state.current_player]), int(found.action[0])
        return Opinion(
            state.action_name(favourite), value, {}, _ranked(state, found.action_values[0])
        )
    return Opinion(state.action_name(ask(bot, state)), None, {}, {})


def _ranked(state: State, scores: Array) -> dict[str, float]:
    """Without the moves whose score is NaN, which a search has not tried."""
    scored = [action for action in state.legal_actions() if not math.isnan(scores[action])]
    ranked = sorted(scored, key=lambda action: -scores[action])
    return {state.action_name(action): float(scores[action]) for action in ranked}
