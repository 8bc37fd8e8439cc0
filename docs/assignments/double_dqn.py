"""Assignment 3: Double DQN's TD targets.

    python docs/assignments/check.py double_dqn            # check it
    python docs/assignments/check.py double_dqn --train    # let it teach Snake

A network's values are estimates, and the highest of several estimates is most often one that is too
high. So Double DQN splits the job in two. The model chooses the best action in the next state, and
the target network says what that action is worth:

    TD target = reward + discount * Q_target(next state, the model's best action there)
"""

import tensorflow as tf


def double_td_targets(
    rewards: tf.Tensor, discounts: tf.Tensor, next_q_target: tf.Tensor, next_q_model: tf.Tensor
) -> tf.Tensor:
    """Return one TD target for each step. Look up `tf.argmax`, and `tf.gather`'s `batch_dims`.

    `rewards` and `discounts` have the shape [step], and a discount is 0 after a death. The two
    networks' values of the next states have the shape [step, action].
    """
    raise NotImplementedError
