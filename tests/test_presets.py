"""The classic presets are their sources' recipes, and the docs' example is a working agent."""

import dataclasses
import importlib
import shutil

import pytest

from tests.scripts import DATA, QUICK, ROOT, finish, start

SNAKE = (
    "board=32x24 history=1 units=64 scale_inputs=False games=1 memory=2000 batch_size=32 "
    "update_every=1 updates=1 discount=0.95 learning_rate=0.001 anneal=False tau=1 double=False "
    "first_epsilon=1 epsilon_decay=0.995 final_epsilon=0.01 food_reward=10 death_reward=-10 "
    "step_reward=0 max_steps=500"
)
RECIPES = {
    "tetris dqn-classic": (
        "height=20 randomizer=bag top_out=blocked hidden=64,64 scale_inputs=False value_unit=1 "
        "add_points=False greedy_targets=False learning_rate=0.005 anneal=False discount=0.98 "
        "memory=20000 warm_up=2000 batch_size=512 games=1 updates=1 update_each_step=False tau=1 "
        "episodes=2000 first_epsilon=1 final_epsilon=0 exploration=0.75 games_per_row=50"
    ),
    "tetris ddqn-classic": (
        "height=20 randomizer=bag planes=True filters=64,128,128 hidden=128,128 double=True "
        "tau=0.005 update_every=2 updates=1 discount=0.99 discount_by_piece=False memory=100000 "
        "batch_size=256 learning_rate=0.002 anneal=False first_epsilon=1 epsilon_decay=0.9999 "
        "final_epsilon=0.05 games=8 max_steps=10000 line_reward=1 square_lines=False "
        "piece_reward=0.05 step_reward=0.05 death_reward=-1 shaping=0"
    ),
    "snake lstm-classic": SNAKE,
    "snake rnn-classic": SNAKE,
    "snake rescnn-classic": SNAKE,
    "flappy qtable-classic": (
        "gap=100 grid=4 switch_on_score=True point_reward=1 death_reward=-10 last_flap_reward=-15 "
        "learning_rate=0.7 discount=0.9 epsilon=0.001 epsilon_decay=0.8 epsilon_games=500 "
        "sitting=5000 search_after=0 final_learning_rate=None far_discount=None"
    ),
    "flappy pg-classic": (
        "gap=150 scenery=False random_colours=False hidden=300,300,300 point_reward=1 "
        "death_reward=-1 discount=0.99 games=25 learning_rate=0.0001 episodes=7500"
    ),
}


def as_text(value):
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    return f"{value:g}" if isinstance(value, float) else str(value)


@pytest.mark.parametrize("name", RECIPES)
def test_a_classic_preset_is_its_sources_recipe(name):
    game, agent = name.split()
    preset = dataclasses.asdict(importlib.import_module(f"{game}.agents").PRESETS[agent])
    recipe = dict(pair.split("=") for pair in RECIPES[name].split())
    assert {setting: as_text(preset[setting]) for setting in recipe} == recipe


@pytest.mark.parametrize("path", [ROOT / "docs/examples/cem.py", DATA / "cem-v2.py.txt"])
def test_the_docs_example_trains_in_a_second_copy_of_the_project(path, tmp_path):
    """By the docs' steps, under a name of the user's own. The copy is not the one installed."""
    for folder in ("common", "tetris"):
        shutil.copytree(ROOT / folder, folder)
    example = path.read_text().replace('"cem"', '"my_cem"')
    (tmp_path / "tetris/agents/cem.py").write_text(example)
    index = tmp_path / "tetris/agents/__init__.py"
    edited = index.read_text().replace("import baselines,", "import baselines, cem,")
    index.write_text(edited.replace("survival, baselines", "survival, cem, baselines"))

    def run(script, flags):
        return finish(start("", tmp_path / "tetris" / script, *flags.split()))

    output = run("main.py", f"--agent my_cem {QUICK} --steps 5e4 --eval-steps 200")
    assert float(output.split("Best score: ")[1].split(", ")[0].replace(",", "")) > 200
    (folder,) = tmp_path.glob("models/tetris/my_cem-*")
    assert "Finished" in run("main.py", f"--resume {folder} --steps 2e5")
