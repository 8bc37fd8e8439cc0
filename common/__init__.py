"""Tools that the games share. They know no game.

To learn from:   dqn.py, ppo.py, replay.py
To run:          plot.py, compare.py, sweep.py
The other files are helpers, which a reader of the agents may skip.
"""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


class UserError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""
