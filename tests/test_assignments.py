"""The checker, with answers as students write them, and the learners on other games."""

import os
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from PIL import Image

from common import dqn, ppo
from common.backend import keras
from flappy.agents import qtable
from tests.scripts import ROOT, call, finish, refusal, start, succeed

CHECK, ANY_GAME = "docs/assignments/check.py", "docs/examples/any_game.py"
ANSWERS = {
    "q_table": [
        """future = 0 if died else q[next_state].max()
    q[state, action] += learning_rate * (reward + discount * future - q[state, action])"""
    ],
    "dqn_target": [
        "return discounts * ~terminated, terminated | truncated",
        "return rewards + discounts * tf.reduce_max(next_q_target, axis=1)",
    ],
    "double_dqn": [
        """best = tf.argmax(next_q_model, axis=1)
    return rewards + discounts * tf.gather(next_q_target, best, batch_dims=1)"""
    ],
    "returns": [
        """returns, later = np.zeros(rewards.shape), 0
    for t in reversed(range(len(rewards))):
        returns[t] = later = rewards[t] + discount * later
    return returns"""
    ],
    "gae": [
        """advantages, later = np.zeros_like(rewards), 0
    for t in reversed(range(len(rewards))):
        error = rewards[t] + discounts[t] * values[t + 1] - values[t]
        advantages[t] = later = error + discounts[t] * gae_lambda * later
    return advantages"""
    ],
    "clipped_loss": [
        """ratio = tf.exp(log_probs - old_log_probs)
    clipped = tf.clip_by_value(ratio, 1 - clip, 1 + clip)
    return -tf.minimum(ratio * advantages, clipped * advantages)"""
    ],
}
MISTAKES = [
    ("q_table", "0 if died else ", "", "past a death"),
    ("q_table", " - q[state, action])", ")", "Add the TD error"),
    ("q_table", "q[next_state].max()", "q[next_state, action]", "not the highest"),
    ("q_table", "discount * future", "future", "the discount"),
    ("q_table", "q[state, action] +=", "return", "leaves q as it was"),
    ("dqn_target", " * ~terminated", "", "past a death"),
    ("dqn_target", "~terminated", "~(terminated | truncated)", "cap as a death"),
    ("dqn_target", "terminated | truncated", "terminated", "start again too"),
    ("dqn_target", "axis=1", "axis=1, keepdims=True", "broadcast"),
    ("dqn_target", ", axis=1", "", "whole batch"),
    ("dqn_target", "tf.reduce_max", "np.max", "not NumPy's"),
    ("double_dqn", "argmax(next_q_model", "argmax(next_q_target", "plain DQN"),
    ("double_dqn", "gather(next_q_target", "gather(next_q_model", "its own choice"),
    ("double_dqn", "batch_dims=1", "axis=1", "broadcast"),
    ("double_dqn", "discounts * ", "", "past a death"),
    ("returns", "reversed(range(len(rewards)))", "range(len(rewards))", "go backwards"),
    ("returns", "np.zeros(rewards.shape)", "np.zeros_like(rewards)", "integers"),
    ("returns", "np.zeros(rewards.shape)", "rewards", "changes its arguments"),
    ("returns", "rewards[t] + discount * later", "discount * (rewards[t] + later)", "own reward"),
    ("gae", "discounts[t] * gae_lambda", "discounts.max() * gae_lambda", "leaks"),
    ("gae", " * gae_lambda", "", "lambda"),
    ("gae", "values[t + 1]", "values[t + 2]", "line 28, with IndexError"),
    ("gae", "- values[t]", "", "should give"),
    ("clipped_loss", "return -", "return ", "minus the gain"),
    ("clipped_loss", "tf.minimum", "tf.maximum", "higher gain"),
    (
        "clipped_loss",
        "(ratio * advantages, clipped * advantages)",
        "(ratio, clipped) * advantages",
        "Multiply first",
    ),
    ("clipped_loss", "tf.exp(log_probs - old_log_probs)", "log_probs / old_log_probs", "divides"),
    ("clipped_loss", "return -", "return (-", "SyntaxError"),
]


def hand_in(name, old="", new=""):
    text = (ROOT / "docs" / "assignments" / f"{name}.py").read_text(encoding="utf-8")
    for body in ANSWERS[name]:
        text = text.replace("raise NotImplementedError", body.replace(old, new), 1)
    Path(f"{name}.py").write_text(text, encoding="utf-8")


def test_blank_files_score_0_and_right_answers_score_in_full():
    status, out, _ = call(CHECK)
    assert status == 1 and "Total: 0 of 60" in out and out.count("not written yet") == 7
    assert "Total: 60 of 60" in succeed(f"{CHECK} --solutions")
    for name in ANSWERS:
        hand_in(name)
    assert "Total: 60 of 60" in succeed(f"{CHECK} --folder .")
    assert "does not run yet" in refusal(f"{CHECK} gae --train")


@pytest.mark.parametrize("name, old, new, named", MISTAKES)
def test_a_mistake_is_caught_and_named(name, old, new, named):
    hand_in(name, old, new)
    status, out, _ = call(f"{CHECK} {name} --folder .")
    assert status == 1 and named in out


@pytest.mark.parametrize(
    "name, old, new, low, high",
    [
        ("q_table", "", "", 5, 1000),
        ("clipped_loss", "", "", 30, 35),
        ("clipped_loss", "return -", "return ", 0, 3),
    ],
)
def test_the_students_own_function_trains_the_agent(name, old, new, low, high, monkeypatch):
    for module, function in [
        (qtable, "update"),
        (qtable, "sweep"),
        (ppo, "clipped_loss"),
        (dqn, "td_targets"),
    ]:
        monkeypatch.setattr(module, function, getattr(module, function))  # to put it back later
    hand_in(name, old, new)
    out = succeed(f"{CHECK} {name} --folder . --train")
    assert low <= float(out.split("Best score: ")[1].split(", ")[0]) <= high


def mean_return(env, path):
    model, total = keras.saving.load_model(path, compile=False), 0
    for seed in range(3):
        (observation, _), done = env.reset(seed=seed), False
        while not done:
            outputs = model(gymnasium.spaces.flatten(env.observation_space, observation)[None])
            action = env.action_space.start + np.argmax(outputs[0, : env.action_space.n])
            observation, reward, terminated, truncated, _ = env.step(action)
            total, done = total + reward, terminated or truncated
    return total / 3


def test_any_game_learns_cartpole_and_leaves_a_model_a_curve_and_a_gif():
    finish(start(f"{ANY_GAME} CartPole-v1 --steps 4e4 --out", "à b"))
    assert (
        mean_return(gymnasium.make("CartPole-v1", max_episode_steps=200), "à b/best_model.h5")
        == 200
    )
    assert Image.open("à b/play.gif").n_frames > 20 and Image.open("à b/curve.png").width


OWN_GAME = """
import gymnasium
from gymnasium import spaces

class Echo(gymnasium.Env):
    '''Name the number that is shown, five times. It cuts itself off, and cannot be drawn.'''
    observation_space = spaces.Dict(shown=spaces.Discrete(3, start=5), noise=spaces.Box(0, 900))
    action_space = spaces.Discrete(3, start=5)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.show(), {}

    def show(self):
        self.shown = self.np_random.integers(5, 8)
        return {"shown": self.shown, "noise": self.np_random.uniform(0, 900, 1).astype("f4")}

    def step(self, action):
        self.steps, reward = self.steps + 1, 100 * (action == self.shown)
        return self.show(), reward, False, self.steps == 5, {}

gymnasium.register("Echo-v0", Echo)
"""


@pytest.mark.parametrize("algorithm", ["ppo", "dqn"])
def test_any_game_learns_a_students_own_game(algorithm, monkeypatch):
    Path("my_game.py").write_text(OWN_GAME)
    monkeypatch.syspath_prepend(".")
    status, _, err = call(f"{ANY_GAME} my_game:Echo-v0 --algorithm {algorithm} --steps 2e4")
    assert not status and "no GIF" in err
    assert mean_return(gymnasium.make("Echo-v0"), "any_game/best_model.h5") == 500


@pytest.mark.parametrize(
    "words, cause",
    [("Pendulum-v1", "Discrete actions"), ("CartPol-v1", "CartPole"), ("", "name one")],
)
def test_any_game_refuses_what_it_cannot_learn(words, cause):
    assert cause in refusal(f"{ANY_GAME} {words}") and not os.listdir()
