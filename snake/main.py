"""Train a Snake agent. The default one, with its loop, is in snake/agents/ppo.py.

python snake/main.py
python snake/main.py --agent lstm --board 16x16
python snake/main.py --init ppo --board 11x11
python snake/main.py --resume models/snake/ppo-20270101-120000
"""

import sys
from pathlib import Path

if __name__ == "__main__":  # run the code beside this file, whatever else is installed
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    import common.backend.start  # noqa: F401

from typing import Any

from common.backend.script import script
from common.evaluation.agent import Agent
from common.run import settings, training
from snake import watch
from snake.agents import ROSTER


def train(agent: str | None = None, **flags: Any) -> Agent:
    """Train, and return the best model: `train("ppo", steps=1e6, init="best_model.h5")`."""
    return training.train(ROSTER, watch.scenes, agent=agent, **flags)


@script
def main() -> None:
    train(**settings.typed_keywords(ROSTER, __doc__))


if __name__ == "__main__":
    main()
