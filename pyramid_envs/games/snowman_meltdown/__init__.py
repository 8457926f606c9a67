"""Snowman Meltdown."""

from pyramid_envs.kit import GameDefinition, MctsSettings, SearchSettings

from . import drawing, heuristic, inputs, moves, observation, options, position, rules, text

DEFINITION = GameDefinition(
    title="Snowman Meltdown",
    designers="Ron Hale-Evans and Marty Hale-Evans",
    summary="Chase snowmen around a wrapping board of tiles, to melt them or hold them up.",
    max_players=position.SEATS,
    own_options=options.OPTIONS,
    position=position.Position,
    most_moves=moves.MOST_MOVES,
    set_up=rules.set_up,
    chance_outcomes=rules.chance_outcomes,
    apply_chance=rules.apply_chance,
    legal_actions=rules.legal_actions,
    apply_action=rules.apply_action,
    chance_names=moves.CHANCE_NAMES,
    action_groups=moves.groups,
    action_name=moves.action_name,
    features=observation.features,
    observe=observation.observe,
    rate_actions=heuristic.rate_actions,
    standing=heuristic.standing,
    mcts=MctsSettings(simulations=3000, rollout=6),
    input_count=inputs.BLOCKS.size,
    encode=inputs.encode,
    search=SearchSettings(simulations=1400, exploration=0.8, breadth=0.8, greed=0.8),
    describe=text.describe,
    draw=drawing.draw,
    choice=text.choice,
    narrate=text.narrate,
    action_facts=observation.action_facts,
    forget=position.forget,
)
