"""The agents by name. Each file has `PRESETS` and `make_player`, and `train` if it learns."""

from typing import Any

from common import modelfile
from common.evaluation import Player
from common.evaluation.choose import PlayOptions, choose
from flappy.agents import baselines, pg, pg_classic, qtable

FILES = {name: file for file in (pg, pg_classic, qtable, baselines) for name in file.PRESETS}
PRESETS = {name: file.PRESETS[name] for name, file in FILES.items()}
TRAINABLE = {name: preset for name, preset in PRESETS.items() if name not in baselines.PRESETS}


def load(options: PlayOptions) -> tuple[Any, Any]:
    config, path = choose("flappy", PRESETS, options)
    return config, path and modelfile.load(path)


def load_player(options: PlayOptions) -> Player:
    config, model = load(options)
    return FILES[config.agent].make_player(config, model)
