"""The agents by name. Each file has `PRESETS` and `make_player`, and `train` if it learns."""

from common import modelfile
from common.evaluation import Player
from common.evaluation.choose import PlayOptions, choose
from tetris.agents import baselines, ddqn, dqn, ppo, survival

FILES = {name: file for file in (dqn, ddqn, ppo, survival, baselines) for name in file.PRESETS}
PRESETS = {name: file.PRESETS[name] for name, file in FILES.items()}
TRAINABLE = {name: preset for name, preset in PRESETS.items() if name not in baselines.PRESETS}


def load_player(options: PlayOptions) -> Player:
    config, path = choose("tetris", PRESETS, options)
    if path and modelfile.read_identity(path) is None:
        return dqn.make_player(config, dqn.import_model(path))
    return FILES[config.agent].make_player(config, path and modelfile.load(path))
