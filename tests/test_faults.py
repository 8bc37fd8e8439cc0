"""Damaged files and bad input."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest

from common import checkpoint, modelfile
from common.best import BestModel
from tests.scripts import (
    QUICK,
    TINY_DQN,
    evaluate,
    finish,
    log_of,
    newest_run,
    refusal,
    start,
    succeed,
    train,
    weights,
)

SHIPPED = modelfile.PRETRAINED / "tetris-dqn.h5"


def test_a_nan_loss_stops_the_run_and_leaves_the_best_model_whole(monkeypatch):
    consider = BestModel.consider

    def then_poison(best, model, *arguments):
        consider(best, model, *arguments)
        model.weights[-1].assign([np.nan])

    monkeypatch.setattr(BestModel, "consider", then_poison)
    assert "NaN" in refusal(f"tetris/main.py {QUICK} {TINY_DQN}")
    assert np.isfinite(weights(newest_run("tetris") / "best_model.h5")).all()


def test_seeds_differ_and_runs_never_share_a_folder(monkeypatch):
    monkeypatch.setattr("time.strftime", lambda *_: "same-second")
    one, other = (train("tetris", f"--steps 100 --seed {seed}") for seed in range(2))
    assert one != other
    assert not np.array_equal(weights(one / "best_model.h5"), weights(other / "best_model.h5"))


def test_resume_can_lengthen_a_run_and_change_nothing_else():
    run = train("tetris", TINY_DQN)
    assert "--discount" in refusal("tetris/main.py --discount 0.5 --resume", run)
    assert "tetris run" in refusal("snake/main.py --resume", run)
    assert "run's folder" in refusal("tetris/main.py --resume", log_of(run))
    assert "after 800 steps" in succeed("tetris/main.py --steps 800 --resume", run)
    os.truncate(run / checkpoint.FILE, 2000)
    assert "damaged" in refusal("tetris/main.py --resume", run)


@pytest.mark.parametrize(
    "line, cause",
    [
        ("tetris/main.py --agent dqm", "dqn-classic"),
        ("tetris/main.py --agent dt10", "not one of"),
        ("tetris/main.py --steps 0", "from 1 to"),
        ("tetris/main.py --steps 1.5", "whole number"),
        ("tetris/main.py --steps 1.000", "decimal or thousands"),
        ("tetris/main.py --discount 0,9", "point for decimals"),
        ("tetris/main.py --learning-rate nan", "nan"),
        ("tetris/main.py --height 41", "from 4 to 40"),
        ("tetris/main.py --games 1e9", "4,096"),
        ("tetris/main.py --memory 1e12", "2,000,000"),
        ("tetris/main.py --memory 100", "--warm-up"),
        ("tetris/main.py --hidden 64 0", "from 1 to"),
        ("tetris/main.py --seed -1", "from 0 to"),
        ("tetris/demo.py --gif a.gif --gif-seconds 1e6", "600"),
        ("tetris/demo.py --gif a.gif --ansi", "Choose one"),
        ("tetris/demo.py --agent dt10 --gif no/such/a.gif", "cannot write"),
        ("tetris/demo.py --agent ddqn-classic", "--model"),
        ("tetris/evaluate.py --agent dt10 --model a.h5", "baseline"),
        ("tetris/evaluate.py --episodes 0", "from 1 to"),
        ("tetris/main.py --gpu", "GPU"),
        ("tetris/main.py --init dt10", "no weights"),
        ("tetris/main.py --init dqn --hidden 8", "do not fit"),
        ("tetris/main.py --init dqn --agent dqn-classic", "do not fit"),
        ("tetris/main.py --init dqn --value-unit 1", "do not fit --value-unit"),
        ("tetris/main.py --init ppo --agent ppo-plain", "do not fit ppo-plain"),
        ("snake/main.py --init ppo --agent ppo-plain", "do not fit ppo-plain"),
        ("snake/main.py --agent ppo-raw --board 21x8", "cannot hold"),
        ("tetris/main.py --stepz 1", "Did you mean --steps"),
        ("tetris/main.py --discount -1e-3", "from 0 to 1"),
        ("tetris/main.py dqn", "belongs to no flag"),
        ("flappy/main.py --init qtable --grid 4", "do not fit"),
        ("snake/main.py --init grid --board 8x8", "do not fit"),
        ("snake/main.py --agent grid --board 64x64", "--memory of at most"),
        ("snake/main.py --agent grid --board 64x64 --filters 2048 --hidden 2048", "the network"),
        (
            "snake/main.py --agent grid --board 64x64 --memory 2000 --warm-up 64 "
            "--batch-size 16384 --blocks 8",
            "--batch-size",
        ),
        ("snake/main.py --board 3x12", "from 4 to 64"),
        ("snake/main.py --games 4096 --rollout 4096", "at most"),
        ("snake/evaluate.py --agent cycle --board 5x7", "both sides are odd"),
        ("flappy/main.py --gap 10", "from 50 to 240"),
        ("flappy/evaluate.py --agent random --verify", "needs a Q-table"),
    ],
)
def test_bad_flags_are_refused_before_anything_is_written(line, cause):
    assert cause in refusal(line)
    assert not os.listdir()


def test_an_unwritable_folder_is_refused():
    Path("file").touch()  # nobody, not even root, can make a folder inside a file
    assert "cannot write" in finish(start("tetris/main.py --out file/runs"), status=1)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can be without a display")
@pytest.mark.parametrize(
    "script", ["runinteractive.py", "demo.py --agent random", "main.py --render"]
)
def test_a_missing_display_is_named(script):
    assert "no display" in finish(start(f"tetris/{script}"), status=1)
    assert not os.listdir()


def test_values_work_as_people_type_them():
    run = train("snake", "--agent LSTM_Classic --steps 1e1 --board 12X8 --memory 1,000", out="à b")
    config = json.loads((log_of(run) / "config.json").read_text())
    assert (
        config | {"agent": "lstm-classic", "steps": 10, "board": "12x8", "memory": 1000} == config
    )
    assert (
        evaluate("snake", "--max-steps 5 --model", run / "best_model.h5")["agent"] == "lstm-classic"
    )


def test_a_nan_weight_behind_a_finite_loss_stops_the_run_and_spoils_no_model(monkeypatch):
    from common import UserError, modelfile
    from tetris.agents import dqn
    from tetris.main import train

    def spoiled(config, run, real=dqn.train):
        for model in real(config, run):
            if run.steps:
                model.weights[0].assign(model.weights[0] * float("nan"))
            yield model

    monkeypatch.setattr(dqn, "train", spoiled)
    with pytest.raises(UserError, match="diverged .* a weight is NaN"):
        train(steps=2048, height=6, gifs=0)
    saved = list(Path("models").rglob("*.h5"))
    assert saved and all(modelfile.load(path) for path in saved)
