"""A model says in its name what it is.

The name is `game.agent.v2`, then `.setting-value` for each setting that the model plays with. A
name survives being loaded and saved again by Keras, as an HDF5 attribute of our own would not.
"""

import re
from dataclasses import dataclass
from typing import Any

from common import flags

FORMAT = 2


@dataclass(frozen=True)
class Identity:
    game: str
    agent: str
    version: int
    settings: dict[str, str]

    def apply(self, preset: Any) -> Any:
        """The preset with these settings, each read and checked as its flag would be."""
        # A setting that is newer than the file takes its field's default, not the preset's value.
        values = {name: getattr(type(preset), name) for name in preset.PLAYS_WITH}
        if unknown := self.settings.keys() - values.keys():
            raise ValueError(f"{self.agent} has no setting {min(unknown)}")
        return flags.override(preset, **values | self.settings)


def model_name(game: str, config: Any) -> str:
    settings = (f"{name}-{getattr(config, name)}" for name in config.PLAYS_WITH)
    return ".".join([game, config.agent, f"v{FORMAT}", *settings])


def read_name(name: str) -> Identity | None:
    """None for a name that another project gave."""
    match = re.fullmatch(r"([a-z]+)\.(.+)\.v(\d+)((?:\.\w+-.+)?)", name)
    if not match:
        return None
    _, *words = re.split(r"\.([A-Za-z_]\w*)-", match[4])  # a value may have a point of its own
    return Identity(
        match[1], match[2], int(match[3]), dict(zip(words[::2], words[1::2], strict=True))
    )
