"""Train a Flappy Bird agent. The default one, with its loop, is in flappy/agents/pg.py.

python flappy/main.py
python flappy/main.py --agent qtable --gap 120
python flappy/main.py --init pg --gap 80
python flappy/main.py --resume models/flappy/pg-20270101-120000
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
from flappy import watch
from flappy.agents import ROSTER


def train(agent: str | None = None, **flags: Any) -> Agent:
    """Train, and return the best model: `train("pg", steps=2e5, init="pg", gap=80)`."""
    return training.train(ROSTER, watch.scenes, agent=agent, **flags)


@script
def main() -> None:
    train(**settings.typed_keywords(ROSTER, __doc__))


if __name__ == "__main__":
    main()
