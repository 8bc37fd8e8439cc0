"""Train an agent over several seeds and a grid of settings, and compare the results.

python -m common.sweep tetris --grid discount=0.98,0.995 --seeds 3 --steps 2e6
python -m common.sweep snake --agent lstm --grid history=1,4 --scheduler tcp://127.0.0.1:8786

Any other flag goes to main.py. Running the same command again does only the missing trials.
"""

import contextlib
import csv
import hashlib
import importlib
import importlib.util
import itertools
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import tyro

from common import UserError, flags
from common.backend.files import atomic, writing
from common.backend.script import script
from common.evaluation import CORES, interval
from common.run.settings import read_config, to_json

RESULT = "result.json"
MAX_TRIALS = 10_000


@dataclass(frozen=True)
class Options:
    game: tyro.conf.Positional[str] = ""
    """The game's folder."""
    grid: tyro.conf.UseAppendAction[tuple[tuple[str, ...], ...]] = ()
    """Flags of main.py and their values: discount=0.9,0.99 double=true,false "hidden=64 64,128"."""
    seeds: Annotated[int, flags.whole(1, 1000)] = 3
    """Training seeds for each setting."""
    seed: flags.Seed = 0
    """The first of those seeds."""
    test_games: flags.Episodes = 100
    """Games on which each model is scored."""
    test_steps: Annotated[int | None, flags.whole(0, 10**14)] = None
    """The cap on each of those. Default: that of evaluate.py."""
    out: flags.Folder = Path("sweeps")
    """The folder in which to make <game>-<agent>/."""
    workers: Annotated[int, flags.whole(1, 256)] = min(CORES, 4)
    """Trials at once on this machine. Each needs about 1 GB."""
    scheduler: Annotated[str | None, flags.flag("ADDRESS", str)] = None
    """Send the trials to this Dask scheduler instead."""


@dataclass(frozen=True)
class Trial:
    setting: str
    train_flags: list[str]
    folder: Path


def plan(options: Options, other_flags: list[str], test_flags: list[str]) -> list[Trial]:
    """Every trial, each checked as main.py would check it."""
    game = options.game
    if not game.isidentifier() or not importlib.util.find_spec(game):
        raise UserError(f"there is no game '{game}'. Give the name of a game's folder.")
    presets = importlib.import_module(f"{game}.agents").TRAINABLE
    axes: dict[str, list[str]] = {}
    for axis in itertools.chain(*options.grid):
        name, _, values = axis.lstrip("-").partition("=")
        if not values or name in (*axes, "seed", "out", "resume"):
            raise UserError(f"--grid takes each hyperparameter once, as name=a,b, not '{axis}'.")
        axes[name] = [value.strip() for value in values.split(",") if value.strip()]
    if options.seeds * np.prod([len(values) for values in axes.values()]) > MAX_TRIALS:
        raise UserError(f"a sweep has at most {MAX_TRIALS:,} trials. Use a smaller --grid.")

    trials = {}
    for chosen in itertools.product(*axes.values()):
        pairs = list(zip(axes, chosen, strict=True))
        words = [*other_flags, *(word for pair in pairs for word in _as_flag(*pair))]
        setting = " ".join(f"{name}={value}" for name, value in pairs) or "defaults"
        for seed in range(options.seed, options.seed + options.seeds):
            train_flags = [*words, "--seed", str(seed)]
            config = read_config(game, presets, None, train_flags)
            # A trial's folder is named by all that decides its result, so none is ever stale.
            digest = hashlib.sha256(json.dumps([to_json(config), test_flags]).encode()).hexdigest()
            folder = options.out / f"{game}-{config.agent}" / f"seed-{seed}-{digest[:10]}"
            trials[folder] = Trial(setting, train_flags, folder)
    return list(trials.values())


def _as_flag(name: str, value: str) -> list[str]:
    if value.lower() in ("true", "false"):
        return [f"--{name}" if value.lower() == "true" else f"--no-{name}"]
    return [f"--{name}", *value.split()]


def run_trial(game: str, train_flags: list[str], test_flags: list[str]) -> dict[str, bytes]:
    """Train and score in a scratch folder, on any machine. Returns the files to keep, by name."""
    with tempfile.TemporaryDirectory() as scratch:

        def run(name: str, *words: str) -> bytes:
            command = [sys.executable, "-m", f"{game}.{name}", *words]
            done = subprocess.run(command, capture_output=True)
            if done.returncode:
                last_lines = done.stderr.decode(errors="replace").strip().splitlines()[-1:]
                raise RuntimeError(f"{name}.py ended with status {done.returncode}: {last_lines}")
            return done.stdout

        run("main", "--gifs", "0", *train_flags, "--out", scratch)
        kept = [*Path(scratch).glob("models/*/*/best_model.h5")]
        result = run("evaluate", "--json", "--model", str(kept[0]), *test_flags)
        kept += [*Path(scratch).glob("log/*/*/*.csv"), *Path(scratch).glob("log/*/*/config.json")]
        return {path.name: path.read_bytes() for path in kept} | {RESULT: result}


@contextlib.contextmanager
def _executor(options: Options) -> Iterator[Executor]:
    with contextlib.ExitStack() as stack:
        executor: Executor = ThreadPoolExecutor(options.workers)  # each thread waits on a process
        if options.scheduler:
            try:
                from distributed import Client

                client = stack.enter_context(Client(options.scheduler, timeout=10))
            except ImportError:
                raise UserError('--scheduler needs Dask: pip install -e ".[cluster]"') from None
            except (OSError, ValueError) as error:
                raise UserError(f"no Dask scheduler answers at {options.scheduler}.") from error
            executor = client.get_executor(pure=False)
        else:
            stack.callback(executor.shutdown, cancel_futures=True)
        yield executor


def run_missing(options: Options, trials: list[Trial], test_flags: list[str]) -> int:
    """Run the trials that have no result, saving each as it ends. Returns how many failed."""
    missing = [trial for trial in trials if not (trial.folder / RESULT).exists()]
    print(f"{len(trials)} trials, {len(missing)} to run", flush=True)
    if not missing:
        return 0
    for trial in missing:
        with writing(trial.folder):
            trial.folder.mkdir(parents=True, exist_ok=True)
    failures = 0
    with _executor(options) as executor:
        pending = {
            executor.submit(run_trial, options.game, trial.train_flags, test_flags): trial
            for trial in missing
        }
        for future in as_completed(pending):
            trial = pending.pop(future)
            try:
                files = future.result()
            except Exception as error:  # the trial's own, or the cluster's
                failures += 1
                print(f"failed: {trial.setting}, {trial.folder.name}: {error}", flush=True)
                continue
            for name, content in files.items():  # the result comes last, and marks it done
                with atomic(trial.folder / name) as path:
                    path.write_bytes(content)
            print(f"done: {trial.setting}, {trial.folder}", flush=True)
    return failures


def summarise(trials: list[Trial]) -> list[dict[str, Any]]:
    """A row for each setting: the mean over its seeds, with a 95% interval."""
    rows = []
    finished = (trial for trial in trials if (trial.folder / RESULT).exists())
    for setting, group in itertools.groupby(finished, lambda trial: trial.setting):
        summaries = {
            t.folder.name: json.loads((t.folder / RESULT).read_bytes())["summary"] for t in group
        }
        means = np.array([summary["mean"] for summary in summaries.values()])
        low, high = interval(means) or (np.nan, np.nan)
        rows.append(
            {
                "setting": setting,
                "seeds": len(means),
                "mean": means.mean(),
                "low": low,
                "high": high,
                "capped_games": sum(summary["capped"] for summary in summaries.values()),
                "trials": " ".join(summaries),
            }
        )
    return rows


def write_results(rows: list[dict[str, Any]], folder: Path) -> None:
    from matplotlib.figure import Figure

    with atomic(folder / "results.csv") as path, path.open("w", newline="") as file:
        table = csv.DictWriter(file, list(rows[0]))
        table.writeheader()
        table.writerows(rows)
    figure = Figure(figsize=(8, min(1.2 + 0.4 * len(rows), 200)), layout="constrained")
    axes = figure.subplots()
    for row in rows:
        axes.errorbar(
            row["mean"], row["setting"], xerr=row["high"] - row["mean"], fmt="oC0", capsize=4
        )
        print(
            f"{row['setting']:40} {row['mean']:12,.1f}  (95%: {row['low']:,.1f} to "
            f"{row['high']:,.1f}; {row['seeds']} seeds; {row['capped_games']} games capped)"
        )
    axes.set(xlabel="mean score, with its 95% interval over seeds", ylim=(len(rows) - 0.5, -0.5))
    axes.grid(axis="x", alpha=0.3)
    with atomic(folder / "results.png") as path:
        figure.savefig(path)
    print(f"Wrote results.csv and results.png in {folder}")


@script
def main() -> None:
    typed, other_flags = flags.split(Options(), __doc__)
    options = flags.override(Options(), **typed)
    test_flags = ["--episodes", str(options.test_games)]
    test_flags += [] if options.test_steps is None else ["--max-steps", str(options.test_steps)]
    trials = plan(options, other_flags, test_flags)
    failures = run_missing(options, trials, test_flags)
    if rows := summarise(trials):
        write_results(rows, trials[0].folder.parent)
    if failures:
        raise UserError(f"{failures} trials failed. The same command runs them again.")


if __name__ == "__main__":
    main()
