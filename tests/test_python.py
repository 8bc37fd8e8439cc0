"""`load`, `evaluate` and `film`, and plain functions as players."""

import importlib
import json
import os
import random
import shlex
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from PIL import Image

from common import UserError
from common import evaluation as evaluator
from common.evaluation import interval, play
from tests import scripts
from tests.scripts import ROOT, call, succeed


def module(game, name):
    return importlib.import_module(f"{game}.{name}")


def load(game, *agent, **settings):
    return module(game, "agents").load(*agent, **settings)


def evaluate(game, *agent, **flags):
    return module(game, "evaluate").evaluate(*agent, **flags)


def film(game, /, *agent, **flags):
    return module(game, "demo").film(*agent, **flags)


def play_env(env, choose, seed, number, cap):
    """The score and the length of one of the evaluator's games, played through Gymnasium."""
    observation, info = env.reset(seed=seed, options={"game": number})
    for steps in range(1, cap + 1):  # noqa: B007
        observation, _, over, _, info = env.step(choose(observation, info))
        if over:
            break
    return info["score"], steps


SNAKE, FLAPPY = "snake.env:Snake-v0", "flappy.env:Flappy-v0"
PLACEMENTS, KEYS = "tetris.env:TetrisPlacement-v0", "tetris.env:TetrisKeys-v0"


@pytest.mark.parametrize(
    "game, name, env_id, settings",
    [
        ("tetris", "dqn", PLACEMENTS, {"height": 6, "top_out": "blocked"}),
        ("tetris", "random", PLACEMENTS, {}),
        ("snake", "cycle", SNAKE, {"board": "6x4"}),
        ("flappy", "qtable", FLAPPY, {"gap": 70}),
    ],
)
def test_an_agent_acts_in_gymnasium_as_it_does_in_the_evaluator(game, name, env_id, settings):
    agent = load(game, name)  # it takes the size of the board from the environment
    env = gymnasium.wrappers.FlattenObservation(gymnasium.make(env_id, **settings))
    episode = evaluate(game, agent, seed=3, episodes=3, max_steps=300, **settings).episodes[2]
    played = play_env(env, lambda *_: agent.act(env), 3, 2, 300)
    assert played == (episode["score"], episode["steps"])


@pytest.mark.parametrize("mode", ["sync", "vector_entry_point"])
def test_an_agent_acts_in_every_game_of_a_vector(mode):
    agent, one = load("tetris", "dt10"), gymnasium.make(PLACEMENTS)
    many = gymnasium.make_vec(PLACEMENTS, 3, mode)
    many.reset(seed=5)
    one.reset(seed=7)
    assert np.array_equal(agent.values(many)[2], agent.values(one))
    assert agent.act(many)[2] == agent.act(one)


@pytest.mark.parametrize(
    "env_id, cause", [(KEYS, "among 40 actions"), (SNAKE, "tetris.env"), ("CartPole-v1", "tetris")]
)
def test_another_games_environment_is_refused(env_id, cause):
    with pytest.raises(UserError, match=cause):
        load("tetris", "dt10").act(gymnasium.make(env_id))


@pytest.mark.parametrize(
    "game, agent, flags, cause",
    [
        ("tetris", "ppo", {"top_out": "blocked"}, "--top-out does not apply to ppo"),
        ("tetris", "dt10", {"keys": True}, "--keys does not apply"),
        ("tetris", max, {"keys": True, "top_out": "overflow"}, "--top-out does not apply"),
        ("flappy", "random", {"scenery": True}, "--scenery does not apply"),
        ("snake", "cycle", {"bord": "8x8"}, "Did you mean --board"),
        ("snake", "cylce", {}, "not one of"),
        ("snake", "mine.h5", {}, "no file mine.h5"),
        ("snake", "mine.py", {}, "FILE.py:FUNCTION"),
        ("snake", "mine.py:act", {}, "no file mine.py"),
        ("snake", "cycle", {"policy": "mine.py:act"}, "Choose one"),
        ("snake", 3, {}, "cannot play"),
        ("snake", lambda *_: 4, {}, "returned 4 at step 0.* from 0 to 3"),
        ("snake", lambda *_: None, {}, "returned None"),
        ("snake", lambda *_: 0.5, {}, "returned 0.5"),
        ("snake", lambda *_: np.zeros(4), {}, "Return one action"),
        ("snake", lambda _: 0, {}, "takes 1 positional argument"),
        ("snake", lambda *_: 1 // 0, {}, r"line \d+ of test_python.py.*ZeroDivisionError"),
        ("snake", lambda *_: exit(), {}, "SystemExit"),
    ],
)
def test_a_mistake_raises_an_error_that_names_it(game, agent, flags, cause):
    with pytest.raises(UserError, match=cause):
        evaluate(game, agent, **flags)


def from_everything(observation, info):
    """An action that depends on all that a function is given."""
    parts = [*observation.values()] if isinstance(observation, dict) else [observation]
    return int(sum(np.sum(part, dtype=float) for part in [*parts, *info.values()]) * 7) % 2


@pytest.mark.parametrize(
    "game, env_id, settings, flags",
    [
        ("tetris", PLACEMENTS, {"height": 12}, {}),
        ("tetris", KEYS, {"randomizer": "uniform"}, {"keys": True}),
        ("snake", SNAKE, {"board": "9x7"}, {}),
        ("flappy", FLAPPY, {"gap": 200}, {}),
        ("flappy", FLAPPY, {"pixels": True}, {}),
    ],
)
def test_a_function_sees_what_gymnasium_shows_one_game_after_another(game, env_id, settings, flags):
    def recording(calls):
        return lambda *seen: calls.append(seen) or from_everything(*seen)

    ours, theirs, env = [], [], gymnasium.make(env_id, **settings)
    result = evaluate(game, recording(ours), episodes=3, max_steps=60, **settings, **flags)
    played = [play_env(env, recording(theirs), 0, number, 60) for number in range(3)]
    assert played == [(episode["score"], episode["steps"]) for episode in result.episodes]
    np.testing.assert_equal(ours[-len(theirs) :], theirs)


@pytest.mark.parametrize("answer", [np.int8(1), np.array(1), [1], True, 1.0, (np.array(1), None)])
def test_an_action_may_come_as_libraries_give_it(answer):
    assert evaluate("snake", lambda *_: answer, board="8x8").episodes[0]["steps"] == 4


def test_a_random_function_repeats_and_leaves_the_generators_alone():
    def wander(*_):
        return random.choice([0, np.random.randint(4)])

    results = []
    for seed in range(2):
        np.random.seed(seed)
        results.append(evaluate("snake", wander, episodes=20).episodes)
        assert np.random.random() == np.random.RandomState(seed).random()
    assert results[0] == results[1] and len({game["steps"] for game in results[0]}) > 2


POLICY = """
import random
from beside import ACTIONS
print("chatter")
def act(observation, info):
    return random.randrange(ACTIONS)
"""


@pytest.mark.skipif(os.name == "nt", reason="it reads the command as a POSIX shell does")
@pytest.mark.parametrize(
    "game, flags",
    [
        ("tetris", ["--agent", "dt10", "--height", "6", "--top-out", "blocked"]),
        ("tetris", ["--policy", "my bots/bot.py:act", "--keys"]),
        ("snake", ["--agent", "random", "--board", "5x9"]),
        ("flappy", ["--agent", "qtable", "--gap", "80"]),
    ],
)
def test_the_printed_command_replays_the_worst_game(game, flags):
    Path("my bots").mkdir()
    Path("my bots/bot.py").write_text(POLICY)
    Path("my bots/beside.py").write_text("ACTIONS = 8")
    episodes = scripts.evaluate(game, "--seed 7", *flags)["episodes"]
    worst = min(episodes, key=lambda each: (each["capped"], each["score"], each["steps"]))
    report = succeed(f"{game}/evaluate.py --seed 7", *flags)
    assert worst["ending"] in report and "seed 7" in report
    _, _, *words = shlex.split(report.splitlines()[-1])
    shown = succeed(f"{game}/demo.py --ansi", *words).splitlines()
    assert f"game {episodes.index(worst)} " in shown[-2]
    assert shown[-1].endswith(f": {worst['score']:,}") and "CAPPED" not in shown[-1]


def test_no_replay_is_offered_of_a_game_that_would_not_repeat():
    rng = np.random.default_rng(0)
    assert "cannot be replayed" in str(evaluate("tetris", lambda *_: rng.integers(40)))


def test_what_a_policy_prints_stays_out_of_the_json():
    Path("bot.py").write_text("def act(observation, info):\n    print('hm')\n    return 0")
    _, out, err = call("snake/evaluate.py --policy bot.py:act --json --board 8x8 --episodes 4")
    result = json.loads(out)
    assert "hm" in err and result["summary"]["endings"] == {"wall": 4}
    assert (result["model"], result["settings"]) == ("bot.py:act", {"board": "8x8"})


def test_an_interval_needs_scores_that_differ():
    assert interval([1, 2, 3]) == pytest.approx((2 - 2.484138, 2 + 2.484138))
    for flags, words in [
        ({"episodes": 1}, "one game has no"),
        ({"max_steps": 5}, "measure the cap"),
    ]:
        result = evaluate("flappy", "random", **flags)
        assert result.summary["ci95"] is None and words in str(result)


def test_each_look_is_scored_apart():
    result = evaluate("flappy", "pg", scenery=True, random_colours=True, episodes=100, max_steps=1)
    camera = result.agent.config.camera(module("flappy", "render").WINDOW)
    games = result.agent.config.new_games(100, 0)
    games["pipe_x"], games["gap_top"] = 150, 100
    pictures = [frame.tobytes() for frame in camera.shoot(games)]
    looks = [episode["look"] for episode in result.episodes]
    assert (
        len(set(looks)) == len(set(pictures)) == len(set(zip(looks, pictures, strict=True))) == 12
    )


@pytest.mark.parametrize("cores", [1, 3])
def test_games_do_not_depend_on_the_cores_and_can_be_abandoned(cores, monkeypatch):
    player = load("tetris", "dt10", height=6).player
    whole, part = player.config.new_games(600, 1), player.config.new_games(500, 1, 100)
    assert play(player, whole, 100)
    monkeypatch.setattr(evaluator, "CORES", cores)
    assert play(player, part, 100) and np.array_equal(part, whole[100:])
    stop = threading.Event()
    threading.Timer(0.1, stop.set).start()
    endless = load("tetris", "dt20", height=40).player
    assert not play(endless, endless.config.new_games(100, 1), 0, stopped=stop.is_set)


def test_a_film_starts_at_a_step_and_shows_the_end(monkeypatch):
    scenes = []
    monkeypatch.setattr("common.ui.screens.Terminal.show", lambda _, more: scenes.extend(more))
    steps = evaluate("tetris", "dt10", height=6, episodes=3).episodes[2]["steps"]
    for start, first in [(-3, steps - 3), (5, 5), (-(10**9), 0), (10**5, steps)]:
        scenes.clear()
        film("tetris", "dt10", height=6, game=2, start=start, ansi=True).play()
        assert (scenes[0].moment, scenes[-1].moment) == ((2, first), (2, steps))
    with ThreadPoolExecutor() as pool:  # it needs neither a display nor the main thread
        pool.submit(lambda: film("snake", "random", start=-1).save("à b.gif")).result()
    with Image.open("à b.gif") as gif:
        assert gif.n_frames > 60


def test_all_of_it_works_twice_in_a_jupyter_kernel(monkeypatch):
    nbclient = pytest.importorskip("nbclient", exc_type=ImportError)  # Wine cannot load it
    nbformat = pytest.importorskip("nbformat")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    imports = "from snake.demo import film\nfrom snake.evaluate import evaluate"
    cells = [imports, *["evaluate('cycle', board='4x4')", "film(lambda o, i: 0, game=1)"] * 2]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    nbclient.NotebookClient(notebook).execute()
    report, movie = (cell.outputs[-1]["data"] for cell in notebook.cells[-2:])
    assert "won 100 (100.0%)" in report["text/plain"] and "image/gif" in movie["text/html"]
