"""The sounds of Tetris by hand, by the names of the events in `controls.py`."""

from common.ui.sound import thud, tone, tune

SOUNDS = {
    "shift": 0.12 * tone(260, 240, 0.03),
    "turn": 0.15 * tone(420, 560, 0.05),
    "hold": 0.2 * tone(560, 330, 0.1),
    "lock": 0.4 * thud(0.09),
    "clear": 0.3 * tune(523, 659, 784, each=0.05),
    "tetris": 0.35 * tune(523, 659, 784, 1047, 1319, each=0.06),
    "level": 0.2 * tone(392, 1568, 0.5),
    "over": 0.35 * tune(392, 330, 262, 196, each=0.13),
}
