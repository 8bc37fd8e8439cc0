"""Seconds from launch to the help or the first frame, once compiled, and then frames a second."""

import os
import runpy
import subprocess
import sys
import tempfile
import time

from common.modelfile import PRETRAINED
from tests.scripts import GAMES, ROOT, finish, start, virtual_display

SECONDS = 3


def probe():
    """Run the script that the command line names, and report on the frames that it shows."""
    import pygame

    flip, shown = pygame.display.flip, []

    def counted():
        flip()
        shown.append(time.time())
        if len(shown) % 30 == 1 and "runinteractive" in sys.argv[0]:  # keep a game by hand going
            key = (pygame.K_UP, pygame.K_LEFT, pygame.K_DOWN, pygame.K_RIGHT)[len(shown) // 30 % 4]
            for each in (key, pygame.K_SPACE):
                pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=each))
        if shown[-1] - shown[0] > SECONDS:
            print("frames:", shown[0], (len(shown) - 1) / (shown[-1] - shown[0]))
            sys.exit()

    pygame.display.flip = counted
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")


def help_seconds(line):
    started = time.time()
    finish(start(line))
    return time.time() - started, None


def window_seconds(line):
    script, *words = line.split()
    command = [sys.executable, __file__, ROOT / script, *words]
    with tempfile.TemporaryDirectory() as empty:  # where there is no best_model.h5
        started = time.time()
        env = os.environ | {"ARCADE_AGENTS_DATA": empty}
        output = subprocess.check_output(command, cwd=empty, env=env, stderr=subprocess.DEVNULL)
    first, rate = map(float, output.split(b"frames:")[1].split()[:2])
    return first - started, rate


def rows():
    for game in GAMES:
        for script in ("main", "demo", "evaluate", "runinteractive"):
            yield f"{game}/{script}.py --help", help_seconds, 1
        yield f"{game}/runinteractive.py", window_seconds, 1
        yield f"{game}/runinteractive.py --versus", window_seconds, 6
        for path in sorted(PRETRAINED.glob(f"{game}-*.h5")):
            agent = path.stem.partition("-")[2]
            yield f"{game}/demo.py --agent {agent} --values", window_seconds, 6


def report(options):
    print(f"{'command':45} {'seconds':>8} {'target':>7} {'frames/s':>9}")
    with virtual_display("1280x720"):
        for line, measure, target in rows():
            if options.only in line:
                measure(line)
                seconds, rate = measure(line)
                missed = seconds > target or rate is not None and rate < 59
                frames = "" if rate is None else f"{rate:.0f}"
                print(f"{line:45} {seconds:8.2f} {target:7} {frames:>9}{'  MISSED' * missed}")


if __name__ == "__main__":
    probe()
