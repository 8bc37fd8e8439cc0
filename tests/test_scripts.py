"""What the scripts of all three games have in common."""

import importlib
import json
import platform
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageSequence

from common import modelfile
from tests.scripts import ROOT, evaluate, start, succeed

GAMES = {"tetris": {"lines"}, "snake": {"won"}, "flappy": {"look"}}


@pytest.mark.parametrize("game", GAMES)
def test_help_works_from_the_games_own_folder_without_tensorflow(game):
    for script in ("main", "demo", "evaluate", "runinteractive"):
        command = [sys.executable, "-X", "importtime", f"{script}.py", "--help"]
        done = subprocess.run(command, cwd=ROOT / game, capture_output=True, encoding="utf-8")
        assert done.returncode == 0 and "--seed" in done.stdout
        assert "tensorflow" not in done.stderr


@pytest.mark.parametrize("game", GAMES)
def test_json_is_one_object_and_nothing_else(game):
    process = start(f"{game}/evaluate.py --json --episodes 5 --max-steps 30")
    result = json.loads(process.communicate()[0])
    assert set(result) == set(
        ["agent", "model", "settings", "seed", "max_steps", "seconds", "summary", "episodes"]
    )
    assert set(result["summary"]) == {"mean", "ci95", "median", "min", "max", "capped", "endings"}
    assert [set(episode) for episode in result["episodes"]] == [
        {"score", "steps", "capped", "ending"} | GAMES[game]
    ] * 5
    assert result["summary"]["capped"] == 5
    assert {episode["steps"] for episode in result["episodes"]} == {30}


@pytest.mark.parametrize(
    "game, flags",
    [("tetris", "--height 6"), ("snake", "--board 6x6"), ("tetris", "--agent random")],
)
def test_a_game_depends_only_on_the_seed_and_its_number(game, flags):
    few, many, other = (
        evaluate(game, f"{flags} --episodes {count} --seed {seed}")["episodes"]
        for count, seed in [(3, 1), (600, 1), (3, 2)]
    )
    assert few == many[:3] != other
    assert not any(episode["capped"] for episode in many)


@pytest.mark.parametrize("game", GAMES)
def test_the_gif_moves_and_stops_by_itself(game):
    succeed(f"{game}/demo.py --gif a.gif --gif-seconds 1 --values")
    with Image.open("a.gif") as gif:
        frames = [np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(gif)]
    assert len(frames) == 30 and len({frame.tobytes() for frame in frames}) > 10


@pytest.mark.parametrize(
    "game, unit", [("tetris", "points"), ("snake", "foods"), ("flappy", "pipes")]
)
def test_the_ansi_demo_plays_the_evaluators_games(game, unit):
    flags = "--episodes 2 --max-steps 150 --seed 4"
    output = succeed(f"{game}/demo.py --ansi {flags}")
    scores = [
        int(line.split()[-1].replace(",", "")) for line in output.splitlines() if f"{unit}:" in line
    ]
    assert scores == [episode["score"] for episode in evaluate(game, flags)["episodes"]]
    assert "\x1b[38;5;" in output and "8;2;" not in output  # 256 colours, which every terminal has


@pytest.mark.parametrize("game", GAMES)
def test_the_rules_stand_alone(game):
    code = f"import sys, {game}.env; assert not {{'tensorflow', 'common'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="oneDNN is for x86")
def test_onednn_is_on_for_any_processor():
    from common.backend import tf

    tf.constant(0)  # it is imported by now
    assert importlib.import_module("tensorflow.python.framework.test_util").IsMklEnabled()


@pytest.mark.parametrize("game", GAMES)
def test_a_training_loads_few_modules_and_each_agents_file_has_the_four_names(game):
    code = f"import sys, {game}.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert sum(name.partition(".")[0] in ("common", *GAMES) for name in loaded) <= 45
    for file in importlib.import_module(f"{game}.agents").FILES.values():
        names = "observe", "reward", "build_network", "train"
        assert "baselines" in file.__name__ or all(hasattr(file, name) for name in names)


def test_shipped_models_are_small():
    sizes = [path.stat().st_size for path in modelfile.PRETRAINED.glob("*.h5")]
    assert max(sizes) < 5e6 and sum(sizes) < 25e6
