"""What Tetris by hand adds to the engine: gravity by the clock, wall kicks and lock delay.

The agents' games have none of these.
"""

from collections import Counter

from tetris import game as rules
from tetris.render import falling, stack

LOCK_SECONDS, MAX_RENEWALS = 0.5, 15
MAX_LEVEL = 19  # at which gravity is at its quickest

# The Super Rotation System. A clockwise turn from each rotation tries these shifts (right, up) in
# order. The turn back tries the same shifts, reversed in sign.
KICKS = (
    ((0, 0), (-1, 0), (-1, 1), (0, -2), (-1, -2)),
    ((0, 0), (1, 0), (1, -1), (0, 2), (1, 2)),
    ((0, 0), (1, 0), (1, 1), (0, -2), (1, -2)),
    ((0, 0), (-1, 0), (-1, -1), (0, 2), (-1, 2)),
)
I_KICKS = (
    ((0, 0), (-2, 0), (1, 0), (-2, -1), (1, 2)),
    ((0, 0), (-1, 0), (2, 0), (-1, 2), (2, -1)),
    ((0, 0), (2, 0), (-1, 0), (2, 1), (-1, -2)),
    ((0, 0), (1, 0), (-2, 0), (1, -2), (-2, 1)),
)
I_PIECE = list(rules.DRAWINGS).index("I")


def gravity_seconds(level: int) -> float:
    """How long a piece takes to fall one row."""
    return max(0.85**level, 0.05)


def _square_top(game: rules.Game) -> int:
    """The height of the top of the square that the piece turns in. Only a kick's shift moves it."""
    shape = rules.SHAPES[game["piece"], game["rotation"]]
    return int(game["y"] + shape["height"] + shape["top"])


def turn(game: rules.Game, turns: int) -> bool:
    """Turn the piece by 1 or -1, with the first kick that has room. None lifts it off the board."""
    table = I_KICKS if game["piece"] == I_PIECE else KICKS
    rotation = (game["rotation"] + turns) % 4
    room_above = game["height"] - _square_top(game) + rules.SHAPES[game["piece"], rotation]["top"]
    for right, up in table[game["rotation"] if turns == 1 else rotation]:
        if up * turns <= room_above and rules.move(game, right * turns, up * turns, turns):
            return True
    return False


class Controls:
    """Steers the falling piece of one game.

    A piece that has landed locks after `LOCK_SECONDS`. A shift or a turn renews that time, up to
    `MAX_RENEWALS` times, and the count starts again when the piece is lower than it has ever been.
    """

    def __init__(self, game: rules.Game, events: list[str]) -> None:
        """The name of each thing that happens is added to `events`."""
        self._game, self._events = game, events
        self.full_rows: list[int] = []  # that the last piece filled
        self.before_clearing = game.copy()
        self._new_piece()

    def press(self, key: int) -> None:
        game = self._game
        if game["over"]:
            return
        landed = self._has_landed()
        if key in (rules.LEFT, rules.RIGHT):
            if rules.move(game, 1 if key == rules.RIGHT else -1, 0, 0):
                self._moved("shift", landed)
        elif key in (rules.CLOCKWISE, rules.COUNTERCLOCKWISE):
            if turn(game, 1 if key == rules.CLOCKWISE else -1):
                self._moved("turn", landed)
        elif key == rules.DOWN and not landed:
            self._falling_for = 0.0
            self._descend()
        elif key == rules.HARD_DROP:
            self._lock()
        elif key == rules.HOLD and game["can_hold"]:
            rules.press(game, rules.HOLD)
            self._events.append("hold")
            self._new_piece()

    def advance(self, seconds: float) -> None:
        if self._game["over"]:
            return
        if self._has_landed():
            self._falling_for = 0.0
            self._resting_for += seconds
            if self._resting_for >= LOCK_SECONDS:
                self._lock()
            return
        self._falling_for += seconds
        row_seconds = gravity_seconds(rules.level(self._game))
        while self._falling_for >= row_seconds:
            self._falling_for -= row_seconds
            self._descend()

    def _has_landed(self) -> bool:
        return bool(rules.ghost_row(self._game) == self._game["y"])

    def _new_piece(self) -> None:
        self._falling_for = self._resting_for = 0.0
        self._renewals, self._lowest = 0, _square_top(self._game)
        if self._game["over"]:
            self._events.append("over")

    def _descend(self) -> None:
        rules.move(self._game, 0, -1, 0)
        self._note_depth()

    def _note_depth(self) -> None:
        if _square_top(self._game) < self._lowest:
            self._resting_for, self._renewals, self._lowest = 0.0, 0, _square_top(self._game)

    def _moved(self, event: str, landed: bool) -> None:
        self._events.append(event)
        if landed and self._renewals < MAX_RENEWALS:
            self._resting_for, self._renewals = 0.0, self._renewals + 1
        self._note_depth()

    def _lock(self) -> None:
        game, level = self._game, rules.level(self._game)
        game["y"] = rules.ghost_row(game)
        filled = Counter(y for _, y in [*stack(game), *falling(game)])
        self.full_rows = [y for y, count in filled.items() if count == rules.WIDTH]
        self.before_clearing = game.copy()
        rules.fall(game)
        self._events.append(("lock", "clear", "clear", "clear", "tetris")[len(self.full_rows)])
        if rules.level(game) > level:
            self._events.append("level")
        self._new_piece()
