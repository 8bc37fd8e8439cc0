"""Training from start to finish, as each game's `main.py` and `train` do it."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from common import UserError, modelfile
from common.backend import start_tensorflow
from common.backend.console import say
from common.backend.files import optional
from common.backend.shell import command, copy_command
from common.evaluation.agent import Agent
from common.evaluation.roster import Roster
from common.plot import plot_runs
from common.run import sizes
from common.run.best import FINAL
from common.run.run import Run
from common.run.settings import make_config
from common.run.signals import Stopped
from common.ui.monitor import Monitor
from common.ui.playback import Scene


def train(roster: Roster, scenes: Callable[..., Iterator[Scene]], **keywords: Any) -> Agent:
    """Run an agent's loop, and return its best model. A run that is stopped saves, then raises."""
    if keywords.get("gpu"):
        start_tensorflow(gpu=True)
    config = make_config(roster, **keywords)
    file = roster.files[config.agent]
    make_player = partial(file.make_player, config)
    fresh_init = config.init and not config.resume
    initial_model = roster.load(keywords["init"]).model if fresh_init else None

    with Run(roster.game, config, make_player, scenes, initial_model) as run:
        monitor = Monitor(roster.game, scenes) if config.render else None
        if monitor:
            run.callback(monitor.close)
        if hasattr(file, "build_network"):
            sizes.check_weights(partial(file.build_network, config))
        with _saying_how_to_resume(run):
            for model in file.train(config, run):
                if monitor:
                    monitor.show(partial(make_player, model), _stats(run), run.curve)
            run.going()  # for the last evaluation, if the loop ended by itself
            run.bar.close()
            best = run.best.finish(run.model)
            run.save()
    _sum_up(run, best)
    if run.stop():
        _say_how_to_resume(run)
        raise Stopped(run.stop.number)
    return dataclasses.replace(roster.load(best), folder=run.folder)


def _stats(run: Run) -> dict[str, float]:
    epsilon = run.metrics.get("epsilon")
    stats = {"step": run.steps} | ({} if epsilon is None else {"epsilon": epsilon})
    return stats | ({"score": run.curve[-1][1]} if run.curve else {})


def _sum_up(run: Run, best: Path) -> None:
    config, score = run.config, run.best.state["score"]
    if any(run.logbook.rows.values()):
        with optional():
            plot_runs([run.log_folder], run.log_folder / "curve.png", config.CURVE)
    done = "Stopped and saved" if run.stop() else "Finished"
    say(f"{done} after {run.steps:,} steps and {run.seconds:,.0f} s. {run.ending}")
    if score is not None:
        say(f"Best score: {score:,.1f}, the mean of games capped at {config.eval_steps:,} steps")
    say(f"Model:      {best}")
    say(f"Last model: {run.folder / FINAL}")
    say(f"Log:        {run.log_folder}")
    say(f"Watch it:   {command(run.game, 'demo', '--model', best)}")
    say(f"Score it:   {command(run.game, 'evaluate', '--model', best)}")
    say(f"Keep it:    {copy_command(best, modelfile.BEST)}")


@contextlib.contextmanager
def _saying_how_to_resume(run: Run) -> Iterator[None]:
    """After a full disk, or a second Ctrl-C, the last checkpoint stands."""
    try:
        yield
    except (UserError, Stopped) as error:
        if run.saved_at > 0 and (
            isinstance(error, Stopped) or isinstance(error.__cause__, OSError)
        ):
            _say_how_to_resume(run)
        raise


def _say_how_to_resume(run: Run) -> None:
    say(f"Resume it:  {command(run.game, 'main', '--resume', run.folder)}")
