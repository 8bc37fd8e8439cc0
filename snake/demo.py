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
    import common.script

    common.script.start()

from dataclasses import dataclass
from typing import Any

import numpy as np

from common import flags
from common.agents import Agent
from common.evaluation import game_at, has_ended
from common.script import script
from common.ui.screens import DemoOptions, Film, open_screen
from snake import evaluate, watch
from snake.agents import CATALOG
from snake.settings import AgentRules

SHORT_CAP = 0  # on each game, when no one game is asked for. 0 is none


@dataclass(frozen=True)
class Options(AgentRules, DemoOptions):
    pass


def demo(agent: Agent, options: Options) -> None:
    """Show its games in a window, or with --ansi or --gif in the terminal or a file."""
    options = options.completed(SHORT_CAP, evaluate.DEFAULTS.max_steps)
    player, cap = agent.player, options.max_steps or 0

    with open_screen(agent, options, watch.scenes) as screen:
        for number in options.game_numbers():
            games = game_at(player, options.seed, number, options.start or 0, cap)  # a batch of one
            while screen.open and not has_ended(games, cap):
                values = player.values(games)[0]
                action = values.argmax()
                screen.show(watch.scenes(player, number, games[0], values))
                player.step(games, np.array([action]))
            if not screen.open:
                break
            screen.show(watch.scenes(player, number, games[0], None))  # how it ended


def film(agent: Any = None, **keywords: Any) -> Film:
    """Film an agent, a name, a model's file or a function. The keywords are the flags."""
    options = flags.override(Options(), **keywords)
    return Film(demo, CATALOG.pick(agent, options), options)


@script
def main() -> None:
    options = flags.parse(Options(), __doc__)
    agent = CATALOG.pick(None, options)  # the model that the flags name, or else best_model.h5
    demo(agent, options)
    if options.gif:
        print(f"Wrote {options.gif}")


if __name__ == "__main__":
    main()
