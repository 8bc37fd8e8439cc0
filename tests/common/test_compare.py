import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from tests.scripts import DATA, call, evaluate, refusal, start, succeed


def compare(line, *more):
    return json.loads(succeed(f"common/compare.py {line} --json", *more))


def scores(result):
    return np.array([game["score"] for game in result["episodes"]])


def test_entries_are_ranked_on_the_evaluators_games_with_paired_differences():
    games = "--height 6 --episodes 12 --seed 4"
    table = compare(f"tetris random dt10 dellacherie {games}")
    assert [row["rank"] for row in table] == [1, 2, 3] and table[-1]["entry"] == "random"
    for row in table:
        assert row["episodes"] == evaluate("tetris", f"--agent {row['entry']} {games}")["episodes"]
    paired = stats.ttest_rel(scores(table[1]), scores(table[0])).confidence_interval()
    assert table[1]["difference"]["ci95"] == pytest.approx(list(paired))
    assert table[0]["difference"] == {"mean": 0, "ci95": None}


def test_models_from_different_rules_play_under_one_set():
    wide = DATA / "v1" / "flappy-qtable" / "best_model.h5"
    games = "--episodes 2 --max-steps 300"

    def gaps(more):
        return {row["settings"]["gap"] for row in compare(f"flappy {games} {more}", wide)}

    assert gaps("") == {230}
    assert gaps("qtable") == gaps("random") == {100}
    assert gaps("--gap 120 qtable") == {120}


def test_an_entry_that_cannot_play_has_no_say_in_the_rules():
    Path("late.py").write_text("def act(observation, info):\n    return 0 // (info['score'] < 3)")
    line = "tetris dqn dqn-classic --height 10 --episodes 3"
    alone, beside = compare(line), compare(f"{line} nofile.py:policy late.py:act ddqn")
    assert [row["episodes"] for row in alone] == [row["episodes"] for row in beside[:2]]
    assert alone[0]["settings"]["top_out"] == "blocked" and all("error" in r for r in beside[2:])


def test_a_function_is_shown_the_scenery_that_the_heading_names():
    Path("eye.py").write_text("def act(frame, info):\n    assert frame.min() > 0\n    return 0")
    table = succeed("common/compare.py flappy eye.py:act --pixels --scenery --episodes 1")
    assert "scenery" in table.splitlines()[0] and "failed" not in table


def test_the_two_games_of_tetris_are_not_mixed():
    table = compare("tetris ddqn random --episodes 2 --max-steps 20")
    assert table[0]["entry"] == "random" and "only with --keys" in table[1]["error"]


def test_a_broken_entry_is_a_row_that_says_why():
    policies = {
        "=chatty": "print('é'); os.write(1, b'{'); return 1",
        "crashes": "os._exit(3)",
        "exits": "sys.exit(0)",
        "wrong": "return 'left|right'",
    }
    for name, body in policies.items():
        code = f"import os, sys\ndef act(observation, info):\n    {body}\n"
        Path(f"{name}.py").write_text(code, encoding="utf-8")
    Path("text.h5").write_text("no model")
    shutil.copy(DATA / "v1" / "flappy-qtable" / "best_model.h5", "bird.h5")
    process = start("common/compare.py snake *.py:act *.h5 cycle --board 4x4 --json --out t.csv")
    out, err = process.communicate(timeout=240)
    assert process.returncode == 0 and "Warning" not in err, err
    table = json.loads(out)
    assert [row["entry"] for row in table[:2]] == ["cycle", "=chatty.py:act"]
    causes = ["status 3", "SystemExit", "returned 'left|right'", "a flappy model", "text.h5"]
    for row, cause in zip(table[2:], causes, strict=True):
        assert cause in row["error"]
    with open("t.csv") as file:
        rows = list(csv.DictReader(file))
    assert (rows[0]["mean"], rows[1]["entry"]) == ("15.0", "'=chatty.py:act")


def test_a_function_that_hangs_runs_out_of_time():
    Path("a_b.py").write_text("while True: pass")
    status, _, err = call("common/compare.py snake a_b.py:act --time-limit 1 --out t.md")
    assert status and "no entry could play" in err
    assert r"a\_b.py:act" in Path("t.md").read_text() and "in 1 s" in Path("t.md").read_text()


@pytest.mark.parametrize(
    "line, cause",
    [
        ("docs random", "no game 'docs'"),
        ("snake", "name some entries"),
        ("snake class/*.h5", "nothing matches"),
        ("snake random --out t.xlsx", ".md or .csv"),
        ("snake random --board 2x2", "from 4 to 64"),
        ("tetris ddqn --top-out blocked", "none of these"),
        ("snake random --gap 100", "--gap"),
    ],
)
def test_bad_input_is_refused(line, cause):
    assert cause in refusal(f"common/compare.py {line}")
