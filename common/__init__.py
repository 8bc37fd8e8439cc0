"""What the games share: plain functions and small classes that know no game."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # it would land in front of --json
