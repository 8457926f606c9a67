"""Train an agent: `python training/train.py freeze_tag --out runs/first --set seed=1`.

Run it again with the same --out to carry on. The loop is in pyramid_training/runs/trainer.py.
"""

import argparse
import sys

from pyramid_training import train

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("config", help="a YAML file, or the name of a shipped config")
parser.add_argument("--out", help="the run folder (default: runs/GAME_N)")
parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")

if __name__ == "__main__":
    arguments = parser.parse_args()
    try:
        run = train(arguments.config, arguments.out, arguments.set, resume=True)
    except (ValueError, OSError, KeyboardInterrupt) as stop:
        sys.exit(str(stop))
    print(f"Next: python training/evaluate.py {run}")
