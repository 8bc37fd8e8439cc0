"""Scenes as coloured text, for `--ansi`."""

import io
import os
import sys
import time
from collections.abc import Iterator

from common.ui import panel
from common.ui.playback import Projector, Scene

FPS = 30
CLEAR_SCREEN, GO_HOME, CLEAR_LINE = "\x1b[2J", "\x1b[H", "\x1b[K"


def print_scenes(scenes: Iterator[Scene], speed: float) -> None:
    """Animate in a terminal. Into a file or a pipe, print only how each game ended."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    if not sys.stdout.isatty():
        for scene in scenes:
            if scene.banner:
                print("\n".join(_lines(scene)))
        return
    if os.name == "nt":  # its console prints escape codes as they are, until it is asked not to
        import colorama

        colorama.just_fix_windows_console()
    projector = Projector(scenes)
    print(CLEAR_SCREEN, end="")
    while not projector.ended:
        print(
            GO_HOME + "\n".join(line + CLEAR_LINE for line in _lines(projector.scene)), flush=True
        )
        time.sleep(1 / FPS)
        projector.advance(speed / FPS)


def _lines(scene: Scene) -> list[str]:
    stats = "  ".join(f"{name} {panel.shown(value)}" for name, value in scene.stats.items())
    return [*scene.text().split("\n"), stats, scene.banner.replace("\n", ": ")]
