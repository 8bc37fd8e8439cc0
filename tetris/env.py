"""Tetris for Gymnasium. The reward is the points that a step scores.

gymnasium.make("tetris.env:TetrisPlacement-v0", height=10, randomizer="uniform")
gymnasium.make_vec("tetris.env:TetrisKeys-v0", num_envs=256)
"""

import os
from typing import Any

import gymnasium
import numpy as np
import pygame
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from tetris import game as rules
from tetris import render

MASKS = rules.LEGAL.astype(np.int8)  # the type that `Discrete.sample` takes


class TetrisEnv(gymnasium.Env):
    """One game. `reset(seed=s)` deals game 0 of `evaluate.py --seed s`."""

    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": 10}

    def __init__(
        self, keys: bool, height: int = 20, randomizer: str = "bag", render_mode: str | None = None
    ) -> None:
        self._keys, self._height, self._randomizer = keys, height, randomizer
        self._games = self.new_game(int(self.np_random.integers(2**62)))
        self.render_mode = render_mode
        self._action, self._clock = np.zeros(1, np.int64), pygame.time.Clock()
        self.play = rules.step_keys if keys else rules.place
        self._actions = rules.KEYS if keys else rules.PLACEMENTS
        self.action_space = spaces.Discrete(self._actions)
        board = spaces.Box(0, 1, (height, rules.WIDTH), np.uint8)
        if keys:
            hold = spaces.Discrete(rules.PIECES + 1)  # 7 is empty
            queue = spaces.MultiDiscrete([rules.PIECES] * rules.PREVIEWS)
            self.observation_space = spaces.Dict(board=board, piece=board, hold=hold, queue=queue)
        else:
            self.observation_space = spaces.Dict(board=board, piece=spaces.Discrete(rules.PIECES))

    def new_game(self, seed: int) -> np.ndarray:
        return rules.new_games(1, seed, 0, self._height, self._randomizer)

    def observe(self, games: np.ndarray) -> tuple[dict[str, Any], dict[str, Any]]:
        """The observations and the info of a batch."""
        boards, falling = rules.screen(games)
        info = {"score": games["score"].copy(), "lines": games["lines"].copy()}
        if self._keys:
            hold, queue = games["held"] % (rules.PIECES + 1), games["queue"].copy()
            return {"board": boards, "piece": falling, "hold": hold, "queue": queue}, info
        pieces = games["piece"].copy()
        return {"board": boards, "piece": pieces}, info | {"action_mask": MASKS[pieces]}

    def _seen(self) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        observations, info = self.observe(self._games)
        first = {key: batch[0] if batch.ndim > 1 else batch.item() for key, batch in info.items()}
        return {key: batch[0] for key, batch in observations.items()}, first

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is None:
            rules.restart(self._games, np.ones(1, np.bool_))
        else:
            self._games = self.new_game(seed)
        return self._seen()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if action not in range(self._actions):
            raise ValueError(f"an action must be in {self.action_space}, not {action!r}")
        self._action[0], score = action, self._games["score"].item()
        self.play(self._games, self._action)
        observation, info = self._seen()
        return observation, float(info["score"] - score), self._games["over"].item(), False, info

    def render(self) -> Any:
        return self.picture(self._games[0])

    def picture(self, game: rules.Game) -> np.ndarray | None:
        surface = render.draw(game, steered=self._keys)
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


class TetrisVectorEnv(VectorEnv):
    """Many games in one kernel call. One that has ended restarts on the next step."""

    metadata = TetrisEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self, num_envs: int, max_episode_steps: int | None = None, **settings: Any
    ) -> None:
        self._single = single = TetrisEnv(**settings)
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
        self._single.play(games, np.ascontiguousarray(actions, np.int64))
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


for name, keys in (("TetrisPlacement-v0", False), ("TetrisKeys-v0", True)):
    gymnasium.register(
        name,
        "tetris.env:TetrisEnv",
        vector_entry_point="tetris.env:TetrisVectorEnv",
        kwargs={"keys": keys},
    )
