"""Plays a plain function of Gymnasium's observation, for --policy and `evaluate(function)`."""

from dataclasses import dataclass
from typing import Any, ClassVar

from common.evaluation import Player
from common.evaluation.function import Policy, function_player
from flappy.game import step
from flappy.settings import Rules


@dataclass(frozen=True)
class Config(Rules):
    PLAYS_WITH: ClassVar[tuple[str, ...]] = (*Rules.PLAYS_WITH, "pixels")

    agent: str = "function"
    pixels: bool = False


def preset(_settings: dict[str, Any]) -> Config:
    return Config()


def make_player(config: Config, function: Policy) -> Player:
    from flappy.env import FlappyEnv

    return function_player(config, function, FlappyEnv(pixels=config.pixels), step)
