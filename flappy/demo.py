"""Watch a Flappy Bird agent play.

python flappy/demo.py
python flappy/demo.py --agent qtable --speed 8
python flappy/demo.py --model best_model.h5 --gif flappy.gif
"""

from dataclasses import dataclass

from common import flags
from common.errors import script
from common.playback import DemoOptions, demonstrate
from flappy import watch
from flappy.agents import load_player
from flappy.settings import OtherRules


@dataclass(frozen=True)
class Options(OtherRules, DemoOptions):
    pass


@script
def main() -> None:
    options = flags.parse(Options(max_steps=9_000), __doc__)
    scenes = watch.scenes(load_player(options), options.seed, options.episodes, options.max_steps)
    demonstrate("flappy", scenes, options)


if __name__ == "__main__":
    main()
