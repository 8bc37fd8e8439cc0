"""Score a Snake agent, with no window.

python snake/evaluate.py
python snake/evaluate.py --model best_model.h5 --episodes 200 --json
python snake/evaluate.py --agent cycle --board 32x24
"""

from dataclasses import dataclass

from common import flags
from common.errors import script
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
