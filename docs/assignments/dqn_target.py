"""Assignment 2: DQN's TD targets, and the two ways in which an episode ends.

    python docs/assignments/check.py dqn_target            # check it
    python docs/assignments/check.py dqn_target --train    # let it teach Snake

DQN fits a network to the same TD target as a Q-table's, for a whole batch of steps at once:

    TD target = reward + discount * (the target network's highest value in the next state)

An episode is *terminated* when the game is over, and no more reward can come. It is *truncated*
when we cut it off at a cap, although the game could have gone on.
"""

import numpy as np
import tensorflow as tf


def end_episodes(
    discounts: np.ndarray, terminated: np.ndarray, truncated: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each argument has one entry for each game. Return two such arrays, made with NumPy.

    The first is the discount of each next state's value: the given one, or 0 where that state is
    worth nothing. The second is True for each game that must start again.
    """
    raise NotImplementedError


def td_targets(rewards: tf.Tensor, discounts: tf.Tensor, next_q_target: tf.Tensor) -> tf.Tensor:
    """Return one TD target for each step. Use TensorFlow's functions, such as `tf.reduce_max`.

    `rewards` and `discounts` have the shape [step], and the discounts come from `end_episodes`.
    `next_q_target` has the shape [step, action].
    """
    raise NotImplementedError
