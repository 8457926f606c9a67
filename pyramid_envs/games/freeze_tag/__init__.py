"""Freeze Tag."""

from pyramid_envs.kit import GameDefinition, MctsSettings, SearchSettings

from . import drawing, heuristic, inputs, observation, rules, text

DEFINITION = GameDefinition(
    title="Freeze Tag",
    designers="Jeanne Rink Kramer-Smyth",
    summary="Race three pyramids across the board, freezing and throwing back the others.",
    max_players=4,
    position=rules.Position,
    most_moves=rules.MOST_MOVES,
    set_up=rules.set_up,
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
    mcts=MctsSettings(simulations=1000, rollout=6),
    input_count=inputs.BLOCKS.size,
    encode=inputs.encode,
    search=SearchSettings(
        simulations=380, exploration=0.15, breadth=1.5, greed=0.9, clear_lead=0.05
    ),
    describe=text.describe,
    draw=drawing.draw,
    choice=text.choice,
    narrate=text.narrate,
    action_facts=observation.action_facts,
)
