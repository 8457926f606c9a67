"""Snowball Fight!"""

from pyramid_envs.kit import GameDefinition, MctsSettings, SearchSettings

from . import drawing, heuristic, inputs, observation, position, rules, text

DEFINITION = GameDefinition(
    title="Snowball Fight!",
    designers="Erik Oosterwal",
    summary="Trade pyramids with the melee, and be the last with any in hand.",
    max_players=8,
    max_decisions=10_000,
    position=position.Position,
    most_moves=rules.MOST_MOVES,
    set_up=rules.set_up,
    chance_outcomes=rules.chance_outcomes,
    apply_chance=rules.apply_chance,
    legal_actions=rules.legal_actions,
    apply_action=rules.apply_action,
    chance_names=text.CHANCE_NAMES,
    actions=text.ACTION_NAMES,
    action_groups=text.groups,
    features=observation.features,
    observe=observation.observe,
    rate_actions=heuristic.rate_actions,
    standing=heuristic.standing,
    mcts=MctsSettings(simulations=15_000),
    input_count=inputs.BLOCKS.size,
    encode=inputs.encode,
    search=SearchSettings(simulations=500, exploration=0.3, breadth=1.0, greed=0.7),
    describe=text.describe,
    draw=drawing.draw,
    choice=text.choice,
    narrate=text.narrate,
    forget=position.forget,
)
