"""Martianopoly."""

from dataclasses import replace

from pyramid_envs.kit import GameDefinition, MctsSettings, SearchSettings

from . import drawing, heuristic, inputs, observation, options, position, rules, text

DEFINITION = GameDefinition(
    title="Martianopoly",
    designers="Jason Troutman",
    summary="Gather pyramids, grow them into trees, and bankrupt the others with the rent.",
    max_players=4,
    own_options=options.OPTIONS,
    position=position.Position,
    most_moves=rules.MOST_MOVES,
    set_up=rules.set_up,
    chance_outcomes=rules.chance_outcomes,
    apply_chance=rules.apply_chance,
    legal_actions=rules.legal_actions,
    apply_action=rules.apply_action,
    chance_names=text.CHANCE_NAMES,
    action_groups=text.groups,
    action_name=text.action_name,
    features=observation.features,
    observe=observation.observe,
    rate_actions=heuristic.rate_actions,
    standing=heuristic.standing,
    mcts=MctsSettings(simulations=12_000, rollout=6, exploration=0.5, trust=0.05),
    input_count=inputs.BLOCKS.size,
    encode=inputs.encode,
    search=SearchSettings(simulations=900, exploration=0.03, breadth=0.4, greed=0.9),
    describe=text.describe,
    draw=drawing.draw,
    choice=text.choice,
    narrate=text.narrate,
    action_facts=observation.action_facts,
    forget=position.forget,
)
VERSION_0 = replace(DEFINITION, own_options=options.OPTIONS_OF_VERSION_0)
