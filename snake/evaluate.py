"""Score a Snake agent, with no window.

python snake/evaluate.py
python snake/evaluate.py --model best_model.h5 --episodes 200 --json
python snake/evaluate.py --agent cycle --board 32x24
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
from snake.agents import load_player
from snake.settings import OtherRules


@dataclass(frozen=True)
class Options(OtherRules, EvaluateOptions):
    pass


@script
def main() -> None:
    options = flags.parse(Options(episodes=100), __doc__)
    report(load_player(options), options, unit="foods")


if __name__ == "__main__":
    main()
