"""Plays a plain function of Gymnasium's observation, for --policy and `evaluate(function)`."""

from dataclasses import dataclass
from typing import Any

from common.evaluation import Player
from common.evaluation.function import Policy, function_player
from snake.game import step
from snake.settings import Rules


@dataclass(frozen=True)
class Config(Rules):
    agent: str = "function"


def preset(_settings: dict[str, Any]) -> Config:
    return Config()


def make_player(config: Config, function: Policy) -> Player:
    from snake.env import SnakeEnv

    return function_player(config, function, SnakeEnv(config.board), step)
