"""Plays a plain function of Gymnasium's observation, for --policy and `evaluate(function)`."""

from dataclasses import dataclass
from typing import Any

from common.evaluation import Player
from common.evaluation.function import Policy, function_player
from tetris.game import place, step_keys
from tetris.settings import KeyRules, Rules


@dataclass(frozen=True)
class Config(Rules):
    agent: str = "function"


@dataclass(frozen=True)
class KeyConfig(KeyRules):
    agent: str = "function"


def preset(settings: dict[str, Any]) -> Config | KeyConfig:
    return KeyConfig() if settings.get("keys") else Config()


def make_player(config: Config | KeyConfig, function: Policy) -> Player:
    from tetris.env import TetrisEnv

    env = TetrisEnv(keys=config.keys, height=config.height)
    return function_player(config, function, env, step_keys if config.keys else place)
