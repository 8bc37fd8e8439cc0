"""Score a Tetris agent, with no window.

python tetris/evaluate.py
python tetris/evaluate.py --model best_model.h5 --episodes 200 --max-steps 0 --json
python tetris/evaluate.py --agent dt10 --height 10 --randomizer uniform --episodes 2000
"""

import sys
from pathlib import Path

if __name__ == "__main__":  # run the code beside this file, whatever else is installed
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    import common.script

    common.script.start()

from dataclasses import dataclass
from typing import Any

import numpy as np

from common import flags
from common.report import EvaluateOptions, Result, print_result, score
from common.script import script
from tetris.agents import CATALOG
from tetris.game import endings
from tetris.settings import AgentRules


@dataclass(frozen=True)
class Options(AgentRules, EvaluateOptions):
    pass


DEFAULTS = Options(episodes=20, max_steps=200_000)


def evaluate(agent: Any = None, **keywords: Any) -> Result:
    """Score an agent, a name, a model's file or a function. The keywords are the flags."""
    options = flags.override(DEFAULTS, **keywords)
    return score(CATALOG.pick(agent, options), options, "points", _details)


def _details(games: np.ndarray) -> dict[str, np.ndarray]:
    return {"lines": games["lines"], "ending": endings(games)}


@script
def main() -> None:
    print_result(evaluate, flags.keywords(DEFAULTS, __doc__))


if __name__ == "__main__":
    main()
