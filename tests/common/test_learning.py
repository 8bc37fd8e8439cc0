"""The updates, against values worked by hand."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from common import UserError
from common.backend import keras
from common.dqn import DQN, DQNConfig, Step, Task, end_episodes, n_step_return
from common.ppo import PPO, PPOConfig, Rollout, gae
from common.replay import ReplayMemory
from tests.scripts import ROOT


def table(*rows):
    """A network whose output for the one-hot state i is rows[i]."""
    model = keras.Sequential(
        [keras.Input((len(rows),)), keras.layers.Dense(len(rows[0]), use_bias=False)]
    )
    model.set_weights([np.array(rows)])
    return model


def floats(*values):
    return np.array(values, np.float32)


# From state 0, action 1 leads to state 1, and action 0 ends the game.
STEPS = (
    floats([1, 0], [1, 0]),
    np.array([1, 0]),
    floats(1, -1),
    floats(0.5, 0),
    floats([0, 1], [0, 1]),
)


def corridor(count=64):
    """Action 1 walks from state 0 to state 1, and on to a reward. Action 0 ends the game."""
    games = np.zeros(count, [("at", int), ("steps", int), ("over", bool)])

    def step(games, actions):
        rewards = (games["at"] == 1) & (actions == 1)
        games["over"] = rewards | (actions == 0)
        games["at"], games["steps"] = 1, games["steps"] + 1
        return rewards, 0.5 * ~games["over"]

    def restart(games, which):
        games[which] = 0, 0, False

    return Task(games, lambda games: np.eye(2, dtype="f4")[games["at"]], step, restart)


@pytest.mark.parametrize("double, next_value", [(False, 20), (True, 10)])
def test_the_td_error(double, next_value):
    learner = DQN(table([1, 2], [4, 3]), DQNConfig(double=double), corridor())
    learner.target.set_weights([floats([0, 0], [10, 20])])
    expected = ((1 + 0.5 * next_value - 2) ** 2 + (-1 - 1) ** 2) / 2
    assert float(learner.update(*STEPS)) == pytest.approx(expected)


def test_the_action_gap_lowers_the_td_targets_of_all_but_the_best_action():
    learner = DQN(table([1, 2], [4, 3]), DQNConfig(action_gap=0.5), corridor())
    expected = ((1 + 0.5 * 4 - 2) ** 2 + (-1 - 0.5 * (2 - 1) - 1) ** 2) / 2
    assert float(learner.update(*STEPS)) == pytest.approx(expected)


def test_a_long_step_adds_up_its_rewards_and_stops_at_a_death_or_a_cap():
    """The first game goes on. At the second step the next one dies, and the last is capped."""
    each, no = np.ones(3), np.zeros(3, bool)
    path = [
        Step(0 * each, 7 * each, each, 0.5 * each, 10 * each, no),
        Step(None, None, 2 * each, floats(0.5, 0, 0.5), 20 * each, np.array([False, True, True])),
        Step(None, None, 8 * each, 0.5 * each, 30 * each, no),
    ]
    assert np.transpose(n_step_return(path)).tolist() == [
        [0, 7, 4, 0.125, 30],
        [0, 7, 2, 0, 20],
        [0, 7, 2, 0.25, 20],
    ]
    with pytest.raises(UserError, match="--updates"):
        DQNConfig(n_step=3, updates=2)


def test_a_death_has_no_future_and_a_cap_has_one():
    discounts, done = end_episodes(0.5, np.array([0, 1, 0, 1], bool), np.array([0, 0, 1, 1], bool))
    assert discounts.tolist() == [0.5, 0, 0.5, 0] and done.tolist() == [False, True, True, True]


def test_a_temperature_chooses_by_the_softmax_of_the_values():
    learner = DQN(table([1, 0], [1, 0]), DQNConfig(temperature=0.5), corridor())
    actions = learner.choose(np.tile(0.5 * np.log([1, 3]), (30_000, 1)), 0)
    assert actions.mean() == pytest.approx(0.75, abs=0.01)


def test_an_update_moves_only_the_taken_actions_and_the_target_follows_by_tau():
    model = table([1, 2], [4, 3])
    learner = DQN(model, DQNConfig(tau=0.25, learning_rate=0.1), corridor())
    assert float(learner.update(*STEPS)) == pytest.approx(2.5)
    # Adam's first step is the learning rate, whatever the gradient.
    assert model.get_weights()[0] == pytest.approx(floats([0.9, 2.1], [4, 3]), abs=1e-4)
    assert learner.target.get_weights()[0] == pytest.approx(
        floats([0.975, 2.025], [4, 3]), abs=1e-4
    )


@pytest.mark.parametrize("updates", [1, 4])
def test_dqn_finds_the_true_values_and_then_acts_on_them(updates):
    config = DQNConfig(updates=updates, warm_up=64, batch_size=64, learning_rate=0.05, tau=0.5)
    learner = DQN(table([1, 0], [1, 0]), config, corridor())
    for progress in np.linspace(0, 1, 200 // updates):
        learner.iterate(1, progress)
    assert learner.model.get_weights()[0] == pytest.approx(floats([0, 0.5], [0, 1]), abs=0.02)
    learner.task.restart(learner.task.games, slice(None))
    ended = [games for _ in range(2) for games in learner.iterate(0, 1)[1]]
    assert set(np.concatenate(ended)["steps"]) == {2}


def test_epsilon_is_the_chance_of_a_uniform_action():
    learner = DQN(table([1, 0], [1, 0]), DQNConfig(), corridor(30_000))
    _, (ended,) = learner.iterate(0.3, 0)
    assert len(ended) / 30_000 == pytest.approx(0.85, abs=0.01)


def test_advantages_stop_at_a_death():
    advantages = gae(floats(1, 0, 2), floats(0.5, 0, 0.5), floats(1, 2, 3, 10), 0.8)
    # The TD errors are 1 + 0.5 * 2 - 1, then 0 - 2, then 2 + 0.5 * 10 - 3.
    assert advantages == pytest.approx([1 - 0.4 * 2, -2, 4])


@pytest.mark.parametrize("advantage, gain", [(1, 1.2), (-1, -2)])
def test_ppo_clips_gains_and_not_losses(advantage, gain):
    model = table([0, 0, 3])  # even probabilities, and a value of 3
    batch = floats([1]), np.array([0]), np.log(floats(0.25)), floats(advantage), floats(1)
    loss = PPO(model, replace(PPOConfig(), entropy=0.1), None).update(*batch)
    assert float(loss) == pytest.approx(-gain + 0.5 * 2**2 - 0.1 * np.log(2))


def test_actions_are_drawn_with_their_probabilities():
    outputs = np.tile(np.log(floats(1, 3, 6, 7)), (4096, 1))
    rollout = Rollout(PPOConfig(games=4096), lambda states: states, np.random.default_rng(0))
    actions = rollout.act(0, outputs)
    chances = np.array([0.1, 0.3, 0.6])
    assert np.bincount(actions) / 4096 == pytest.approx(chances, abs=0.02)
    assert np.exp(rollout.log_probs[0]) == pytest.approx(chances[actions], rel=1e-5)


def test_the_algorithms_load_no_runs_files_flags_or_windows():
    code = "import sys, common.dqn, common.ppo, common.replay; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split())
    ours = {"run", "flags", "modelfile", "ui", "plot", "evaluation", "files"}
    assert "common.dqn" in loaded
    assert not loaded & {"pygame", "tyro", "h5py", "tqdm", *(f"common.{name}" for name in ours)}


def test_replay_keeps_the_latest_rows_together_also_across_a_checkpoint():
    memory, restored = ReplayMemory(5), ReplayMemory(5)
    for start in (0, 3, 6):
        rows = np.arange(start, start + 3)
        restored.set_state(memory.get_state())
        for each in (memory, restored):
            each.add(rows, 10 * rows)
    a, b = memory.sample(200, np.random.default_rng(0))
    assert set(a) == {4, 5, 6, 7, 8} and (b == 10 * a).all()
    assert (restored.sample(200, np.random.default_rng(0))[0] == a).all()


def test_replay_refuses_to_outgrow_its_limit():
    with pytest.raises(UserError, match="at most 400,000"):
        ReplayMemory(10**6).add(np.zeros((1, 10_000), np.uint8))
