"""Play a trained agent against bots: `python training/evaluate.py runs/first`."""

import argparse
import sys

import pyramid_envs as pe
from pyramid_envs.nn.policy_file import load_policy

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("policy", help="a run folder or a policy file")
parser.add_argument("--against", nargs="+", default=["random", "heuristic"], metavar="BOT")
parser.add_argument("--games", type=int, default=2000)
parser.add_argument("--seed", type=int, default=0)

if __name__ == "__main__":
    args = parser.parse_args()
    try:
        game = load_policy(args.policy).game
        for bot in args.against:
            print(pe.evaluate(args.policy, game, against=bot, games=args.games, seed=args.seed))
    except (ValueError, OSError) as error:
        sys.exit(str(error))
