"""The sounds of Snake by hand."""

from common.ui.sound import thud, tone, tune

SOUNDS = {
    "turn": 0.12 * tone(300, 360, 0.04),
    "eat": 0.3 * tune(660, 990, each=0.05),
    "crash": 0.7 * thud(0.35),
}
