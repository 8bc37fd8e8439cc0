"""A pygame window, with the keys that mean the same in every game."""

import contextlib
import os
import warnings
from collections.abc import Callable

import pygame

from common import UserError
from common.backend import environment
from common.ui.panel import BACKGROUND

FPS = 60
CLICK = -1  # among the keys, the left mouse button
MIN_ZOOM = 0.25
USUAL_SCREEN_HEIGHT = 900  # pixels. On a finer screen a window starts larger
MOST_OF_SCREEN = 0.94, 0.85  # that a new window takes, which leaves room for title and task bars

# These keys go by their place on the keyboard, so that WASD is one block in every layout.
BY_PLACE = {getattr(pygame, f"KSCAN_{key}"): ord(key.lower()) for key in "WASDZXC"}

Drawing = Callable[[float], pygame.Surface]  # draws a frame at any zoom


class Window(contextlib.ExitStack):
    """Esc closes it, P pauses and F fills the screen. What it shows is drawn to fit it."""

    def __init__(self, title: str, remedy: str) -> None:
        """`remedy` says what to do instead where there is no display."""
        super().__init__()
        if surface := pygame.display.get_surface():  # the caller's own window, which we borrow
            self.callback(pygame.display.set_caption, *pygame.display.get_caption())
            self.callback(_set_mode, surface.get_size(), surface.get_flags())
        elif not pygame.display.get_init():
            self.callback(pygame.display.quit)
        # Without the second, Windows blurs the window.
        hints = environment(SDL_NO_SIGNAL_HANDLERS="1", SDL_WINDOWS_DPI_AWARENESS="permonitorv2")
        with hints, contextlib.suppress(pygame.error):
            pygame.display.init()
        driver = pygame.display.get_driver() if pygame.display.get_init() else None
        if not driver or driver in ("offscreen", "dummy") and "SDL_VIDEODRIVER" not in os.environ:
            self.close()
            raise UserError(f"there is no display to open a window on. {remedy}")
        if driver == "x11" and "SDL_FRAMEBUFFER_ACCELERATION" not in os.environ:
            # TensorFlow and Mesa each bring an LLVM, and crash together. This keeps Mesa out.
            # macOS and Wayland can open no window without acceleration.
            os.environ["SDL_FRAMEBUFFER_ACCELERATION"] = "0"
            self.callback(os.environ.pop, "SDL_FRAMEBUFFER_ACCELERATION", None)
        pygame.display.set_caption(f"{title.title()} - Arcade Agents")
        self.open, self.paused = True, False
        self.held: set[int] = set()  # the keys that are down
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
            key = key_of(event) if event.type == pygame.KEYDOWN else None
            if event.type == pygame.QUIT or key == pygame.K_ESCAPE:
                self.open = False
            elif event.type == pygame.WINDOWFOCUSLOST:
                self.paused |= self.pauses_if_left
            elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
                pressed.append(CLICK)
            elif event.type == pygame.KEYUP:
                self.held.discard(key_of(event))
            elif key == pygame.K_p:
                self.paused = not self.paused
            elif key in (pygame.K_f, pygame.K_F11):
                self._toggle_full_screen()
            elif key is not None:
                pressed.append(key)
                self.held.add(key)
        return pressed

    def draw(self, draw: Drawing) -> None:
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


def key_of(event: pygame.event.Event) -> int:
    """An event's key. On a keyboard with no Latin letters, all letters go by their place."""
    place = getattr(event, "scancode", 0)
    if pygame.KSCAN_A <= place <= pygame.KSCAN_Z and not 0 < event.key < 128:
        return pygame.K_a + place - pygame.KSCAN_A
    return BY_PLACE.get(place, event.key)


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
