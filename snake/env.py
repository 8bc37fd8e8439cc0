"""Snake for Gymnasium. The reward is 1 for each food.

gymnasium.make("snake.env:Snake-v0", board="32x24")
gymnasium.make_vec("snake.env:Snake-v0", num_envs=256)
"""

import os
from typing import Any

import gymnasium
import numpy as np
import pygame
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from snake import game as rules
from snake import render


class SnakeEnv(gymnasium.Env):
    """One game. `reset(seed=s)` deals game 0 of `evaluate.py --seed s`."""

    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": 15}

    def __init__(self, board: Any = "12x12", render_mode: str | None = None) -> None:
        self._board = columns, rows = rules.read_board(board)
        self._games = self.new_game(int(self.np_random.integers(2**62)))
        self.render_mode = render_mode
        self._action, self._clock = np.zeros(1, np.int64), pygame.time.Clock()
        self.action_space = spaces.Discrete(4)
        self.observation_space = spaces.Box(0, 1, (rows, columns, 3), np.float32)

    def new_game(self, seed: int) -> np.ndarray:
        return rules.new_games(1, seed, 0, self._board)

    def observe(self, games: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
        """The observations and the info of a batch."""
        return rules.planes(games), {"score": games["score"].copy(), "won": games["won"].copy()}

    def _seen(self) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        observations, info = self.observe(self._games)
        return observations[0], {key: batch.item() for key, batch in info.items()}

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is None:
            rules.restart(self._games, np.ones(1, np.bool_))
        else:
            self._games = self.new_game(seed)
        return self._seen()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if action not in range(4):
            raise ValueError(f"an action must be in {self.action_space}, not {action!r}")
        self._action[0], score = action, self._games["score"].item()
        rules.step(self._games, self._action)
        observation, info = self._seen()
        return observation, float(info["score"] - score), self._games["over"].item(), False, info

    def render(self) -> Any:
        return self.picture(self._games[0])

    def picture(self, game: rules.Game) -> np.ndarray | None:
        surface = render.draw(game)
        if self.render_mode != "human":
            return pygame.surfarray.array3d(surface).swapaxes(0, 1) if self.render_mode else None
        os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")  # Mesa can crash with TensorFlow
        screen = pygame.display.get_surface() or pygame.display.set_mode(surface.get_size())
        screen.blit(surface, (0, 0))
        pygame.event.pump()
        pygame.display.flip()
        self._clock.tick(self.metadata["render_fps"])
        return None

    def close(self) -> None:
        if self.render_mode == "human":
            pygame.display.quit()


class SnakeVectorEnv(VectorEnv):
    """Many games in one kernel call. One that has ended restarts on the next step."""

    metadata = SnakeEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self, num_envs: int, max_episode_steps: int | None = None, **settings: Any
    ) -> None:
        self._single = single = SnakeEnv(**settings)
        self._cap = max_episode_steps or 2**62
        self.num_envs, self.render_mode = num_envs, single.render_mode
        self.single_observation_space = single.observation_space
        self.single_action_space = single.action_space
        self.observation_space = batch_space(single.observation_space, num_envs)
        self.action_space = batch_space(single.action_space, num_envs)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        """Game i takes `seed + i`, or the seed at i in a list."""
        if np.ndim(seed) == 0:
            super().reset(seed=seed)
            first = int(self.np_random.integers(2**62)) if seed is None else seed
            seed = range(first, first + self.num_envs)
        self._games = np.empty(self.num_envs, rules.GAME)
        self._games[:] = [self._single.new_game(each)[0] for each in seed]
        self._ended = np.zeros(self.num_envs, np.bool_)
        return self._seen()

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        if not self.action_space.contains(np.asarray(actions)):
            raise ValueError(
                f"expected {self.num_envs} actions, each in {self.single_action_space}"
            )
        games, scores = self._games, self._games["score"].copy()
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
        observations, info = self._single.observe(self._games)
        return observations, info | {f"_{key}": np.ones(self.num_envs, np.bool_) for key in info}

    def render(self) -> Any:
        """A picture of each game, or the first game in a window."""
        if self.render_mode == "rgb_array":
            return tuple(self._single.picture(game) for game in self._games)
        return self._single.picture(self._games[0])

    def close_extras(self, **_: Any) -> None:
        self._single.close()


gymnasium.register("Snake-v0", "snake.env:SnakeEnv", vector_entry_point="snake.env:SnakeVectorEnv")
