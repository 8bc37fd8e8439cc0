"""Sounds made from sine waves and noise, and a speaker to play them. Samples are within -1 to 1."""

from collections.abc import Mapping

import numpy as np
import pygame

from common.console import muted_stderr

RATE = 22_050


def _fade(wave: np.ndarray) -> np.ndarray:
    """A quick attack and a long decay, so that neither end clicks."""
    return wave * np.interp(np.linspace(0, 1, len(wave)), [0, 0.04, 0.4, 1], [0, 1, 0.4, 0])


def tone(first_hz: float, last_hz: float, seconds: float) -> np.ndarray:
    pitch = np.geomspace(first_hz, last_hz, int(seconds * RATE))
    return _fade(np.sin(2 * np.pi * pitch.cumsum() / RATE))


def tune(*notes_hz: float, each: float = 0.07) -> np.ndarray:
    """Notes in a row, of which the last rings on."""
    *first, last = notes_hz
    return np.concatenate([*(tone(hz, hz, each) for hz in first), tone(last, last, 3 * each)])


def thud(seconds: float) -> np.ndarray:
    boom = tone(180, 45, seconds)
    return 0.7 * boom + 0.3 * _fade(np.random.default_rng(0).uniform(-1, 1, len(boom)))


class Speaker:
    """Plays sounds by name. With no sound device it is silent."""

    def __init__(self, waves: Mapping[str, np.ndarray]) -> None:
        self.muted = False
        try:
            with muted_stderr():  # ALSA takes eight lines to say that there is no device
                pygame.mixer.init(RATE, size=-16, channels=1, allowedchanges=0)
        except pygame.error, NotImplementedError:
            self._sounds = {}
        else:
            self._sounds = {
                name: pygame.mixer.Sound(buffer=(wave * 32_767).astype(np.int16).tobytes())
                for name, wave in waves.items()
            }

    def play(self, names: list[str]) -> None:
        """Play these sounds, and empty the list."""
        if self._sounds and not self.muted:
            for name in names:
                self._sounds[name].play()
        names.clear()

    def toggle(self) -> None:
        self.muted = not self.muted
        if self._sounds:
            pygame.mixer.stop()
