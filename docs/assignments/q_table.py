"""Assignment 1: the Q-table's update.

    python docs/assignments/check.py q_table            # check it
    python docs/assignments/check.py q_table --train    # let it teach Flappy Bird

`q[state, action]` estimates the discounted reward to come after that action in that state. After
each move, Q-learning moves that one number a part of the way towards its TD target:

    TD target = reward + discount * (the highest value in the next state)

The part is the learning rate. After a death, no more reward can come.
"""

import numpy as np


def update(
    q: np.ndarray,
    state: int,
    action: int,
    reward: float,
    next_state: int,
    died: bool,
    learning_rate: float,
    discount: float,
) -> None:
    """Change `q[state, action]`, and nothing else."""
    raise NotImplementedError
