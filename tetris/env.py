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


class TetrisEnv(gymnasium.Env):
    """One game. `games` is its whole state, as an array of one record."""

    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": 10}

    def __init__(
        self,
        keys: bool,
        height: int = 20,
        randomizer: str = "bag",
        top_out: str | None = None,
        render_mode: str | None = None,
    ) -> None:
        if keys and top_out is not None:
            raise ValueError("top_out is a rule of the placement game, not of the key-press game")
        self._keys, self._height, self._randomizer = keys, height, randomizer
        self._top_out = "overflow" if top_out is None else top_out
        self.games = self.new_games(1, int(self.np_random.integers(2**62)))
        self.render_mode = render_mode
        self._action = np.zeros(1, np.int64)
        self._actions = rules.KEYS if keys else rules.PLACEMENTS
        self.action_space = spaces.Discrete(self._actions)
        board = spaces.Box(0, 1, (height, rules.WIDTH), np.uint8)
        if keys:
            hold = spaces.Discrete(rules.PIECES + 1)  # 7 is empty
            queue = spaces.MultiDiscrete([rules.PIECES] * rules.PREVIEWS)
            self.observation_space = spaces.Dict(board=board, piece=board, hold=hold, queue=queue)
        else:
            self.observation_space = spaces.Dict(board=board, piece=spaces.Discrete(rules.PIECES))

    def new_games(self, count: int, seed: int, first: int = 0) -> np.ndarray:
        return rules.new_games(
            count, seed, first, self._height, self._randomizer, top_out=self._top_out
        )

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
        (rules.step_keys if self._keys else rules.place)(games, actions)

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
        observations, info = self.observe(self.games)
        first = {key: batch[0] if batch.ndim > 1 else batch.item() for key, batch in info.items()}
        return {key: batch[0] for key, batch in observations.items()}, first

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        """`reset(seed=s, options={"game": i})` deals game i of `evaluate.py --seed s`."""
        super().reset(seed=seed)
        self.deal(self.games, seed, options or {})
        return self._seen()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if isinstance(action, np.ndarray):
            action = action.item() if action.size == 1 else action.tolist()
        if action not in range(self._actions):
            raise ValueError(f"an action must be in {self.action_space}, not {action!r}")
        self._action[0], score = action, self.games["score"].item()
        self.play(self.games, self._action)
        observation, info = self._seen()
        return observation, float(info["score"] - score), self.games["over"].item(), False, info

    def action_masks(self) -> np.ndarray:
        """Which actions are distinct and inside the walls, for MaskablePPO."""
        return (
            np.ones(rules.KEYS, bool) if self._keys else rules.LEGAL[self.games["piece"][0]].copy()
        )

    def get_keys_to_action(self) -> dict[tuple[int, ...], int]:
        """For `gymnasium.utils.play`. For the key-press game, give it `noop=7`. A placement
        is a digit, with Q, W or E held to turn the piece."""
        if self._keys:
            keys = [pygame.K_LEFT, pygame.K_RIGHT, pygame.K_DOWN, pygame.K_UP, *b"z cx"]
            return {(key,): action for action, key in enumerate(keys)}
        return {
            (pygame.K_0 + column, *held): turns * rules.WIDTH + column
            for turns, held in enumerate([b"", b"q", b"w", b"e"])
            for column in range(rules.WIDTH)
        }

    def render(self) -> Any:
        return self.picture(self.games[0])

    def picture(self, game: rules.Game) -> np.ndarray | None:
        surface = render.draw(game, steered=self._keys)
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


class TetrisVectorEnv(VectorEnv):
    """Many games in one kernel call. One that has ended restarts on the next step."""

    metadata = TetrisEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, num_envs: int, max_episode_steps: Any = None, **settings: Any) -> None:
        self._cap = 2**62 if max_episode_steps in (None, -1) else max_episode_steps
        if self._cap < 1:
            raise ValueError(f"max_episode_steps must be positive, or -1 for none, not {self._cap}")
        self._single = single = TetrisEnv(**settings)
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
        observations, info = self._single.observe(self.games)
        return observations, info | {f"_{key}": np.ones(self.num_envs, np.bool_) for key in info}

    def action_masks(self) -> np.ndarray:
        if self._single._keys:
            return np.ones((self.num_envs, rules.KEYS), bool)
        return rules.LEGAL[self.games["piece"]]

    def render(self) -> Any:
        """A picture of each game, or the first game in a window."""
        if self.render_mode == "rgb_array":
            return tuple(self._single.picture(game) for game in self.games)
        return self._single.picture(self.games[0])

    def close_extras(self, **_: Any) -> None:
        self._single.close()


for name, keys in (("TetrisPlacement-v0", False), ("TetrisKeys-v0", True)):
    gymnasium.register(
        name,
        "tetris.env:TetrisEnv",
        vector_entry_point="tetris.env:TetrisVectorEnv",
        kwargs={"keys": keys},
    )
