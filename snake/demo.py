"""Watch a Snake agent play.

python snake/demo.py
python snake/demo.py --board 32x24 --speed 32
python snake/demo.py --model best_model.h5 --gif snake.gif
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
from snake import watch
from snake.agents import ROSTER
from snake.settings import OtherRules


@dataclass(frozen=True)
class Options(OtherRules, DemoOptions):
    pass


@script
def main() -> None:
    options = flags.parse(Options(), __doc__)
    scenes = watch.scenes(
        ROSTER.pick(None, options).player, options.seed, options.episodes, options.max_steps
    )
    demonstrate("snake", scenes, options)


if __name__ == "__main__":
    main()
