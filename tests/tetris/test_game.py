import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.scripts import evaluate
from tetris import game as rules
from tetris import render
from tetris.agents import baselines, dqn, features

I, O, T, S, Z, J, L = range(7)  # noqa: E741
seeds = st.integers(0, 2**32)


def game_with(drawing, piece, height=20, levels=False):
    """A batch of one game, from the rows of a board, top first, and its falling piece."""
    games = rules.new_games(1, 0, height=height, levels=levels)
    for y, row in enumerate(reversed(drawing.split())):
        games["columns"][0] |= [(cell == "#") << y for cell in row]
    rules._spawn(games[0], piece)
    return games


def drawing_of(games, layer=0):
    rows = ["".join(".#"[cell] for cell in row) for row in rules.screen(games)[layer][0]]
    return " ".join(row for row in rows if "#" in row)


def place(games, rotation, column):
    rules.place(games, np.array([rotation * 10 + column]))


def press(games, *keys):
    for key in keys:
        rules.step_keys(games, np.array([key]))


def test_each_piece_has_its_known_number_of_placements():
    assert rules.LEGAL.sum(1).tolist() == [17, 9, 34, 17, 17, 34, 34]


def test_rotation_is_clockwise_and_a_piece_rests_on_the_stack():
    games = game_with(".#........", T)
    place(games, 1, 0)
    assert drawing_of(games) == "#......... ##........ ##........"
    assert (games["score"], games["steps"]) == (1, 1)


def test_a_column_past_the_wall_is_pushed_inside():
    games = game_with("", I)
    place(games, 0, 9)
    assert drawing_of(games) == "......####"


@pytest.mark.parametrize("lines, points", [(1, 11), (2, 41), (3, 91), (4, 161)])
def test_points(lines, points):
    games = game_with("#########. " * lines, I)
    place(games, 1, 9)
    assert (games["lines"], games["score"]) == (lines, points)


def test_rows_between_cleared_rows_fall_with_their_colours():
    games = game_with("#########. ##.######. #########.", I)
    place(games, 1, 9)
    assert drawing_of(games) == ".........# ##.#######"
    rules._spawn(games[0], L)
    place(games, 0, 0)
    assert render.stack(games[0])[2, 2] == L


def test_sticking_out_ends_the_game_before_lines_clear():
    games = game_with("#########. #########. #########. ########.#", I, height=4)
    assert len(rules.outcomes(games)) == 0
    place(games, 1, 9)
    assert (games["over"], games["lines"], games["score"]) == (True, 0, 0)


def deal(count, randomizer):
    game = rules.new_games(1, 3, randomizer=randomizer)[0]
    return np.array([game["piece"], *(rules._next_piece(game) for _ in range(count - 1))])


def test_a_bag_deals_all_seven_in_changing_orders():
    bags = deal(700, "bag").reshape(-1, 7)
    assert (np.sort(bags) == np.arange(7)).all()
    assert len(np.unique(bags, axis=0)) > 90


def test_uniform_pieces_are_independent():
    pieces = deal(20_001, "uniform")
    pairs = np.bincount(pieces[:-1] * 7 + pieces[1:])
    assert np.abs(pairs / (20_000 / 49) - 1).max() < 0.2


def test_gravity_follows_every_key_but_the_hard_drop():
    games = game_with("", O)
    press(games, rules.LEFT)
    assert (games["x"], games["y"]) == (3, 17)
    press(games, rules.DOWN)
    assert games["y"] == 15
    press(games, rules.HARD_DROP)
    assert drawing_of(games) == "...##..... ...##....."
    assert games["y"] + rules.SHAPES[games["piece"], 0]["height"] in (19, 20)


def test_a_piece_that_cannot_fall_locks_at_once():
    games = game_with("", O)
    press(games, *[rules.NOTHING] * 18)
    assert games["pieces"] == 0
    press(games, rules.NOTHING)
    assert games["pieces"] == 1


def test_turns_stay_in_the_square_and_have_no_wall_kicks():
    games = game_with("", I)
    press(games, rules.CLOCKWISE)
    assert drawing_of(games, layer=1) == ".....#.... " * 3 + ".....#...."
    press(games, *[rules.LEFT] * 6, rules.COUNTERCLOCKWISE)
    assert (games["x"], games["rotation"]) == (0, 1)


def test_hold_works_once_a_piece():
    games = game_with("", T)
    waiting = games["queue"][0, 0]
    press(games, rules.HOLD, rules.HOLD)
    assert (games["held"], games["piece"]) == (T, waiting)
    press(games, rules.HARD_DROP, rules.HOLD)
    assert games["piece"] == T


def test_the_key_game_ends_when_a_new_piece_collides():
    games = game_with("...####... " * 3, I, height=6)
    press(games, *[rules.HARD_DROP] * 3)
    assert games["over"]


@pytest.mark.parametrize(
    "lines, level, points", [(11, 0, 11), (12, 1, 11), (24, 2, 22), (50, 4, 33)]
)
def test_levels_multiply_the_score_by_hand(lines, level, points):
    games = game_with("###....###", I, levels=True)
    games["lines"] = lines
    assert rules.level(games[0]) == level
    press(games, rules.HARD_DROP)
    assert games["score"] == points


@given(seeds, st.integers(4, 40), st.booleans())
def test_cells_are_conserved(seed, height, by_keys):
    games = rules.new_games(8, seed, height=height, randomizer="uniform")
    rng = np.random.default_rng(seed)
    player = baselines.make_player(baselines.PRESETS["bcts"], None)
    for _ in range(150):
        if by_keys:
            rules.step_keys(games, rng.integers(8, size=8))
        else:
            rules.place(games, player.values(games).argmax(1))
    cells = np.bitwise_count(games["columns"]).sum(1)
    assert (cells == 4 * games["pieces"] - 10 * games["lines"]).all()
    assert not (games["columns"] >> height).any()
    assert not (games["paint"] & ~games["columns"][:, None]).any()


@given(seeds, st.sampled_from([(rules.place, 40), (rules.step_keys, 8)]))
def test_a_batch_equals_its_games_played_singly(seed, kind):
    step, choices = kind
    actions = np.random.default_rng(seed).integers(choices, size=(40, 4))
    batch = rules.new_games(4, seed)
    singles = [rules.new_games(1, seed, first) for first in range(4)]
    for row in actions:
        step(batch, row)
        for i, single in enumerate(singles):
            step(single, row[i : i + 1])
    assert all(single[0] == game for single, game in zip(singles, batch, strict=True))


@given(seeds)
def test_outcomes_are_what_placing_does(seed):
    games = rules.new_games(1, seed, height=10)
    for placement in np.random.default_rng(seed).integers(40, size=5):
        rules.place(games, np.array([placement]))
    games["over"] = False
    for outcome in rules.outcomes(games):
        played = games.copy()
        rules.place(played, np.array([outcome["placement"]], np.int64))
        assert not played["over"] and (played["columns"] == outcome["columns"]).all()


def test_features_of_a_worked_board():
    board = game_with(".#........ .#.#...... ...#....## .###.##.#.", I)["columns"][0]
    assert features.holes(board) == 2
    assert features.total_height(board) == 0 + 4 + 1 + 3 + 0 + 1 + 1 + 0 + 2 + 2
    assert features.bumpiness(board) == 4 + 3 + 2 + 3 + 1 + 0 + 1 + 2 + 0
    assert features.row_transitions(board, 5) == 2 + 4 + 6 + 4 + 8
    assert features.column_transitions(board) == 10 + 2 * 2
    assert features.hole_depth(board) == 3
    assert features.rows_with_holes(board) == 2
    assert features.diversity(board) == 4
    # Column 0 has well cells 4, 3 and 1 deep, and column 2 has one 2 deep. Three more are 1 deep.
    assert features.wells(board, 5, False) == (4 + 3 + 1) + 2 + 3
    assert features.wells(board, 5, True) == 10 + 3 + 3


def test_dqn_sees_lines_holes_bumpiness_and_height():
    results = rules.outcomes(game_with("#......... ########..", O))
    seen = dict(zip(results["placement"], dqn.observe(results).tolist(), strict=True))
    assert seen[8] == [1, 0, 2, 3]
    assert seen[0] == [0, 1, 4, 14]


@pytest.mark.parametrize(
    "agent, published", [("dellacherie", 2445), ("bcts", 3800), ("dt10", 5000), ("dt20", 4300)]
)
def test_controllers_clear_about_their_published_lines(agent, published):
    flags = f"--agent {agent} --height 10 --randomizer uniform --episodes 250 --max-steps 0"
    lines = [game["lines"] for game in evaluate("tetris", flags)["episodes"]]
    assert np.mean(lines) == pytest.approx(published, rel=0.2)  # three standard errors
