"""What the games share. It knows no game.

To learn from:   dqn.py, ppo.py, replay.py
To run:          plot.py, compare.py, sweep/
The rest is plumbing, which a reader of the agents may skip.
"""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # it would land in front of --json


class UserError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""
