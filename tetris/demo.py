"""Watch a Tetris agent play.

python tetris/demo.py
python tetris/demo.py --agent dt20 --speed 8
python tetris/demo.py --model best_model.h5 --gif tetris.gif
"""

import sys
from pathlib import Path

if __name__ == "__main__":  # run the code beside this file, whatever else is installed
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    import common.backend.start  # noqa: F401

from dataclasses import dataclass

from common import flags
from common.backend.script import script
from common.ui.playback import DemoOptions, demonstrate
from tetris import watch
from tetris.agents import ROSTER
from tetris.settings import AgentRules


@dataclass(frozen=True)
class Options(AgentRules, DemoOptions):
    pass


@script
def main() -> None:
    options = flags.parse(Options(max_steps=2_000), __doc__)
    scenes = watch.scenes(
        ROSTER.pick(None, options).player, options.seed, options.episodes, options.max_steps
    )
    demonstrate("tetris", scenes, options)


if __name__ == "__main__":
    main()
