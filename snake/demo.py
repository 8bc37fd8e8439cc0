"""Watch a Snake agent play.

python snake/demo.py
python snake/demo.py --board 32x24 --speed 32
python snake/demo.py --model best_model.h5 --gif snake.gif
python snake/demo.py --game 3 --start -50 --values
"""

import sys
from pathlib import Path

if __name__ == "__main__":  # run the code beside this file, whatever else is installed
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    import common.backend.start  # noqa: F401

from dataclasses import dataclass
from typing import Any

from common import flags
from common.backend.script import script
from common.ui.film import DemoOptions, Film, shoot
from snake import evaluate, watch
from snake.agents import ROSTER
from snake.settings import OtherRules

SHORT_CAP = 0  # on each game, when no one game is asked for. 0 is none


@dataclass(frozen=True)
class Options(OtherRules, DemoOptions):
    pass


def film(agent: Any = None, **keywords: Any) -> Film:
    """Film an agent, a name, a model's file or a function. The keywords are the flags."""
    options = flags.override(Options(), **keywords)
    options = options.completed(SHORT_CAP, evaluate.DEFAULTS.max_steps)
    return shoot(ROSTER.pick(agent, options), watch.scenes, options)


@script
def main() -> None:
    film(**flags.keywords(Options(), __doc__)).play()


if __name__ == "__main__":
    main()
