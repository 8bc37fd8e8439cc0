"""Score a Flappy Bird agent, with no window.

python flappy/evaluate.py
python flappy/evaluate.py --agent qtable --episodes 10 --max-steps 370000000 --json
python flappy/evaluate.py --agent qtable --verify
"""

import sys
from pathlib import Path

if __name__ == "__main__":  # run the code beside this file, whatever else is installed
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    import common.backend.start  # noqa: F401

import json
from dataclasses import dataclass

from common import UserError, flags
from common.backend.script import script
from common.evaluation import EvaluateOptions, report
from flappy.agents import load, load_player, qtable, search
from flappy.settings import OtherRules


@dataclass(frozen=True)
class Options(OtherRules, EvaluateOptions):
    verify: bool = False
    """Search all pipe sequences for one that kills a Q-table. The exit status is 1 if one does."""


def verify(options: Options) -> None:
    config, model = load(options)
    if not isinstance(config, qtable.Config):
        raise UserError(
            f"--verify needs a Q-table, and {config.agent} is none. Try --agent qtable."
        )
    junctions, fatal = search.verify(qtable.flat_values(config, model), config.sight, config.gap)
    if options.json:
        print(json.dumps({"agent": config.agent, "safe": not fatal, "fatal_gap_tops": fatal}))
    elif fatal:
        print(f"A death is reachable. It dies on pipes with their gap tops at y = {fatal}.")
    else:
        print(f"No death is reachable: every gap was survived from each of {junctions:,} states.")
    sys.exit(1 if fatal else 0)


@script
def main() -> None:
    options = flags.parse(Options(episodes=20, max_steps=37_000), __doc__)
    if options.verify:
        verify(options)
    else:
        report(load_player(options), options, unit="pipes")


if __name__ == "__main__":
    main()
