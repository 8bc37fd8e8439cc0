"""A pygame window, with the keys that mean the same in every game."""

import os
import warnings
from collections.abc import Callable

import pygame

from common import UserError
from common.ui.panel import BACKGROUND

FPS = 60
CLICK = -1  # among the keys, the left mouse button
MIN_ZOOM = 0.25
USUAL_SCREEN_HEIGHT = 900  # pixels. On a finer screen a window starts larger
MOST_OF_SCREEN = 0.94, 0.85  # that a new window takes, which leaves room for title and task bars

Drawing = Callable[[float], pygame.Surface]  # draws a frame at any zoom


class Window:
    """Esc closes it, P pauses and F fills the screen. What it shows is drawn to fit it."""

    def __init__(self, title: str, remedy: str) -> None:
        """`remedy` says what to do instead where there is no display."""
        os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
        os.environ.setdefault("SDL_WINDOWS_DPI_AWARENESS", "permonitorv2")  # or Windows blurs it
        try:
            pygame.display.init()
            invisible = pygame.display.get_driver() in ("offscreen", "dummy")
        except pygame.error:
            raise UserError(f"there is no display to open a window on. {remedy}") from None
        if invisible and "SDL_VIDEODRIVER" not in os.environ:
            raise UserError(f"there is no display to open a window on. {remedy}")
        if pygame.display.get_driver() == "x11":
            # TensorFlow and Mesa each bring an LLVM, and crash together. This keeps Mesa out.
            # macOS and Wayland can open no window without acceleration.
            os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
        pygame.display.set_caption(f"{title.title()} - Arcade Agents")
        self.open, self.paused = True, False
        self.pauses_if_left = False  # whether to pause when another window takes the keyboard
        self._remedy = remedy
        self._clock = pygame.time.Clock()
        self._screen: pygame.Surface | None = None
        self._size_to_restore: tuple[int, int] | None = None  # while it fills the screen
        self._zoom = 1.0
        self._fitted: tuple[tuple[int, int], ...] = ()  # the sizes of the window and its frame

    def pressed(self) -> list[int]:
        """The keys pressed since the last call, in order."""
        pressed = []
        for event in pygame.event.get():
            key = event.key if event.type == pygame.KEYDOWN else None
            if event.type == pygame.QUIT or key == pygame.K_ESCAPE:
                self.open = False
            elif event.type == pygame.WINDOWFOCUSLOST:
                self.paused |= self.pauses_if_left
            elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
                pressed.append(CLICK)
            elif key == pygame.K_p:
                self.paused = not self.paused
            elif key in (pygame.K_f, pygame.K_F11):
                self._toggle_full_screen()
            elif key is not None:
                pressed.append(key)
        return pressed

    def show(self, draw: Drawing) -> None:
        frame = draw(self._zoom)
        if self._screen is None:
            try:
                self._screen = _set_mode(_first_size(frame), pygame.RESIZABLE)
            except pygame.error as error:
                raise UserError(f"no window can be opened ({error}). {self._remedy}") from None
        screen = self._screen
        if self._fitted != (screen.get_size(), frame.get_size()):
            self._zoom = max(_zoom_to_fit(draw(1), *screen.get_size()), MIN_ZOOM)
            frame = draw(self._zoom)
            self._fitted = screen.get_size(), frame.get_size()
        screen.fill(BACKGROUND)
        screen.blit(frame, frame.get_rect(center=screen.get_rect().center))
        pygame.display.flip()

    def _toggle_full_screen(self) -> None:
        if self._size_to_restore:
            for _ in range(2):  # the first call leaves the full screen, but may keep its size
                self._screen = _set_mode(self._size_to_restore, pygame.RESIZABLE)
            self._size_to_restore = None
        elif self._screen:
            self._size_to_restore = self._screen.get_size()
            self._screen = _set_mode(pygame.display.get_desktop_sizes()[0], pygame.FULLSCREEN)

    def tick(self, fps: int = FPS) -> float:
        """Wait for the next frame. Returns the game time since the last, which is 0 in a pause."""
        seconds = self._clock.tick(fps) / 1000
        return 0 if self.paused else min(seconds, 0.1)  # a stall must not cost the player a life

    def banner(self, otherwise: str = "") -> str:
        return "PAUSED\nP goes on" if self.paused else otherwise


def _set_mode(size: tuple[int, int], flags: int) -> pygame.Surface:
    with warnings.catch_warnings(action="ignore"):  # that the desktop chose another size
        return pygame.display.set_mode(size, flags)


def _zoom_to_fit(frame: pygame.Surface, width: float, height: float) -> float:
    return min(width / frame.get_width(), height / frame.get_height())


def _first_size(frame: pygame.Surface) -> tuple[int, int]:
    width, height = pygame.display.get_desktop_sizes()[0]
    largest = _zoom_to_fit(frame, width * MOST_OF_SCREEN[0], height * MOST_OF_SCREEN[1])
    zoom = min(max(height / USUAL_SCREEN_HEIGHT, 1), largest)
    return round(frame.get_width() * zoom), round(frame.get_height() * zoom)
