import copy
import os
import pickle
import shutil
import subprocess
import sys
from functools import partial
from unittest import mock

import gymnasium
import numpy as np
import pygame
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.utils.play import play
from hypothesis import given
from hypothesis import strategies as st

from tests.scripts import ROOT, evaluate
from tetris.agents import baselines

ENVS = [
    ("tetris.env:TetrisPlacement-v0", {"height": 8, "randomizer": "uniform"}),
    ("tetris.env:TetrisKeys-v0", {"height": 8}),
    ("snake.env:Snake-v0", {"board": "6x4"}),
    ("flappy.env:Flappy-v0", {"gap": 120}),
    ("flappy.env:Flappy-v0", {"pixels": True}),
]


@pytest.mark.parametrize("name, settings", ENVS)
def test_check_env(name, settings, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    check_env(gymnasium.make(name, render_mode="rgb_array", **settings).unwrapped)


SEED = st.integers(0, 2**40)
SEEDS = st.none() | SEED | st.lists(st.none() | SEED, min_size=3, max_size=3)
MASK = st.lists(st.booleans(), min_size=3, max_size=3).filter(any).map(np.array)
OPTIONS = st.fixed_dictionaries({}, optional={"reset_mask": MASK})
RESET = st.tuples(SEEDS, OPTIONS) | st.tuples(SEED, OPTIONS.map(lambda o: o | {"game": 4}))


@pytest.mark.parametrize("name, settings", ENVS)
@given(
    cap=st.sampled_from([None, -1, 1, 7]),
    first=SEED | st.lists(SEED, min_size=3, max_size=3),
    turns=st.lists(st.tuples(st.integers(0, 60), RESET), min_size=1, max_size=4),
)
def test_the_native_batch_equals_gymnasiums_own(name, settings, cap, first, turns):
    """Rewards, infos, restarts and caps included, through any sequence of steps and resets."""
    native, plain = (
        gymnasium.make_vec(name, 3, vectorization_mode=mode, max_episode_steps=cap, **settings)
        for mode in (None, "sync")
    )
    assert not isinstance(native, gymnasium.vector.SyncVectorEnv)
    native.action_space.seed(0)
    for steps, (seed, options) in [(0, (first, {})), *turns, (2, (None, {}))]:
        for _ in range(steps):
            actions = native.action_space.sample()
            ours, theirs = native.step(actions), plain.step(actions)
            assert data_equivalence(ours, theirs, exact=True)
            assert ours[0] in native.observation_space
        ours, theirs = (env.reset(seed=seed, options=dict(options)) for env in (native, plain))
        assert data_equivalence(ours, theirs, exact=True)


@pytest.mark.parametrize("name, settings", ENVS)
def test_unseeded_games_differ(name, settings):
    batches = [gymnasium.make_vec(name, 3, **settings) for _ in range(2)]
    for batch in batches:
        batch.reset()
    assert len({stream for batch in batches for stream in batch.games["random"]}) == 6


@pytest.mark.parametrize("name, settings", ENVS)
def test_bad_resets_and_caps_are_refused(name, settings):
    batch = gymnasium.make_vec(name, 3, **settings)
    for keywords, cause in [
        ({"seed": [5]}, "list of 3"),
        ({"seed": [1, 2, 3, 4]}, "list of 3"),
        ({"options": {"reset_mask": np.array([True])}}, "3 booleans"),
        ({"options": {"reset_mask": np.array([0, 1, 2])}}, "3 booleans"),
        ({"options": {"game": 1}}, "needs a seed"),
        ({"seed": 0, "options": {"game": -1}}, "from 0"),
    ]:
        with pytest.raises(ValueError, match=cause):
            batch.reset(**keywords)
    with pytest.raises(ValueError, match="positive"):
        gymnasium.make_vec(name, 3, max_episode_steps=0, **settings)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("make", [gymnasium.make, partial(gymnasium.make_vec, num_envs=2)])
@pytest.mark.parametrize("name, settings", ENVS)
def test_a_copy_plays_on_by_itself(name, settings, make, clone):
    env = make(name, max_episode_steps=9, **settings)
    env.reset(seed=1)
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(30)]
    env.step(actions[0])
    twin = clone(env)
    ahead = [*map(twin.step, actions), twin.reset()]
    assert (env.unwrapped.games["steps"] == 1).all()
    assert data_equivalence(ahead, [*map(env.step, actions), env.reset()], exact=True)


@pytest.mark.parametrize("name, settings", ENVS)
def test_bad_actions_are_refused(name, settings):
    env, batch = gymnasium.make(name, **settings), gymnasium.make_vec(name, 2, **settings)
    env.reset(), batch.reset()
    for step, action in [(env.step, 40), (env.step, -1), (batch.step, [0, 40]), (batch.step, [0])]:
        with pytest.raises(ValueError, match="action"):
            step(action)


@pytest.mark.parametrize("top_out", ["overflow", "blocked"])
def test_a_seed_and_a_number_deal_the_evaluators_game(top_out):
    flags = f"--agent dt10 --height 6 --top-out {top_out} --seed 9 --episodes 3"
    env = gymnasium.make("tetris.env:TetrisPlacement-v0", height=6, top_out=top_out)
    player = baselines.make_player(baselines.PRESETS["dt10"], None)
    for number, expected in enumerate(evaluate("tetris", flags)["episodes"]):
        _, info = env.reset(seed=9, options={"game": number} if number else None)
        total, over = 0, False
        while not over:
            action = player.values(env.unwrapped.games).argmax()
            assert info["action_mask"][action]
            _, reward, over, _, info = env.step(action)
            total += reward
        assert (total, info["lines"]) == (expected["score"], expected["lines"])


def test_the_key_game_has_no_choice_of_top_out():
    with pytest.raises(ValueError, match="placement game"):
        gymnasium.make("tetris.env:TetrisKeys-v0", top_out="blocked")


@pytest.mark.parametrize("driver, setting", [("x11", "0"), ("cocoa", None), ("wayland", None)])
@pytest.mark.parametrize("name, settings", ENVS[1:4])
def test_only_x11_is_asked_for_a_software_window(name, settings, driver, setting):
    seen, set_mode = [], pygame.display.set_mode

    def opening(size):
        seen.append(os.environ.get("SDL_FRAMEBUFFER_ACCELERATION"))
        return set_mode(size)

    with (
        mock.patch.dict(os.environ, SDL_VIDEODRIVER="dummy"),
        mock.patch.multiple(pygame.display, get_driver=lambda: driver, set_mode=opening),
        gymnasium.make(name, render_mode="human", **settings) as env,
    ):
        env.reset()
        assert seen == [setting] and "SDL_FRAMEBUFFER_ACCELERATION" not in os.environ


@pytest.mark.parametrize("name, settings", ENVS)
def test_an_action_may_be_an_array_of_one_and_a_batch_seeds_its_generator(name, settings):
    one, other = (gymnasium.make(name, **settings) for _ in range(2))
    one.reset(seed=0), other.reset(seed=0)
    assert data_equivalence(one.step(np.array([1])), other.step(1), exact=True)
    with pytest.raises(ValueError, match="an action must be"):
        one.step(np.array([0, 1]))
    batch = gymnasium.make_vec(name, 2, **settings)
    batch.reset(seed=7)
    assert batch.np_random.random() == np.random.default_rng(7).random()


def test_action_masks_are_those_of_the_info():
    for env in gymnasium.make(ENVS[0][0]), gymnasium.make_vec(ENVS[0][0], 3):
        _, info = env.reset(seed=0)
        masks = env.unwrapped.action_masks()
        assert masks.dtype == bool and np.array_equal(masks, info["action_mask"])


@pytest.mark.parametrize("name, settings", ENVS[:4])
def test_gymnasiums_play_reaches_every_action(name, settings, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    env, played = gymnasium.make(name, render_mode="rgb_array", **settings), []
    keys = {action: keys for keys, action in env.unwrapped.get_keys_to_action().items()}
    assert set(keys) == set(range(env.action_space.n))
    events = [[pygame.event.Event(pygame.KEYDOWN, key=key) for key in keys[1]], []]
    monkeypatch.setattr(
        pygame.event, "get", lambda: events.pop(0) if events else [pygame.event.Event(pygame.QUIT)]
    )
    monkeypatch.setattr(pygame, "quit", pygame.display.quit)  # the other tests' fonts must live on
    play(env, fps=1000, callback=lambda _, __, action, *rest: played.append(action))
    assert 1 in played


@pytest.mark.parametrize("name, _", ENVS[1:4])
def test_a_games_folder_works_in_another_project(name, _):
    game = name.partition(".")[0]
    shutil.copytree(ROOT / game, game)
    program = (
        f"import sys, gymnasium; env = gymnasium.make('{name}', render_mode='rgb_array');"
        "env.reset(); env.step(0); env.render();"
        "assert not {'common', 'tensorflow'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_flappy_numbers_at_the_start():
    observation, _ = gymnasium.make("flappy.env:Flappy-v0").reset(seed=0)
    assert observation[[0, 1, 2, 4]].tolist() == [244, -9, 488, 632]
