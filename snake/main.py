"""Train a Snake agent.

python snake/main.py
python snake/main.py --agent lstm --board 16x16
python snake/main.py --resume models/snake/ppo-20270101-120000
"""

from common.config import read_config
from common.errors import script
from common.run import Run
from snake import agents, watch


@script
def main() -> None:
    config = read_config("snake", agents.TRAINABLE, __doc__)
    agent = agents.FILES[config.agent]
    with Run("snake", config) as run:
        for model in agent.train(config, run):
            if run.evaluation_due():
                player = agent.make_player(config, model)
                run.evaluate(player, watch.scenes(player, run.selection_seed))


if __name__ == "__main__":
    main()
