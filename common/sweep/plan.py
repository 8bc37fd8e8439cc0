"""A sweep's flags, and the trials that they ask for."""

import hashlib
import itertools
import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import tyro

from common import UserError, flags
from common.backend.games import part_of, read_game
from common.backend.machine import CORES
from common.run.settings import make_config, to_json, typed_keywords
from common.sweep.trial import RESULT, Job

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
    config: Any
    job: Job
    folder: Path

    @property
    def done(self) -> bool:
        return (self.folder / RESULT).exists()


def plan(options: Options, other_flags: list[str]) -> list[Trial]:
    """Every trial, each checked as main.py would check it."""
    game, axes = read_game(options.game), _axes(options)
    roster = part_of(game, "agents").ROSTER
    test_flags = ["--episodes", str(options.test_games)]
    test_flags += [] if options.test_steps is None else ["--max-steps", str(options.test_steps)]
    models: dict[Any, bytes | None] = {}  # of --init, each read once
    trials: dict[Path, Trial] = {}
    for chosen in itertools.product(*axes.values()):
        pairs = list(zip(axes, chosen, strict=True))
        setting = " ".join(f"{name}={value}" for name, value in pairs) or "defaults"
        for seed in range(options.seed, options.seed + options.seeds):
            train_flags = [*other_flags, *itertools.starmap(_as_flag, pairs), f"--seed={seed}"]
            config = make_config(roster, **typed_keywords(roster, None, train_flags))
            if config.resume:
                raise UserError("a sweep starts new runs. Use --init in place of --resume.")
            init = config.init
            if init not in models:
                models[init] = Path(init).read_bytes() if init and Path(init).is_file() else None
            job = Job(game, train_flags, test_flags, models[init])
            name = f"seed-{seed}-{_digest(config, job)}"
            folder = options.out / f"{game}-{config.agent}" / name
            trials.setdefault(folder, Trial(setting, config, job, folder))
    return list(trials.values())


def _axes(options: Options) -> dict[str, list[str]]:
    axes: dict[str, list[str]] = {}
    for axis in itertools.chain(*options.grid):
        name, _, text = axis.lstrip("-").partition("=")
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


def _digest(config: Any, job: Job) -> str:
    """A trial's folder is named by all that decides its result, so that none is ever stale."""
    settings = json.dumps([to_json(config), job.test_flags]).encode()
    return hashlib.sha256(settings + (job.init or b"")).hexdigest()[:10]
