"""Snowman."""

from dataclasses import replace

from pyramid_envs.kit import GameDefinition, MctsSettings, SearchSettings

from . import drawing, heuristic, inputs, observation, options, rules, solver, text

DEFINITION = GameDefinition(
    title="Snowman",
    designers="Nicol Schope",
    summary="Roll a snowman's three parts round a circuit, past the suns, and build it at home.",
    max_players=4,
    own_options=options.OPTIONS,
    position=rules.Position,
    most_moves=rules.MOST_MOVES,
    set_up=rules.set_up,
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
    mcts=MctsSettings(simulations=10_000, rollout=12),
    input_count=inputs.BLOCKS.size,
    encode=inputs.encode,
    search=SearchSettings(simulations=400, exploration=0.1, breadth=0.1, greed=0.7),
    describe=text.describe,
    draw=drawing.draw,
    choice=text.choice,
    narrate=text.narrate,
    solver=solver.Solver,
)
VERSION_0 = replace(DEFINITION, own_options=options.OPTIONS_OF_VERSION_0)
