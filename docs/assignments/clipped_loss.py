"""Assignment 6: PPO's clipped loss.

    python docs/assignments/check.py clipped_loss            # check it
    python docs/assignments/check.py clipped_loss --train    # let it teach Snake

The ratio is an action's probability now, over its probability when it was played. PPO raises

    gain = min(ratio * advantage, clipped ratio * advantage)

where the clipped ratio is held between 1 - clip and 1 + clip. So a large change gains nothing more,
but a change for the worse still costs in full. An optimizer lowers what it is given.
"""

import tensorflow as tf


def clipped_loss(
    log_probs: tf.Tensor, old_log_probs: tf.Tensor, advantages: tf.Tensor, clip: float
) -> tf.Tensor:
    """Return the loss of each step, not their mean. Look up `tf.clip_by_value` and `tf.minimum`.

    Each tensor has the shape [step]. The first two are logarithms of probabilities.
    """
    raise NotImplementedError
