"""A bot of your own meets the built-in ones. Any object with `act(state)` is a bot.

From this folder, the command line can seat it too:
`pyramid-envs eval own_bot:Sprinter --game freeze_tag`.
"""

import pyramid_envs as pe


class Sprinter:
    """Plays Freeze Tag by running forward, and minds nobody else."""

    def act(self, state: pe.State) -> int:
        seat = state.current_player

        def progress(action: int) -> int:
            after = state.copy()
            after.apply(action)
            seen = state.game.unflatten(after.observation(seat))
            pieces_by_row = (seen["uncovered"][0] + seen["frozen"][0]).sum(axis=(0, 2))
            return int(pieces_by_row @ [0, 1, 3, 6, 10] + 20 * seen["escaped"][0].sum())

        return max(state.legal_actions(), key=progress)


if __name__ == "__main__":
    players = {"sprinter": Sprinter(), "random": "random", "heuristic": "heuristic"}
    for rating in pe.tournament(players, "freeze_tag", games=40).ratings:
        print(rating)
