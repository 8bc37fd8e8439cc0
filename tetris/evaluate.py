"""Score a Tetris agent, with no window.

python tetris/evaluate.py
python tetris/evaluate.py --model best_model.h5 --episodes 200 --max-steps 0 --json
python tetris/evaluate.py --agent dt10 --height 10 --randomizer uniform --episodes 2000
"""

import sys
from pathlib import Path

if __name__ == "__main__":  # run the code beside this file, whatever else is installed
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    import common.backend.start  # noqa: F401

from dataclasses import dataclass

from common import flags
from common.backend.script import script
from common.evaluation import EvaluateOptions, report
from tetris.agents import load_player
from tetris.settings import OtherRules


@dataclass(frozen=True)
class Options(OtherRules, EvaluateOptions):
    pass


@script
def main() -> None:
    options = flags.parse(Options(episodes=20, max_steps=200_000), __doc__)
    report(load_player(options), options, unit="points")


if __name__ == "__main__":
    main()
