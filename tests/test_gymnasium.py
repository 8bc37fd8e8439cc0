import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

from tests.scripts import evaluate
from tetris import game as tetris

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


@pytest.mark.parametrize("cap", [None, 7])
@pytest.mark.parametrize("name, settings", ENVS)
def test_the_native_batch_equals_gymnasiums_own(name, settings, cap):
    """Rewards, infos, restarts and caps included."""
    native, plain = (
        gymnasium.make_vec(name, 3, vectorization_mode=mode, max_episode_steps=cap, **settings)
        for mode in (None, "sync")
    )
    assert not isinstance(native, gymnasium.vector.SyncVectorEnv)
    assert data_equivalence(native.reset(seed=5), plain.reset(seed=5))
    native.action_space.seed(0)
    endings = 0
    for _ in range(150):
        actions = native.action_space.sample()
        ours, theirs = native.step(actions), plain.step(actions)
        assert data_equivalence(ours, theirs) and ours[0] in native.observation_space
        endings += (ours[2] | ours[3]).sum()
    assert endings >= 3


@pytest.mark.parametrize("name, settings", ENVS)
def test_bad_actions_are_refused(name, settings):
    env, batch = gymnasium.make(name, **settings), gymnasium.make_vec(name, 2, **settings)
    env.reset(), batch.reset()
    for step, action in [(env.step, 40), (env.step, -1), (batch.step, [0, 40]), (batch.step, [0])]:
        with pytest.raises(ValueError, match="action"):
            step(action)


def test_a_seed_deals_the_evaluators_first_game():
    from tetris.agents import baselines

    player = baselines.make_player(baselines.PRESETS["dt10"], None)
    env = gymnasium.make("tetris.env:TetrisPlacement-v0", height=6)
    observation, info = env.reset(seed=9)
    games, total, over = tetris.new_games(1, 9, height=6), 0, False
    while not over:
        action = player.values(games).argmax(1)
        assert info["action_mask"][action[0]]
        tetris.place(games, action)
        observation, reward, over, _, info = env.step(action[0])
        total += reward
    expected = evaluate("tetris", "--agent dt10 --height 6 --seed 9 --episodes 1")["episodes"][0]
    assert (total, info["lines"]) == (expected["score"], expected["lines"])
    assert observation["board"][-1].sum() == np.sum(games["columns"] & 1)


def test_flappy_numbers_at_the_start():
    observation, _ = gymnasium.make("flappy.env:Flappy-v0").reset(seed=0)
    assert observation[[0, 1, 2, 4]].tolist() == [244, -9, 488, 632]
