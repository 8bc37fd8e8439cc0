"""The sounds of Flappy Bird by hand."""

from common.ui.sound import thud, tone, tune

SOUNDS = {
    "flap": 0.25 * tone(320, 640, 0.09),
    "point": 0.3 * tune(880, 1320),
    "crash": 0.7 * thud(0.35),
}
