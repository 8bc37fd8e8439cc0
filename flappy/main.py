"""Train a Flappy Bird agent.

python flappy/main.py
python flappy/main.py --agent qtable
python flappy/main.py --resume models/flappy/pg-20270101-120000
"""

from common.config import read_config
from common.errors import script
from common.run import Run
from flappy import agents, watch


@script
def main() -> None:
    config = read_config("flappy", agents.TRAINABLE, __doc__)
    agent = agents.FILES[config.agent]
    with Run("flappy", config) as run:
        for model in agent.train(config, run):
            if run.evaluation_due():
                player = agent.make_player(config, model)
                run.evaluate(player, watch.scenes(player, run.selection_seed))


if __name__ == "__main__":
    main()
