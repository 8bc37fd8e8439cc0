"""Score a Flappy Bird agent, with no window.

python flappy/evaluate.py
python flappy/evaluate.py --agent qtable --episodes 10 --max-steps 370000000 --json
python flappy/evaluate.py --agent qtable --verify
"""

import sys
from pathlib import Path

if __name__ == "__main__":  # run the code beside this file, whatever else is installed
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    import common.script

    common.script.start()

import functools
import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from common import UserError, flags
from common.report import EvaluateOptions, Result, print_result, score
from common.script import script
from flappy.agents import CATALOG, qtable, search
from flappy.game import endings
from flappy.settings import AgentRules


@dataclass(frozen=True)
class Options(AgentRules, EvaluateOptions):
    pass


@dataclass(frozen=True)
class ScriptOptions(Options):
    verify: bool = False
    """Search all pipe sequences for one that kills a Q-table. The exit status is 1 if one does."""


DEFAULTS = Options(episodes=20, max_steps=37_000)


def evaluate(agent: Any = None, **keywords: Any) -> Result:
    """Score an agent, a name, a model's file or a function. The keywords are the flags."""
    options = flags.override(DEFAULTS, **keywords)
    chosen = CATALOG.pick(agent, options)
    return score(chosen, options, "pipes", functools.partial(_details, chosen.settings))


def _details(settings: dict[str, Any], games: np.ndarray) -> dict[str, np.ndarray]:
    details = {"ending": endings(games)}
    if settings.get("random_colours"):
        details["look"] = _look_names(games["look"], settings["scenery"])
    return details


def _look_names(looks: np.ndarray, scenery: bool) -> np.ndarray:
    """The colours that `render.py` takes from each game's `look`."""
    birds = np.array(["yellow bird", "red bird", "purple bird"])[looks // 256 % 3]
    pipes = np.array([", green pipes", ", orange pipes"])[looks // 16 % 2]
    return birds + pipes + (np.array([", night", ", day"])[looks % 2] if scenery else "")


def verify(options: Options) -> None:
    agent = CATALOG.pick(None, options)
    config, model = agent.config, agent.model
    if not isinstance(config, qtable.Config):
        raise UserError(
            f"--verify needs a Q-table, and {config.agent} is none. Try --agent qtable."
        )
    junctions, fatal = search.verify(qtable.q_of(config, model), config.sight, config.gap)
    if options.json:
        print(json.dumps({"agent": config.agent, "safe": not fatal, "fatal_gap_tops": fatal}))
    elif fatal:
        print(f"A death is reachable. It dies on pipes with their gap tops at y = {fatal}.")
    else:
        print(f"No death is reachable: every gap was survived from each of {junctions:,} states.")
    sys.exit(1 if fatal else 0)


@script
def main() -> None:
    keywords = flags.keywords(ScriptOptions(**vars(DEFAULTS)), __doc__)
    if keywords.pop("verify", False):
        verify(flags.override(DEFAULTS, **keywords))
    else:
        print_result(evaluate, keywords)


if __name__ == "__main__":
    main()
