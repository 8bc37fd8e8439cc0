"""Train `common/ppo.py` or `common/dqn.py` on any Gymnasium environment with discrete actions.

python docs/examples/any_game.py CartPole-v1
python docs/examples/any_game.py my_file:MyGame-v0 --algorithm dqn --steps 3e5 --out mine

It writes best_model.h5, curve.png and play.gif. The model takes `gymnasium.spaces.flatten` of an
observation, and its first outputs rank the actions.
"""

import os
import sys
from pathlib import Path

if __name__ == "__main__":  # find the project, and the user's own files in the current folder
    sys.path[:0] = [str(Path(__file__).resolve().parents[2]), ""]
    import common.script

    common.script.start()
    os.environ.setdefault("SDL_VIDEODRIVER", "dummy")  # the GIF needs no window

from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

import gymnasium
import numpy as np
from gymnasium import spaces
from PIL import Image

from common import UserError, files, flags, modelfile, plot
from common.backend import keras, seeded
from common.dqn import DQN, DQNConfig, Task
from common.network import forward_pass
from common.ppo import PPO, PPOConfig, Rollout, output_layer
from common.script import script

CAP = 1000  # steps, for an environment that has no limit of its own
EVALUATIONS, DISCOUNT = 10, 0.995
FOR_PPO = PPOConfig(games=32, batch_size=256, epochs=8, gae_lambda=0.95, learning_rate=3e-3)
FOR_DQN = DQNConfig(
    games=16,
    updates=32,
    batch_size=128,
    memory=20_000,
    n_step=4,
    action_gap=0.8,
    tau=0.3,
    learning_rate=3e-3,
)


@dataclass(frozen=True)
class Options:
    algorithm: Annotated[str, flags.choice("ppo", "dqn")] = "ppo"
    """The learner."""
    steps: flags.Steps = 100_000
    """Steps of all the training games together."""
    seed: flags.Seed = 0
    """The same seed on the same machine gives the same model."""
    out: flags.Folder = Path("any_game")
    """The folder to write to."""


class Games:
    """Some environments, with a record for each, as the learners expect."""

    def __init__(self, env_id: str, count: int, seed: int, **keywords: Any) -> None:
        try:
            self.envs: Any = [gymnasium.make(env_id, **keywords) for _ in range(count)]
        except (gymnasium.error.Error, ImportError) as error:
            raise UserError(f"cannot make {env_id}: {error}") from None
        self.space, self.actions = self.envs[0].observation_space, self.envs[0].action_space
        if not isinstance(self.actions, spaces.Discrete):
            raise UserError(f"these learners need Discrete actions, not {self.actions}.")
        if not self.space.is_np_flattenable:
            raise UserError(f"an observation must have a fixed size, and {self.space} has none.")
        self.cap, self.reward_scale = self.envs[0].spec.max_episode_steps or CAP, 1.0
        state = ("state", "f4", (spaces.flatdim(self.space),))
        self.records = np.zeros(count, [state, ("score", float), ("steps", int), ("over", bool)])
        self.restart(self.records, np.ones(count, bool), seed)

    def restart(self, records: np.ndarray, which: np.ndarray, seed: int | None = None) -> None:
        for i in np.flatnonzero(which).tolist():
            observation, _ = self.envs[i].reset(seed=None if seed is None else 100 * seed + i)
            records[i] = spaces.flatten(self.space, observation), 0, 0, False

    def done(self) -> np.ndarray:
        return self.records["over"] | (self.records["steps"] == self.cap)

    def step(self, records: np.ndarray, actions: np.ndarray) -> tuple[np.ndarray, float]:
        """Act in each game that is not done. Returns the scaled rewards, and the discount."""
        rewards, actions = np.zeros(len(records)), (actions + self.actions.start).tolist()
        states, steps, over = records["state"], records["steps"], records["over"]
        for i in np.flatnonzero(~self.done()).tolist():
            observation, rewards[i], over[i], truncated, _ = self.envs[i].step(actions[i])
            states[i] = spaces.flatten(self.space, observation)
            steps[i] = self.cap if truncated else steps[i] + 1
        records["score"] += rewards
        return rewards * self.reward_scale, DISCOUNT


def observe(records: np.ndarray) -> np.ndarray:
    return records["state"].copy()


def build_network(games: Games, options: Options) -> keras.Model:
    """Some random play shows how large the inputs and rewards are. Both are scaled to about 1."""
    rng, states, rewards = np.random.default_rng(options.seed), [], []
    for _ in range(100):
        actions = rng.integers(games.actions.n, size=len(games.records))
        rewards.append(games.step(games.records, actions)[0])
        states.append(observe(games.records))
        games.restart(games.records, games.done())
    games.reward_scale = 1 / (max(10 * np.abs(rewards).mean(), np.abs(rewards).max()) or 1)
    sizes = np.sqrt(np.square(states).mean(axis=(0, 1))).clip(min=1)
    with seeded(options.seed):
        layers = [keras.Input(sizes.shape), keras.layers.Rescaling((1 / sizes).tolist())]
        layers += [keras.layers.Dense(128, "relu"), keras.layers.Dense(64, "relu")]
        last_layer = output_layer if options.algorithm == "ppo" else keras.layers.Dense
        return keras.Sequential([*layers, last_layer(int(games.actions.n))])


def play(games: Games, rollout: Rollout) -> list[np.ndarray]:
    """Fill a rollout for PPO. A game that is cut off is paid the value of where it stopped."""
    records, ended = games.records, []
    for t in range(len(rollout.rewards)):
        rewards, discount = games.step(records, rollout.act(t, observe(records)))
        done = games.done()
        if (capped := done & ~records["over"]).any():
            rewards[capped] += discount * rollout.network(observe(records[capped]))[:, -1]
        rollout.rewards[t], rollout.discounts[t] = rewards, discount * ~done
        ended.append(records[done])
        games.restart(records, done)
    rollout.finish(observe(records))
    return ended


def evaluate(model: keras.Model, games: Games, frames: list[Any] | None = None) -> float:
    """The mean return of the best actions. With `frames`, it films the first environment."""
    network, records, ended = forward_pass(model), games.records, games.records[:0]
    while ended["steps"].sum() < 2000:  # so that short games are played many times
        if frames is not None and len(frames) < 150:
            frames.append(Image.fromarray(games.envs[0].render()).reduce(2).quantize(64, 2))
        games.step(records, network(observe(records))[:, : games.actions.n].argmax(1))
        if games.done().all():
            ended = np.concatenate([ended, records])
            games.restart(records, games.done())
    return ended["score"].mean()


@script
def main() -> None:
    typed, words = flags.split(Options(), __doc__)
    options = flags.override(Options(), **typed)
    if len(words) != 1:
        raise UserError("name one environment, such as CartPole-v1.")
    env_id, out, is_ppo = words[0], options.out, options.algorithm == "ppo"
    config: Any = replace(FOR_PPO if is_ppo else FOR_DQN, seed=options.seed)
    games = Games(env_id, config.games, options.seed + 2**32)
    with files.writing(out):
        out.mkdir(parents=True, exist_ok=True)
    model = build_network(games, options)
    if is_ppo:
        ppo = PPO(model, config, np.random.default_rng(options.seed))
    else:
        task = Task(games.records, observe, games.step, games.restart)
        dqn = DQN(model, replace(config, max_steps=games.cap), task)

    curve: list[tuple[int, float]] = []
    iterations = -(-options.steps // config.steps_an_iteration)
    for iteration in range(iterations + 1):
        progress = iteration / iterations
        if progress * EVALUATIONS >= len(curve):
            score = evaluate(model, Games(env_id, 16, options.seed + 2**33))
            curve.append((iteration * config.steps_an_iteration, score))
            print(f"step {curve[-1][0]:9,}: mean return {score:,.2f}")
            if score >= max(earlier for _, earlier in curve):
                modelfile.save(model, out / "best_model.h5")
        if progress < 1 and is_ppo:
            ppo.iterate(partial(play, games), progress)
        elif progress < 1:
            dqn.iterate(epsilon=max(1 - 5 * progress, 0.05), progress=progress)

    [axes] = plot.new_figure().axes
    axes.plot(*zip(*curve, strict=True), "o-", label=plot.plain(f"{env_id}, {options.algorithm}"))
    plot.label_axes(axes, "step", "mean return")
    plot.save(axes.figure, out / "curve.png")
    with files.optional():
        if "rgb_array" not in games.envs[0].metadata.get("render_modes", ()):
            raise UserError(f"there is no GIF, as {env_id} has no render mode 'rgb_array'.")
        frames: list[Any] = []
        filmed = Games(env_id, 1, options.seed, render_mode="rgb_array")
        evaluate(modelfile.load(out / "best_model.h5"), filmed, frames)
        duration = max(1000 // filmed.envs[0].metadata.get("render_fps", 30), 20)
        frames[0].save(
            out / "play.gif", save_all=True, append_images=frames[1:], duration=duration, loop=0
        )
    print(f"The best model, the curve and the GIF are in {out}")


if __name__ == "__main__":
    main()
