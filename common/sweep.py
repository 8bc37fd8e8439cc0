"""Train an agent over several seeds and a grid of settings, and compare the results.

python -m common.sweep tetris --grid discount=0.98,0.995 --seeds 3 --steps 2e6
python -m common.sweep snake --agent lstm --grid history=1,4 --scheduler tcp://127.0.0.1:8786

Any other flag goes to main.py. Running the same command again does only the missing trials.
"""

import sys
from pathlib import Path

if __name__ == "__main__":  # run the code beside this file, whatever else is installed
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    import common.script

    common.script.start()

import contextlib
import functools
import hashlib
import itertools
import json
import math
import threading
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np

import common.trial
from common import ROOT, UserError, files, flags, plot, settings, tables
from common.agents import find_game
from common.backend import CORES
from common.console import say, warn
from common.evaluation import interval
from common.log import EVALUATIONS, PROGRESS
from common.script import StopRequest, script
from common.trial import RESULT, Job, code_hash, run_trial

MAX_TRIALS = 10_000
POINTS = 50  # in a curve


@dataclass(frozen=True)
class Options:
    grid: Annotated[tuple, flags.flag("NAME=A,B", tuple, flags.LIST | {"action": "extend"})] = ()
    """Flags of main.py and their values: discount=0.9,0.99 double=true,false 'hidden=64 64,128'."""
    seeds: Annotated[int, flags.whole(1, 1000)] = 3
    """Training seeds for each setting."""
    seed: flags.Seed = 0
    """The first of those seeds."""
    test_games: flags.Episodes = 100
    """Games on which each model is scored."""
    test_steps: flags.OptionalLimit = None
    """The cap on each of those. Default: that of evaluate.py."""
    out: flags.Folder = Path("sweeps")
    """The folder in which to make <game>-<agent>/."""
    workers: Annotated[int, flags.whole(1, 256)] = min(CORES, 4)
    """Trials at once on this machine. Each needs about 1 GB."""
    scheduler: Annotated[str | None, flags.flag("ADDRESS", str)] = None
    """Send the trials to this Dask scheduler instead."""


class Trial(NamedTuple):
    setting: str
    config: Any
    job: Job
    folder: Path
    """Named by all that decides its result, the code too, so that no result is ever stale."""


def plan(game: str, options: Options, other_flags: list[str]) -> list[Trial]:
    """Every trial, each checked as main.py would check it."""
    catalog, axes, trials = find_game(game), _axes(options), {}
    read_once = functools.cache(Path.read_bytes)
    code, test_flags = code_hash(ROOT, catalog.game), ["--episodes", str(options.test_games)]
    test_flags += [] if options.test_steps is None else ["--max-steps", str(options.test_steps)]
    for values in itertools.product(*axes.values()):
        chosen = dict(zip(axes, values, strict=True))
        setting = " ".join(f"{name}={value}" for name, value in chosen.items()) or "defaults"
        for seed in range(options.seed, options.seed + options.seeds):
            words = [*other_flags, *itertools.starmap(_as_flag, chosen.items()), f"--seed={seed}"]
            config, initial = settings.make_config(
                catalog, **settings.read_flags(catalog, "", words)
            )
            if config.resume:
                raise UserError("a sweep starts new runs. Use --init in place of --resume.")
            job = Job(catalog.game, code, words, test_flags, initial and read_once(initial.source))
            text = json.dumps([settings.to_json(config), test_flags, code])
            name = (
                f"seed-{seed}-{hashlib.sha256(text.encode() + (job.init or b'')).hexdigest()[:10]}"
            )
            folder = options.out / f"{catalog.game}-{config.agent}" / name
            trials[folder] = Trial(setting, config, job, folder)
    return list(trials.values())


def _axes(options: Options) -> dict[str, list[str]]:
    axes: dict[str, list[str]] = {}
    for axis in options.grid:
        name, _, text = axis.partition("=")
        name = name.strip().replace("_", "-")
        values = [value.strip() for value in text.split(",") if value.strip()]
        if name in ("seed", "out"):
            raise UserError(f"--grid cannot vary --{name}. For several seeds, use --seeds.")
        if not name or not values or name in axes:
            raise UserError(f"--grid takes each hyperparameter once, as name=a,b, not '{axis}'.")
        axes[name] = values
    if options.seeds * math.prod(map(len, axes.values())) > MAX_TRIALS:
        raise UserError(f"a sweep has at most {MAX_TRIALS:,} trials. Use a smaller --grid.")
    return axes


def _as_flag(name: str, value: str) -> str:
    return {"true": f"--{name}", "false": f"--no-{name}"}.get(value.lower(), f"--{name}={value}")


def missing(trials: list[Trial]) -> list[Trial]:
    return [trial for trial in trials if not (trial.folder / RESULT).exists()]


def run_all(trials: list[Trial], options: Options) -> None:
    """Save each trial as it ends."""
    stopped = StopRequest()
    with stopped.listening(), _workers(options) as (executor, stop):
        with files.writing(options.out):
            trials[0].folder.parent.mkdir(parents=True, exist_ok=True)
        pending = {executor.submit(run_trial, trial.job, stop): trial for trial in trials}
        while pending and not stopped():  # with a timeout, or Windows would not deliver Ctrl-C
            for future in wait(pending, 0.1, FIRST_COMPLETED).done:
                _save(pending.pop(future), future)
        if stopped():
            warn(f"Stopped, with {len(missing(trials))} trials left. The same command runs them.")


def _save(trial: Trial, future: Future) -> None:
    if error := future.exception():  # the trial's own, or the cluster's
        say(f"failed: {trial.setting}, seed {trial.config.seed}: {error}")
        return
    contents = future.result()
    result = json.loads(contents.pop(RESULT)) | {"model": str(trial.folder / "best_model.h5")}
    contents["config.json"] = json.dumps(settings.to_json(trial.config), indent=2).encode()
    contents[RESULT] = json.dumps(result).encode()  # it comes last, and marks the trial as done
    with files.writing(trial.folder):
        trial.folder.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        files.write(trial.folder / name, content)
    say(f"done: {trial.setting}, {trial.folder}")


@contextlib.contextmanager
def _workers(options: Options) -> Iterator[tuple[Executor, Any]]:
    """An executor, here or on a Dask cluster, and the event that stops its trials."""
    stop: Any
    with contextlib.ExitStack() as stack:
        if options.scheduler:
            try:
                import cloudpickle
                from distributed import Client, Event

                client = stack.enter_context(Client(options.scheduler, timeout=10))
            except ImportError:
                raise UserError("--scheduler needs Dask: pip install distributed") from None
            except (OSError, ValueError) as error:
                raise UserError(f"no Dask scheduler answers at {options.scheduler}.") from error
            cloudpickle.register_pickle_by_value(common.trial)
            executor, stop = client.get_executor(pure=False), Event()
        else:
            executor, stop = ThreadPoolExecutor(options.workers), threading.Event()
            stack.callback(executor.shutdown, cancel_futures=True)
        try:
            yield executor, stop
        finally:
            with contextlib.suppress(Exception):  # the scheduler may be gone
                stop.set()


def write_results(trials: list[Trial], folder: Path) -> None:
    """A row, or a curve, for each setting. Intervals are over seeds, and no score is under 0."""
    groups = {name: list(seeds) for name, seeds in itertools.groupby(trials, lambda t: t.setting)}
    exact, readable = [], []
    for name, seeds in groups.items():
        summaries = [json.loads((t.folder / RESULT).read_bytes())["summary"] for t in seeds]
        scores, capped = [s["mean"] for s in summaries], sum(s["capped"] for s in summaries)
        low, high = interval(scores) or (None, None)
        mean, low = float(np.mean(scores)), low and max(low, 0.0)
        row = {"setting": name, "seeds": len(seeds), "mean": mean, "low": low, "high": high}
        row |= {"capped_games": capped, "trials": " ".join(t.folder.name for t in seeds)}
        exact.append(row | {"scores": " ".join(f"{score:.10g}" for score in scores)})
        row = {"setting": name, "mean": mean, "95% interval": (low, high) if high else "none"}
        readable.append(row | {"each seed": scores, "capped games": capped})
    say(tables.markdown(readable, escape=False))
    files.write(folder / "results.md", tables.markdown(readable).encode())
    tables.write_csv(folder / "results.csv", exact)
    draw_scores(readable, folder / "results.png")
    draw_curves(groups, EVALUATIONS, "eval_score", folder / "curves.png")
    draw_curves(groups, PROGRESS, "score", folder / "training.png")
    say(f"Wrote results.md, results.csv and the figures in {folder}")


def draw_scores(rows: list[tables.Row], out: Path) -> None:
    [axes] = plot.new_figure(min(1.2 + 0.45 * len(rows), 200)).axes
    for y, row in enumerate(rows):
        seeds = row["each seed"]
        axes.plot(seeds, [y + 0.18] * len(seeds), "oC0", alpha=0.6, clip_on=False, label="a seed")
        axes.plot(row["mean"], y - 0.1, "Dk", clip_on=False, label="mean")
        if row["95% interval"] != "none":
            axes.plot(row["95% interval"], [y - 0.1] * 2, "|-k", label="95% interval of the mean")
    plot.label_axes(axes, "mean score in the test games", "")
    axes.set_yticks(range(len(rows)), [plot.plain(row["setting"]) for row in rows])
    axes.set(xlim=(0, None), ylim=(len(rows) - 0.5, -0.5))
    plot.save(axes.figure, out)


def draw_curves(groups: dict[str, list[Trial]], log: str, column: str, out: Path) -> None:
    [axes] = plot.new_figure().axes
    axes.set_title("Mean over seeds, in a band from the lowest seed to the highest", size="medium")
    for number, (name, seeds) in enumerate(groups.items()):
        paths = [trial.folder / log for trial in seeds if (trial.folder / log).exists()]
        if paths:
            steps, scores = align([tables.read_columns(path, "step", column) for path in paths])
            colour, dashes = f"C{number}", ("-", "--", ":")[number // 10 % 3]
            axes.plot(steps, scores.mean(0), dashes, color=colour, label=plot.plain(name))
            axes.fill_between(steps, scores.min(0), scores.max(0), color=colour, alpha=0.2, lw=0)
    games = "evaluation" if log == EVALUATIONS else "training"
    plot.label_axes(axes, "step", f"mean score in {games} games", seeds[0].config.CURVE.log)
    axes.set(xlim=(0, None), ylim=(0, None))
    plot.save(axes.figure, out)


def align(curves: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The steps, and each seed's scores there, from curves of (step, score) with different rows.

    Runs that end after some number of games differ in length. Each is stretched to their mean.
    """
    length = np.mean([curve[-1, 0] for curve in curves])
    smooth = []
    for curve in curves:
        groups = np.array_split(curve * [length / curve[-1, 0], 1], min(POINTS, len(curve)))
        smooth.append(np.array([group.mean(0) for group in groups]))
    steps = max(smooth, key=len)[:, 0]
    return steps, np.array([np.interp(steps, *curve.T) for curve in smooth])


@script
def main() -> None:
    typed, words = flags.split(Options(), __doc__, strict=False)
    game, *other_flags = words or [""]
    options = flags.override(Options(), **typed)
    trials = plan(game, options, other_flags)
    say(f"{len(trials)} trials, {len(missing(trials))} to run")
    if missing(trials):
        run_all(missing(trials), options)
    if finished := [trial for trial in trials if (trial.folder / RESULT).exists()]:
        write_results(finished, trials[0].folder.parent)
    if failures := len(missing(trials)):
        raise UserError(f"{failures} of the trials failed. The same command runs them again.")


if __name__ == "__main__":
    main()
