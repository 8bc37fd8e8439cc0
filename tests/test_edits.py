"""A result belongs to the code and the weights that made it."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import flappy.agents
import snake.agents
import tetris.agents
from common import modelfile, sweep
from tests.scripts import (
    QUICK,
    ROOT,
    TINY_DQN,
    call,
    finish,
    log_of,
    refusal,
    start,
    succeed,
    train,
)
from tetris.agents import dqn
from tetris.evaluate import evaluate
from tetris.main import train as train_in_python

PACKAGES = {"tetris": tetris.agents, "snake": snake.agents, "flappy": flappy.agents}
FEW = "--episodes 2 --max-steps 30"


def copy_project(game):
    for folder in ("common", game, "models"):
        shutil.copytree(ROOT / folder, Path("copy", folder), ignore=shutil.ignore_patterns("*.nb?"))
    return Path("copy").resolve()


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert text.count(old) == 1
    path.write_text(text.replace(old, new), encoding="utf-8")


def python(code, folder):
    return subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True)


@pytest.mark.parametrize("path", sorted(modelfile.PRETRAINED.glob("*.h5")), ids=lambda p: p.stem)
def test_each_shipped_model_has_todays_fingerprint(path):
    assert modelfile.read_identity(path).check
    assert not PACKAGES[path.stem.partition("-")[0]].load(path).warning


def flipped(afterstates, observe=dqn.observe):
    return observe(afterstates) * np.float32([1, 1, -1, 1])


def generous(games, placements, place=dqn.place):
    place(games, placements)
    games["score"] += 1


@pytest.mark.parametrize(
    "name, edited, words",
    [
        ("observe", flipped, "what it sees has changed"),
        ("reward", lambda inputs: 100 - inputs[:, dqn.TOTAL_HEIGHT], "how it chooses has changed"),
        ("place", generous, "the game's rules have changed"),
    ],
)
def test_every_command_says_that_the_code_has_changed(name, edited, words, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(dqn, name, edited)
        run = train("tetris", TINY_DQN)
        assert "changed" not in call(f"tetris/evaluate.py {FEW} --model", run / "best_model.h5")[2]
    model = run / "best_model.h5"
    for line in ("evaluate.py --episodes 1 --model", "demo.py --ansi --max-steps 1 --model"):
        status, _, err = call(f"tetris/{line}", model)
        assert not status and words in err
    assert words in call(f"tetris/main.py {QUICK} --steps 1 --init", model)[2]
    assert (
        words in json.loads(succeed(f"tetris/evaluate.py {FEW} --json --model", model))["warning"]
    )
    table = succeed(f"common/compare.py tetris {FEW} dqn", model).splitlines()
    assert [words in line for line in table if model.name in line or " dqn " in line].count(
        True
    ) == 1
    assert words in refusal("tetris/main.py --steps 800 --resume", run)


def test_a_refactor_and_new_weights_are_no_change(monkeypatch):
    monkeypatch.setattr(dqn, "reward", lambda inputs: 1 + 10 * inputs[:, 0] ** 2)
    model = tetris.agents.load("dqn").model
    model.set_weights([2 * weights for weights in model.get_weights()])
    model.save("mine.keras")
    assert not tetris.agents.load("mine.keras").warning


def test_an_edit_after_the_import_reaches_later_processes_and_the_shipped_agents_play_on():
    copy = copy_project("flappy")
    score = (
        "from flappy.evaluate import evaluate; r = evaluate('qtable', episodes=1, max_steps=150)"
    )
    score += "; print(r.summary['max'], r.agent.warning)"
    editing = "import pathlib, flappy.game; p = pathlib.Path('flappy/game.py'); "
    editing += "p.write_text(p.read_text().replace('score += 1', 'score += 3')); "
    assert python(editing + score, copy).strip() == "2"
    assert python(score, copy).startswith("6 the game's rules have changed")


def test_an_edit_to_the_kernels_own_tools_is_seen():
    copy = copy_project("snake")
    (copy / "toy.py").write_text(
        "from common.kernels import count_bits, kernel\n@kernel\ndef f(n): return count_bits(n)"
    )
    assert python("import toy; print(toy.f(7))", copy) == "3\n"
    edit(copy / "common/kernels.py", "builder.ctpop(args[0])", "args[0]")
    assert python("import toy; print(toy.f(7))", copy) == "7\n"


def test_a_sweep_runs_again_after_an_edit(monkeypatch):
    monkeypatch.setattr(sweep, "ROOT", copy := copy_project("tetris"))
    [before], [same] = (sweep.plan("tetris", sweep.Options(seeds=1), []) for _ in range(2))
    edit(copy / "tetris/agents/dqn.py", "= features.holes(afterstate.columns)", "= 0")
    [after] = sweep.plan("tetris", sweep.Options(seeds=1), [])
    assert before.folder == same.folder != after.folder


WRAPPING = """
import numpy as np
from snake import game
from snake.agents import hints, ppo, views
games = game.new_games(1, 0, board="6x6")
games["food"] = 0
for _ in range(2):
    game.step(games, np.array([game.RIGHT]))
seen = ppo.observe(ppo.TUNED, games)[0]
print(seen[: views.WINDOW].sum(), seen[-6:].sum(), seen[views.HINTS + hints.FILLS + hints.PER_FILL])
print(seen[views.HINTS + hints.LANES + 2 * hints.PER_LANE + 2].round(2))
game.step(games, np.array([game.RIGHT]))
print(games["x"], game.endings(games))
"""


def test_the_exercises_wrap_round_walls_reach_the_endings_inputs_and_hints():
    """The head is at (5, 3) and faces the wall. Down, the lanes reach (0, 0) over two edges."""
    page = (ROOT / "docs" / "exercises.md").read_text(encoding="utf-8")
    old, new = re.search(r"-(    return x \+ dx.*)\n\+(.*)", page).groups()
    edit((copy := copy_project("snake")) / "snake/game.py", old, new)
    assert python(WRAPPING, copy).split() == ["1.0", "0.0", "1.0", "0.25", "[0]", "['cap']"]


def test_an_agent_always_plays_with_its_present_weights_and_then_names_no_file():
    agent = tetris.agents.load("dqn")
    envs = [gymnasium.make("tetris.env:TetrisPlacement-v0", height=rows) for rows in (20, 10)]
    assert all(env.reset(seed=0) and agent.values(env).max() > 100 for env in envs)
    before = evaluate(agent, episodes=1, max_steps=5)
    agent.model.set_weights([0 * weights for weights in agent.model.get_weights()])
    assert [agent.values(env).max() for env in envs] == [1, 1]

    result = evaluate(agent, episodes=2)
    assert agent.path is None and result.to_json()["model"] is None and before.to_json()["model"]
    assert ".h5" not in str(result) and "film(agent, seed=0" in str(result)
    run = train_in_python(init=agent, steps=1, eval_steps=5, gifs=0).folder
    assert ".h5" not in json.loads((log_of(run) / "config.json").read_text())["init"]


def test_a_runs_folder_plays_by_its_own_copy_of_the_agent():
    copy = copy_project("tetris")
    edit(copy / "tetris/agents/dqn.py", "values + reward(inputs) if", "-values if")
    finish(start("", copy / "tetris/main.py", *f"{QUICK} --init dqn --steps 1 --out ann".split()))
    [run] = Path("ann/models/tetris").iterdir()
    table = json.loads(
        succeed("common/compare.py tetris --json --max-steps 50", run, run / "best_model.h5")
    )
    by_our_code, by_its_own = table
    assert by_its_own["entry"] == str(run) and "warning" not in by_its_own
    assert by_its_own["summary"]["capped"] == 0 and by_our_code["summary"]["capped"] == 20
    assert "how it chooses" in by_our_code["warning"]


def test_a_flag_outside_the_training_gets_one_line_with_the_command_that_trains_there():
    def note(flags):
        return call(f"snake/evaluate.py --agent ppo-plain {FEW} {flags}")[2]

    assert not note("") and not note("--board 20x20")
    assert note("--board 9x9").count("\n") == 1
    assert "main.py --init ppo-plain --board 9x9" in note("--board 9x9")
