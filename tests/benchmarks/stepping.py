"""Steps a second of our games and the peers', on one core. Actions are random, and drawn before."""

import itertools
import os
import time

import gymnasium
import numpy as np

os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
SECONDS = 1.5
GAMES = 1024
rng = np.random.default_rng(0)


def rate(step, steps_a_call=1):
    """Time `step` in rounds, after one round that loads and warms up all that it needs."""
    calls, started = 0, None
    while started is None or time.perf_counter() - started < SECONDS:
        for _ in range(20):
            step()
        calls, started = (calls + 20, started) if started else (0, time.perf_counter())
    return calls * steps_a_call / (time.perf_counter() - started)


def actions(count, shape):
    """With two actions, the game is Flappy: flap about often enough to stay on the screen."""
    return rng.random(shape) < 1 / 12 if count == 2 else rng.integers(count, size=shape)


def single(env, look=False):
    todo = itertools.cycle(actions(env.action_space.n, 10_000).astype(int).tolist())
    env.reset(seed=0)

    def step():
        _, _, terminated, truncated, _ = env.step(next(todo))
        if look:
            env.render()
        if terminated or truncated:
            env.reset()

    return rate(step)


def one(name, pixels=False):
    return single(gymnasium.make(name, **({"pixels": True} if pixels else {})))


def many(name, pixels=False):
    envs = gymnasium.make_vec(name, GAMES, **({"pixels": True} if pixels else {}))
    todo = itertools.cycle(actions(envs.single_action_space.n, (500, GAMES)).astype(int))
    envs.reset(seed=0)
    return rate(lambda: envs.step(next(todo)), GAMES)


def controller():
    from tests.scripts import evaluate

    result = evaluate("tetris", "--agent dt10 --episodes 256 --max-steps 5000")
    return sum(game["steps"] for game in result["episodes"]) / result["seconds"]


def their_keys():
    return single(gymnasium.make("tetris_gymnasium.envs:tetris_gymnasium/Tetris"))


def their_placements():
    """It works out each placement's features, but is spared choosing among them."""
    from tetris_gymnasium.wrappers.grouped import GroupedActionsObservations
    from tetris_gymnasium.wrappers.observation import FeatureVectorObservation

    keys = gymnasium.make("tetris_gymnasium.envs:tetris_gymnasium/Tetris", gravity=False)
    env = GroupedActionsObservations(keys, [FeatureVectorObservation(keys)])
    env.reset(seed=0)

    def step():
        if env.step(rng.choice(np.flatnonzero(env.legal_actions_mask)))[2]:
            env.reset()

    return rate(step)


def their_flappy(pixels=False):
    mode = "rgb_array" if pixels else None
    env = gymnasium.make("flappy_bird_gymnasium:FlappyBird-v0", use_lidar=False, render_mode=mode)
    return single(env, look=pixels)
