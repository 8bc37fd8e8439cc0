"""Train a Snake agent.

python snake/main.py
python snake/main.py --agent lstm --board 16x16
python snake/main.py --resume models/snake/ppo-20270101-120000
"""

import sys
from pathlib import Path

if __name__ == "__main__":  # run the code beside this file, whatever else is installed
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    import common.backend.start  # noqa: F401

from functools import partial

from common.backend.script import script
from common.run import Run
from common.run.settings import read_config
from snake import agents, watch


@script
def main() -> None:
    config = read_config("snake", agents.TRAINABLE, __doc__)
    agent = agents.FILES[config.agent]
    with Run("snake", config, watch.scenes) as run:
        for model in agent.train(config, run):
            run.watch(partial(agent.make_player, config, model))
            if run.evaluation_due():
                player = agent.make_player(config, model)
                run.evaluate(player, watch.scenes(player, run.selection_seed))


if __name__ == "__main__":
    main()
