"""Flappy Bird for Gymnasium. The reward is 1 for each pipe.

gymnasium.make("flappy.env:Flappy-v0", gap=150)
gymnasium.make_vec("flappy.env:Flappy-v0", num_envs=256, pixels=True)
"""

import os
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
import pygame
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from flappy import game as rules
from flappy import render

# Bounds on what `rules.numbers` gives: y, velocity, and x and gap top of two pipes.
LOW = np.array([-128, rules.FLAP_VELOCITY, 0, 0, 0, 0], np.float32)
HIGH = np.array([rules.HEIGHT, rules.MAX_VELOCITY, *[rules.FIRST_PIPES[1], rules.GROUND] * 2], "f4")
CLOCK = pygame.time.Clock()  # paces the window, of which a process has one


def _open_window(size: tuple[int, int]) -> pygame.Surface:
    """Under X11, Mesa can crash with TensorFlow, so the window is opened without it."""
    pygame.display.init()
    if pygame.display.get_driver() != "x11" or "SDL_FRAMEBUFFER_ACCELERATION" in os.environ:
        return pygame.display.set_mode(size)
    os.environ["SDL_FRAMEBUFFER_ACCELERATION"] = "0"
    try:
        return pygame.display.set_mode(size)
    finally:
        del os.environ["SDL_FRAMEBUFFER_ACCELERATION"]


class FlappyEnv(gymnasium.Env):
    """One game. `games` is its whole state, as an array of one record."""

    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": rules.FPS}

    def __init__(
        self,
        gap: int = 100,
        pixels: bool = False,
        render_mode: str | None = None,
        scenery: bool = False,
        random_colours: bool = False,
    ) -> None:
        self._gap, self._pixels = gap, pixels
        self._camera = replace(render.SMALL, scenery=scenery, random_colours=random_colours)
        self.games = self.new_games(1, int(self.np_random.integers(2**62)))
        self.render_mode = render_mode
        self._action = np.zeros(1, np.int64)
        self.action_space = spaces.Discrete(2)
        frame = spaces.Box(0, 255, (render.SMALL.rows, render.SMALL.columns, 1), np.uint8)
        self.observation_space = frame if pixels else spaces.Box(LOW, HIGH)

    def new_games(self, count: int, seed: int, first: int = 0) -> np.ndarray:
        return rules.new_games(count, seed, first, self._gap)

    def deal(self, games: np.ndarray, seed: int | None, options: dict[str, Any]) -> None:
        """Start a game in an array of one. With no seed, its random stream goes on."""
        number = options.get("game", 0)
        if not isinstance(number, int | np.integer) or number < 0:
            raise ValueError(f"'game' must be a whole number from 0, not {number!r}")
        if seed is None and "game" in options:
            raise ValueError("'game' needs a seed, as in reset(seed=0, options={'game': 3})")
        if seed is None:
            rules.restart(games, np.ones(1, np.bool_))
        else:
            games[:] = self.new_games(1, seed, int(number))

    def play(self, games: np.ndarray, actions: np.ndarray) -> None:
        rules.step(games, actions)

    def _look(self, games: np.ndarray) -> np.ndarray:
        return self._camera.shoot(games) if self._pixels else rules.numbers(games)

    def observe(self, games: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
        """The observations and the info of a batch."""
        return self._look(games), {"score": games["score"].copy()}

    def _seen(self) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        return self._look(self.games)[0], {"score": self.games["score"].item()}

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        """`reset(seed=s, options={"game": i})` deals game i of `evaluate.py --seed s`."""
        super().reset(seed=seed)
        self.deal(self.games, seed, options or {})
        return self._seen()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if isinstance(action, np.ndarray):
            action = action.item() if action.size == 1 else action.tolist()
        if action not in range(2):
            raise ValueError(f"an action must be in {self.action_space}, not {action!r}")
        self._action[0], score = action, self.games["score"].item()
        rules.step(self.games, self._action)
        observation, info = self._seen()
        return observation, float(info["score"] - score), self.games["over"].item(), False, info

    def get_keys_to_action(self) -> dict[tuple[int, ...], int]:
        """For `gymnasium.utils.play`."""
        return {
            (pygame.K_DOWN,): rules.GLIDE,
            (pygame.K_SPACE,): rules.FLAP,
            (pygame.K_UP,): rules.FLAP,
        }

    def render(self) -> Any:
        return self.picture(self.games[0])

    def picture(self, game: rules.Game) -> np.ndarray | None:
        surface = render.draw(game)
        if self.render_mode != "human":
            return pygame.surfarray.array3d(surface).swapaxes(0, 1) if self.render_mode else None
        screen = pygame.display.get_surface()
        if screen is None or screen.get_size() != surface.get_size():
            screen = _open_window(surface.get_size())
        screen.blit(surface, (0, 0))
        pygame.event.pump()
        pygame.display.flip()
        CLOCK.tick(self.metadata["render_fps"])
        return None

    def close(self) -> None:
        if self.render_mode == "human":
            pygame.display.quit()


class FlappyVectorEnv(VectorEnv):
    """Many games in one kernel call. One that has ended restarts on the next step."""

    metadata = FlappyEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, num_envs: int, max_episode_steps: Any = None, **settings: Any) -> None:
        self._cap = 2**62 if max_episode_steps in (None, -1) else max_episode_steps
        if self._cap < 1:
            raise ValueError(f"max_episode_steps must be positive, or -1 for none, not {self._cap}")
        self._single = single = FlappyEnv(**settings)
        self.games = single.new_games(num_envs, int(self.np_random.integers(2**62)))
        self._ended = np.zeros(num_envs, np.bool_)
        self.num_envs, self.render_mode = num_envs, single.render_mode
        self.single_observation_space = single.observation_space
        self.single_action_space = single.action_space
        self.observation_space = batch_space(single.observation_space, num_envs)
        self.action_space = batch_space(single.action_space, num_envs)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        """Game i takes `seed + i`, or the seed at i in a list. `reset_mask` picks which restart."""
        options, count = options or {}, self.num_envs
        if np.ndim(seed) == 0:
            seed = [None] * count if seed is None else range(seed, seed + count)
        if len(seed) != count:
            raise ValueError(f"expected one seed or a list of {count}, not a list of {len(seed)}")
        if seed[0] is not None:
            super().reset(seed=int(seed[0]))  # seeds `np_random`
        which = np.array(options.get("reset_mask", [True] * count))
        if which.shape != (count,) or which.dtype != np.bool_:
            raise ValueError(f"'reset_mask' must be an array of {count} booleans")
        for i in np.flatnonzero(which):
            self._single.deal(self.games[i : i + 1], seed[i], options)
        self._ended &= ~which
        observations, info = self._seen()
        for batch in info.values():
            batch[~which] = 0  # as in Gymnasium's own, only the new games have an info
        return observations, info

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        if not self.action_space.contains(np.asarray(actions)):
            raise ValueError(
                f"expected {self.num_envs} actions, each in {self.single_action_space}"
            )
        games, scores = self.games, self.games["score"].copy()
        games["over"] |= self._ended  # so that a capped game sits this step out too
        rules.step(games, np.ascontiguousarray(actions, np.int64))
        rules.restart(games, self._ended)
        rewards = np.where(self._ended, 0.0, games["score"] - scores)
        terminated, truncated = games["over"].copy(), games["steps"] >= self._cap
        self._ended = terminated | truncated
        observations, info = self._seen()
        return observations, rewards, terminated, truncated, info

    def _seen(self) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        observations, info = self._single.observe(self.games)
        return observations, info | {f"_{key}": np.ones(self.num_envs, np.bool_) for key in info}

    def render(self) -> Any:
        """A picture of each game, or the first game in a window."""
        if self.render_mode == "rgb_array":
            return tuple(self._single.picture(game) for game in self.games)
        return self._single.picture(self.games[0])

    def close_extras(self, **_: Any) -> None:
        self._single.close()


gymnasium.register(
    "Flappy-v0", "flappy.env:FlappyEnv", vector_entry_point="flappy.env:FlappyVectorEnv"
)
