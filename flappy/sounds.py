"""The flap, point and crash sounds, made from sine waves and noise."""

import numpy as np
import pygame

from common.backend.console import muted_stderr

RATE = 22_050


def _fade(wave: np.ndarray) -> np.ndarray:
    """A quick attack and a long decay, so that neither end clicks."""
    return wave * np.interp(np.linspace(0, 1, len(wave)), [0, 0.04, 0.4, 1], [0, 1, 0.4, 0])


def _tone(first_hz: float, last_hz: float, seconds: float) -> np.ndarray:
    pitch = np.geomspace(first_hz, last_hz, int(seconds * RATE))
    return _fade(np.sin(2 * np.pi * pitch.cumsum() / RATE))


def waves() -> dict[str, np.ndarray]:
    """Each sound's samples, within -1 to 1."""
    thud = _tone(180, 45, 0.35)
    hiss = _fade(np.random.default_rng(0).uniform(-1, 1, len(thud)))
    return {
        "flap": 0.25 * _tone(320, 640, 0.09),
        "point": 0.3 * np.concatenate([_tone(880, 880, 0.07), _tone(1320, 1320, 0.2)]),
        "crash": 0.5 * thud + 0.2 * hiss,
    }


class Speaker:
    """Plays the sounds by name. With no sound device it is silent."""

    def __init__(self) -> None:
        self.muted = False
        try:
            with muted_stderr():  # ALSA takes eight lines to say that there is no device
                pygame.mixer.init(RATE, size=-16, channels=1, allowedchanges=0)
        except (pygame.error, NotImplementedError):
            self._sounds = {}
        else:
            self._sounds = {
                name: pygame.mixer.Sound(buffer=(wave * 32_767).astype(np.int16).tobytes())
                for name, wave in waves().items()
            }

    def play(self, name: str) -> None:
        if self._sounds and not self.muted:
            self._sounds[name].play()
