"""Score a Snake agent, with no window.

python snake/evaluate.py
python snake/evaluate.py --model best_model.h5 --episodes 200 --json
python snake/evaluate.py --agent cycle --board 32x24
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
from snake.agents import CATALOG
from snake.game import endings
from snake.settings import AgentRules


@dataclass(frozen=True)
class Options(AgentRules, EvaluateOptions):
    pass


DEFAULTS = Options(episodes=100)


def evaluate(agent: Any = None, **keywords: Any) -> Result:
    """Score an agent, a name, a model's file or a function. The keywords are the flags."""
    options = flags.override(DEFAULTS, **keywords)
    return score(CATALOG.pick(agent, options), options, "foods", _details)


def _details(games: np.ndarray) -> dict[str, np.ndarray]:
    return {"won": games["won"], "ending": endings(games)}


@script
def main() -> None:
    print_result(evaluate, flags.keywords(DEFAULTS, __doc__))


if __name__ == "__main__":
    main()
