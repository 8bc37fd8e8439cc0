"""The updates, against values worked by hand."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from common import UserError, dqn, ppo
from common.backend import keras
from common.evaluation import interval
from common.network import forward_pass
from common.network.dense import DenseStack
from common.replay import ReplayMemory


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


@pytest.mark.parametrize("double, next_value", [(False, 20), (True, 10)])
def test_td_loss(double, next_value):
    model, target = table([1, 2], [4, 3]), table([0, 0], [10, 20])
    expected = ((1 + 0.5 * next_value - 2) ** 2 + (-1 - 1) ** 2) / 2
    assert float(dqn.td_loss(model, target, double, *STEPS)) == pytest.approx(expected)


def test_an_update_moves_only_the_taken_actions_and_the_target_follows_by_tau():
    model = table([1, 2], [4, 3])
    learner = dqn.q_learner(model, tau=0.25)
    learner.update(0.1, *STEPS)  # Adam's first step is the learning rate, whatever the gradient
    assert model.get_weights()[0] == pytest.approx(floats([0.9, 2.1], [4, 3]), abs=1e-4)
    assert learner.get_state()[-1] == pytest.approx(floats([0.975, 2.025], [4, 3]), abs=1e-4)
    assert learner.loss == pytest.approx(2.5)


def test_exploration_is_uniform_over_the_allowed_actions():
    values = np.tile([1, -np.inf, 5, 2], (30_000, 1))
    actions = dqn.epsilon_greedy(values, 0.3, np.random.default_rng(0))
    assert np.bincount(actions) / len(actions) == pytest.approx([0.1, 0, 0.8, 0.1], abs=0.01)


def test_advantages_stop_at_a_death():
    rollout = SimpleNamespace(
        rewards=floats([1], [0], [2]),
        values=floats([1], [2], [3]),
        discounts=floats([0.5], [0], [0.5]),
    )
    # The surprises are 1 + 0.5 * 2 - 1, then 0 - 2, then 2 + 0.5 * 10 - 3.
    assert ppo.advantages(rollout, floats(10), 0.8)[:, 0] == pytest.approx([1 - 0.4 * 2, -2, 4])


@pytest.mark.parametrize("advantage, gain", [(1, 1.2), (-1, -2)])
def test_ppo_loss_clips_gains_and_not_losses(advantage, gain):
    model = table([0, 0, 3])  # even chances, and a value of 3
    batch = floats([1]), np.array([0]), np.log(floats(0.25)), floats(advantage), floats(1)
    loss = ppo.ppo_loss(model, ppo.PPOConfig(), 0.1, *batch)
    assert float(loss) == pytest.approx(-gain + 0.5 * 2**2 - 0.1 * np.log(2))


def test_actions_are_drawn_with_their_chances():
    outputs = np.tile(np.log(floats(1, 3, 6, 7)), (4096, 1))
    rollout = ppo.Rollout(ppo.PPOConfig(games=4096), outputs)
    actions = rollout.act(0, outputs, outputs, np.random.default_rng(0))
    chances = np.array([0.1, 0.3, 0.6])
    assert np.bincount(actions) / 4096 == pytest.approx(chances, abs=0.02)
    assert np.exp(rollout.log_chances[0]) == pytest.approx(chances[actions], rel=1e-5)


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


@given(st.lists(st.integers(1, 200), min_size=2, max_size=5), st.integers(0, 99))
def test_the_dense_kernel_equals_numpy_in_any_batch(sizes, seed):
    rng = np.random.default_rng(seed)
    layers = [
        (rng.normal(size=(a, b)) / a**0.5, rng.normal(size=b), bool(rng.integers(2)))
        for a, b in zip(sizes, sizes[1:], strict=False)
    ]
    expected = rows = (rng.normal(size=(9, sizes[0])) * rng.integers(2, size=sizes[0])).astype("f4")
    for weights, bias, relu in layers:
        expected = (expected @ weights + bias).clip(0 if relu else None)
    stack = DenseStack(layers)
    assert stack(rows) == pytest.approx(expected, abs=1e-4)
    assert (stack(rows)[4] == stack(rows[4:5])[0]).all()


@pytest.mark.parametrize("activation, quick", [("relu", True), ("tanh", False)])
def test_the_forward_pass_equals_keras(activation, quick):
    keras.utils.set_random_seed(0)
    hidden = keras.layers.Dense(70, activation, bias_initializer="random_normal")
    model = keras.Sequential(
        [keras.Input((3,)), keras.layers.Rescaling([1, 0.1, 5]), hidden, keras.layers.Dense(2)]
    )
    rows = np.random.default_rng(0).normal(size=(20, 3)).astype("f4")
    assert isinstance(forward_pass(model), DenseStack) == quick
    assert forward_pass(model)(rows) == pytest.approx(model(rows).numpy(), abs=1e-5)


@pytest.mark.parametrize("count, t", [(2, 12.706), (5, 2.776), (11, 2.228), (201, 1.972)])
def test_intervals_match_a_t_table(count, t):
    samples = np.arange(count)
    low, high = interval(samples)
    assert (high - low) / 2 == pytest.approx(t * samples.std(ddof=1) / count**0.5, rel=1e-3)
