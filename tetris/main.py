"""Train a Tetris agent. The default one, with its loop, is in tetris/agents/dqn.py.

python tetris/main.py
python tetris/main.py --agent dqn-classic --hidden 32 32
python tetris/main.py --init dqn --height 10
python tetris/main.py --resume models/tetris/dqn-20270101-120000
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
from tetris import watch
from tetris.agents import ROSTER


def train(agent: str | None = None, **flags: Any) -> Agent:
    """Train, and return the best model: `train("dqn", steps=1e6, height=10)`."""
    return training.train(ROSTER, watch.scenes, agent=agent, **flags)


@script
def main() -> None:
    train(**settings.typed_keywords(ROSTER, __doc__))


if __name__ == "__main__":
    main()
