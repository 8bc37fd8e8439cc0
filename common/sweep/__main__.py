"""Train an agent over several seeds and a grid of settings, and compare the results.

python -m common.sweep tetris --grid discount=0.98,0.995 --seeds 3 --steps 2e6
python -m common.sweep snake --agent lstm --grid history=1,4 --scheduler tcp://127.0.0.1:8786

Any other flag goes to main.py. Running the same command again does only the missing trials.
"""

import sys
from pathlib import Path

if __name__ == "__main__":  # run the code beside this file, whatever else is installed
    sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
    import common.backend.start  # noqa: F401

from common import UserError, flags
from common.backend.script import script
from common.sweep.plan import Options, plan
from common.sweep.results import write_results
from common.sweep.running import run_missing


@script
def main() -> None:
    typed, other_flags = flags.split(Options(), __doc__)
    options = flags.override(Options(), **typed)
    trials = plan(options, other_flags)
    failures = run_missing(options, trials)
    if finished := [trial for trial in trials if trial.done]:
        write_results(finished, trials[0].folder.parent)
    if failures:
        raise UserError(f"{failures} of the trials failed. The same command runs them again.")


if __name__ == "__main__":
    main()
