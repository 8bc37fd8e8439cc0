"""`random`: the player that needs no training. It flaps in half of all frames."""

from dataclasses import dataclass

from common.evaluation import Player, random_values
from flappy.game import step
from flappy.settings import Rules


@dataclass(frozen=True)
class Config(Rules):
    agent: str = "random"


PRESETS = {"random": Config()}


def make_player(config: Config, _model: None) -> Player:
    return Player(config, lambda games: random_values(games, 2), step)
