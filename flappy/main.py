"""Train a Flappy Bird agent. The default one is in flappy/agents/pg.py.

python flappy/main.py
python flappy/main.py --agent qtable --gap 120
python flappy/main.py --init pg --gap 80
python flappy/main.py --resume models/flappy/pg-20270101-120000
python flappy/main.py --debug
"""

import sys
from pathlib import Path

if __name__ == "__main__":  # run the code beside this file, whatever else is installed
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    import common.script

    common.script.start()

from typing import Any

from common import settings
from common.agents import Agent
from common.run import Run
from common.script import script
from common.ui.monitor import Monitor
from flappy import watch
from flappy.agents import CATALOG, FILES


def train(agent: str | None = None, **flags: Any) -> Agent:
    """Train, and return the best model: `train("pg", steps=2e5, init="pg", gap=80)`."""
    config, initial = settings.make_config(CATALOG, agent, **flags)
    file = FILES[config.agent]  # by default, agents/pg.py

    with Run(CATALOG, config, initial) as run, Monitor(run, watch.scenes) as monitor:
        for model in file.train(config, run):  # at step 0, and then after each iteration
            if run.evaluation_is_due():
                player = file.make_player(config, model)
                games = run.evaluate(player)
                if games is None:  # Ctrl-C
                    break
                run.keep_if_best(games)
                if config.target_score is not None and run.score >= config.target_score:
                    run.end("It has reached the target score.")
                if run.gif_is_due():
                    run.save_gif(player, watch.scenes)
            if run.checkpoint_is_due():
                run.save_checkpoint()
            if monitor.is_due():  # only with --render
                monitor.show(file.make_player(config, model))

        run.finish(file.make_player(config, run.model))
        run.save_curve()
        run.print_summary()
    return run.best_agent()


@script
def main() -> None:
    train(**settings.read_flags(CATALOG, __doc__))


if __name__ == "__main__":
    main()
