"""The agents by name. Each file has `PRESETS` and `make_player`, and `train` if it learns."""

from common import modelfile
from common.evaluation import Player
from common.evaluation.choose import PlayOptions, choose
from snake.agents import baselines, grid, ppo, six_numbers

FILES = {name: file for file in (ppo, six_numbers, grid, baselines) for name in file.PRESETS}
PRESETS = {name: file.PRESETS[name] for name, file in FILES.items()}
TRAINABLE = {name: preset for name, preset in PRESETS.items() if name not in baselines.PRESETS}


def load_player(options: PlayOptions) -> Player:
    config, path = choose("snake", PRESETS, options)
    return FILES[config.agent].make_player(config, path and modelfile.load(path))
