"""Benchmarks, to be run by hand on a quiet Linux machine.

python -m tests.benchmarks                  # all parts
python -m tests.benchmarks peers --only make_vec
python -m tests.benchmarks windows scaling --only snake
"""

import argparse
from pathlib import Path

from tests.benchmarks import classic_control, peers, rivals, scaling, windows
from tests.scripts import ROOT

PARTS = {
    "peers": peers,
    "windows": windows,
    "scaling": scaling,
    "rivals": rivals,
    "any_game": classic_control,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--only", default="", help="measure the rows that contain this text")
    parser.add_argument(
        "--peers", type=Path, default=ROOT / ".peers", help="the peers' virtual environment"
    )
    options = parser.parse_args()
    if not set(options.parts) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    for name in options.parts or PARTS:
        print(f"\n{PARTS[name].__doc__}")
        PARTS[name].report(options)
