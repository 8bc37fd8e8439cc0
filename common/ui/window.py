"""A pygame window, with the keys that mean the same in every game."""

import os

import pygame

from common import UserError
from common.ui.panel import BACKGROUND

FPS = 60


class Window:
    """Esc closes it and P pauses. It takes its size from what it is given to show."""

    def __init__(self, title: str, remedy: str) -> None:
        """`remedy` says what to do instead where there is no display."""
        os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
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
        self._clock = pygame.time.Clock()

    def pressed(self) -> list[int]:
        """The keys pressed since the last call, in order."""
        pressed = []
        for event in pygame.event.get():
            key = event.key if event.type == pygame.KEYDOWN else None
            if event.type == pygame.QUIT or key == pygame.K_ESCAPE:
                self.open = False
            elif key == pygame.K_p:
                self.paused = not self.paused
            elif key is not None:
                pressed.append(key)
        return pressed

    def show(self, *frames: pygame.Surface) -> None:
        """Show frames side by side."""
        size = sum(f.get_width() for f in frames), max(f.get_height() for f in frames)
        screen = pygame.display.get_surface()
        if screen is None or screen.get_size() != size:
            screen = pygame.display.set_mode(size)
            screen.fill(BACKGROUND)
        left = 0
        for frame in frames:
            left = screen.blit(frame, (left, 0)).right
        pygame.display.flip()

    def tick(self, fps: int = FPS) -> float:
        """Wait for the next frame. Returns the game time since the last, which is 0 in a pause."""
        seconds = self._clock.tick(fps) / 1000
        return 0 if self.paused else min(seconds, 0.1)  # a stall must not cost the player a life

    def banner(self, otherwise: str = "") -> str:
        return "PAUSED\nP goes on" if self.paused else otherwise
