"""The agents that press keys."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from PIL import Image

from common.backend import keras
from common.dqn import DQN, Task
from common.evaluation import Player
from common.ui import panel
from tests.scripts import evaluate, refusal, rows, succeed, train
from tests.tetris.test_game import I, O, T, game_with, press
from tetris import watch
from tetris.agents import ddqn, keyrewards, keyview, ppo
from tetris.game import HARD_DROP, HOLD, LEFT, NOTHING, RIGHT, step_keys


def drawn(cells):
    return ["".join(".#"[cell] for cell in row) for row in cells]


def pay(rewards, games, key):
    config = keyrewards.with_source_rewards(rewards)
    events = keyrewards.press(config, games, np.array([key]))
    return [ddqn.reward(config, events).item(), events.discounts.item()]


def test_the_view_is_centred_on_the_ghost_with_walls_and_floor():
    games = game_with("##...#.... ###.###..#", O)
    (state,) = keyview.observe(games)
    cells = state[: keyview.POSE].reshape(keyview.COLUMNS, keyview.ROWS).T[::-1]
    assert drawn(cells) == [
        *["#..........##"] * 5,
        "###...#....##",
        "####.###..###",
        *["#############"] * 3,
    ]
    assert np.flatnonzero(state[keyview.POSE : keyview.DROP]).tolist() == [
        4 * O,
        28 + O,
        35 + games["queue"][0, 0],
        49,
    ]
    assert state[keyview.DROP :].sum() == 8  # it is 16 rows above its ghost


def test_the_classic_planes_show_board_piece_hold_and_queue():
    games = game_with("#........#", I)
    games["queue"] = T, O, I, O
    press(games, HOLD)
    games["queue"][0, -1] = T
    board, piece, held, queue = ddqn.observe(ddqn.CLASSIC, games)[0].transpose(2, 0, 1)
    assert drawn(board)[18:21] == ["####..........####", "#####........#####", "#" * 18]
    assert drawn(piece)[1:3] == [".........#........", "........###......."]
    assert drawn(held)[2:4] == ["." * 18, "####" + "." * 14]
    assert drawn(queue)[2:4] == ["##......##...#....", "##..######..###..."]
    assert (board.shape, piece.sum(), held.sum(), queue.sum()) == ((24, 18), 4, 4, 16)


def test_the_sources_rewards():
    rewards = replace(ddqn.TUNED, source_rewards=True)
    games = game_with("####..#### " * 2, O)
    assert pay(rewards, games, NOTHING) == pytest.approx([0.05, 0.99])
    assert pay(rewards, games, HARD_DROP) == pytest.approx([2 + 0.05 + 0.05, 0.99])
    assert pay(rewards, game_with("#########. " * 18, O), HARD_DROP) == pytest.approx([-0.95, 0])
    squared = replace(ddqn.CLASSIC, line_reward=10, square_lines=True)
    assert pay(squared, game_with("####..#### " * 2, O), HARD_DROP)[0] == pytest.approx(40.1)
    assert "--shaping" in refusal("tetris/main.py --agent ppo --source-rewards --shaping 2")


def test_a_ghost_that_leaves_a_perfect_fit_is_charged_and_the_way_back_is_repaid():
    """One column aside, the O perches two rows higher over two new holes in two rows."""
    rewards, games = replace(ddqn.TUNED, step_reward=0), game_with("####..#### " * 2, O)
    holes = 0.05 * 2 + 0.1 * 2 + 0.006 * 2
    transitions = 0.04 * 4 + 0.08 * 2
    cost = holes + transitions + 0.04 * 2
    assert pay(rewards, games, LEFT) == pytest.approx([-cost, 1])
    assert pay(rewards, games, RIGHT) == pytest.approx([cost, 1])
    assert pay(rewards, games, HARD_DROP)[1] == rewards.discount


def test_the_classic_network_and_its_update():
    """With zero weights every state has the values in the last bias, so the sums are short."""
    model = ddqn.build_network(ddqn.CLASSIC)
    assert [weight.shape for weight in model.get_weights()[::2]] == [
        *[(3, 3, 4, 64), (3, 3, 64, 128), (3, 3, 128, 128)],
        *[(24 * 18 * 128, 128), (128, 128), (128, 8)],
    ]
    values = np.arange(8.0)
    model.set_weights([*(np.zeros_like(weight) for weight in model.get_weights()[:-1]), values])
    games = game_with("", T)
    task = Task(games, partial(ddqn.observe, ddqn.CLASSIC), None, None)
    learner = DQN(model, ddqn.CLASSIC, task)
    state, key = ddqn.observe(ddqn.CLASSIC, games), np.array([HARD_DROP])
    outcome = np.float32(pay(ddqn.CLASSIC, games, HARD_DROP))[:, None]
    assert float(learner.update(state, key, *outcome, state)) == pytest.approx(
        (0.1 + 0.99 * 7 - 5) ** 2
    )
    step = 2e-3 * (values == HARD_DROP)  # Adam's first step is the learning rate
    assert model.get_weights()[-1] == pytest.approx(values + step, abs=1e-6)
    assert learner.target.get_weights()[-1] == pytest.approx(values + 0.005 * step, abs=1e-6)


def test_ddqn_has_three_convolutions_and_three_dense_layers_beside_its_gains_and_dueling():
    model = ddqn.build_network(replace(ddqn.TUNED, gains=False, dueling=False))
    layers = [type(layer) for layer in model.layers if layer.weights]
    assert layers == [keras.layers.Conv1D] * 3 + [keras.layers.Dense] * 3


def test_a_mishap_drops_three_pieces_and_never_ends_a_game():
    config, rng = ppo.PRESETS["ppo"], np.random.default_rng(0)
    games = config.new_games(1000, 0)
    ppo.spoil(games, 0.2, rng)
    assert set(games["pieces"]) == {0, 3} and 150 < np.count_nonzero(games["pieces"]) < 250
    for _ in range(20):
        ppo.spoil(games, 1, rng)
    assert not games["over"].any() and games["pieces"].max() < 60


def test_classic_learns_to_last_longer_on_a_low_board_and_logs_each_game():
    small = "--height 5 --filters 4 4 4 --batch-size 32 --epsilon-decay 0.995 --tau 0.05"
    table = rows(train("tetris", f"--agent ddqn-classic {small} --steps 16000"))
    assert [int(row["episode"]) for row in table] == list(range(1, len(table) + 1))
    assert {"score", "lines", "epsilon", "loss"} < set(table[0])
    durations = [float(row["duration"]) for row in table]
    assert np.mean(durations[-50:]) > 1.5 * np.mean(durations[:50])


def mean_lines(*flags):
    return np.mean([game["lines"] for game in evaluate("tetris", *flags)["episodes"]])


@pytest.mark.parametrize(
    "flags",
    [
        "--agent ddqn --steps 3e5 --games 128 --updates 8 --epsilon-decay .99 --learning-rate 4e-3",
        "--agent ppo --steps 1e6",
    ],
)
def test_it_learns_to_clear_lines(flags):
    """Random keys clear none."""
    path = train("tetris", f"{flags} --evaluations 1") / "best_model.h5"
    assert mean_lines("--max-steps 2000 --model", path) > 2


@pytest.mark.parametrize("agent, lines", [("ddqn", 25), ("ppo", 100)])
def test_the_shipped_models_clear_lines(agent, lines):
    assert mean_lines(f"--agent {agent} --max-steps 3000") > lines


@pytest.mark.parametrize("agent", ["ppo", "ppo-plain"])
def test_the_shipped_ppo_models_hold_on_a_low_board(agent):
    assert mean_lines(f"--agent {agent} --height 12 --max-steps 2000") > 110


def test_the_demo_shows_each_key():
    assert "next I L Z S" in succeed("tetris/demo.py --agent ppo --ansi --max-steps 1")
    succeed("tetris/demo.py --agent ppo --gif a.gif --gif-seconds 1 --values")
    assert Image.open("a.gif").n_frames > 5
    for key, name in enumerate(watch.KEY_NAMES):
        player = Player(ddqn.TUNED, None, step_keys)
        [scene] = watch.scenes(player, 0, game_with("", T)[0], np.eye(8)[key])
        assert scene.stats["key"] == name
        surface = scene.draw(False, 1)
        width, top = surface.get_width(), surface.get_height() - watch.KEYBOARD_HEIGHT
        caps = [surface.get_at((k % 4 * width // 4 + 3, top + 20 + k // 4 * 30)) for k in range(8)]
        assert [cap == panel.ACCENT for cap in caps] == [k == key for k in range(8)]
