"""A model plays as Keras would compute it, or is refused by the true cause."""

import json
import os
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import gymnasium
import h5py
import numpy as np
import pytest

from common import UserError, modelfile
from common.backend import keras
from common.modelfile import read_name
from flappy.agents import load as load_flappy
from snake.agents import load as load_snake
from tests.scripts import DATA, call, refusal
from tetris import agents
from tetris.agents import dqn, load
from tetris.evaluate import evaluate
from tetris.game import outcomes

SHIPPED = modelfile.PRETRAINED / "tetris-dqn.h5"
FEW = {"episodes": 3, "max_steps": 100}


def edited(change, source=SHIPPED):
    """Write bad.h5, in which `change` has edited the model's config."""
    shutil.copy(source, "bad.h5")
    with h5py.File("bad.h5", "r+") as file:
        config = json.loads(file.attrs["model_config"])
        change(config)
        file.attrs["model_config"] = json.dumps(config)


def renamed(name):
    edited(lambda config: config["config"].update(name=name))


def with_layer(class_name, **more):
    layer = {"class_name": class_name, "config": {"name": "extra"}, **more}
    edited(lambda config: config["config"]["layers"].append(layer))


def network(*layers, inputs=4, outputs=1):
    keras.utils.set_random_seed(0)
    return keras.Sequential([keras.Input((inputs,)), *layers, keras.layers.Dense(outputs)])


def nested_lambda(path):
    inner = keras.Sequential([keras.layers.Lambda(lambda x: x, output_shape=(4,))])
    network(inner).save(path)
    os.replace(path, "bad.h5")


def with_activation(activation):
    edited(lambda config: config["config"]["layers"][-1]["config"].update(activation=activation))


def weights_only():
    network().save_weights("a.weights.h5")
    os.replace("a.weights.h5", "bad.h5")


BAD_MODELS = [
    ("no file", lambda: None),
    ("is a folder", lambda: os.mkdir("bad.h5")),
    ("it is empty", lambda: Path("bad.h5").touch()),
    ("truncated", lambda: Path("bad.h5").write_bytes(SHIPPED.read_bytes()[:9000])),
    ("not an .h5 model", lambda: Path("bad.h5").write_text("hello")),
    ("not an .h5 model", lambda: Path("bad.h5").write_text(network().to_json())),
    ("holds no network", weights_only),
    ("is a snake model", lambda: renamed("snake.ppo.v1")),
    ("newer version", lambda: renamed("tetris.dqn.v99")),
    ("no such agent", lambda: renamed("tetris.theirs.v2")),
    ("bad setting", lambda: renamed("tetris.dqn.v1.height-900")),
    ("it has 4 inputs, and the agent needs", lambda: renamed("tetris.survival.v1")),
    ("it has 5 inputs, and the agent needs 4", lambda: network(inputs=5).save("bad.h5")),
    ("it has 3 outputs, and the agent needs 1", lambda: network(outputs=3).save("bad.h5")),
    ("Lambda layer", lambda: nested_lambda("a.h5")),
    ("Lambda layer", lambda: nested_lambda("a.keras")),
    ("TFSMLayer layer", lambda: with_layer("TFSMLayer")),
    ("not a stock part", lambda: with_layer("Dense", module="elsewhere")),
    ("not a stock part", lambda: with_activation({"class_name": "function", "config": "print"})),
    (
        "larger than its weights",
        lambda: edited(lambda c: c["config"]["layers"][-1]["config"].update(units=10**9)),
    ),
]


@pytest.mark.parametrize("cause, make", BAD_MODELS, ids=[cause for cause, _ in BAD_MODELS])
def test_a_bad_model_is_refused_by_name(cause, make):
    make()
    for script in ("evaluate.py", "demo.py --ansi"):
        assert cause in refusal(f"tetris/{script} --model bad.h5")


def external_link(file, name):
    file[name] = h5py.ExternalLink("other.h5", "q")


def external_storage(file, name):
    file.create_dataset(name, (4,), "f4", external=[("other.h5", 0, 16)])


def virtual(file, name):
    layout = h5py.VirtualLayout((4,), "f4")
    layout[:] = h5py.VirtualSource("other.h5", "q", (4,))
    file.create_virtual_dataset(name, layout)


def huge(file, name):
    file.create_dataset(name, (10**6, 10**6), "f4", chunks=(10, 10))


@pytest.mark.parametrize("add", [external_link, external_storage, virtual, huge])
def test_no_model_reaches_outside_its_file_or_fills_the_memory(add):
    with h5py.File("other.h5", "w") as file:
        file["q"] = np.zeros(4, "f4")
    with h5py.File("table.h5", "w") as file:
        file.attrs["name"] = "flappy.qtable.v1"
        add(file, "q")
    with h5py.File(shutil.copy(SHIPPED, "network.h5"), "r+") as file:
        add(file, "model_weights/extra")
    with zipfile.ZipFile("archive.keras", "w") as archive:
        archive.writestr("config.json", network().to_json())
        archive.write("network.h5", "model.weights.h5")
    for loader, path in [(load_flappy, "table.h5"), (load, "network.h5"), (load, "archive.keras")]:
        with pytest.raises(UserError, match="too large" if add is huge else "another file"):
            loader(path)


@pytest.mark.parametrize(
    "saved_as, name",
    [
        ("a.h5", "a.H5"),
        ("a.h5", "a.bak"),
        ("a.h5", "à b.keras"),
        ("a.keras",) * 2,
        ("a.keras", "b"),
    ],
)
def test_a_whole_model_plays_whatever_its_file_is_called(saved_as, name):
    keras.saving.load_model(SHIPPED, compile=False).save(saved_as)
    os.replace(saved_as, name)
    assert evaluate(name, **FEW).episodes == evaluate("dqn", **FEW).episodes


def quantized():
    model = network(keras.layers.Dense(16, "relu"))
    model.quantize("int8")
    return model


def residual():
    inputs = keras.Input((4,))
    return keras.Model(inputs, keras.layers.Dense(1)(inputs + keras.layers.Dense(4)(inputs)))


FOREIGN = {
    "scaled.h5": lambda: network(keras.layers.Rescaling(0.1, 2), keras.layers.Dense(8, "relu")),
    "tanh.h5": lambda: network(keras.layers.Dense(8, "tanh"), keras.layers.LeakyReLU()),
    "half.h5": lambda: network(keras.layers.Dense(8, "relu", dtype="mixed_bfloat16")),
    "int8.h5": quantized,
    "int8.keras": quantized,
    "residual.keras": residual,
}


@pytest.mark.parametrize("name", FOREIGN)
def test_another_projects_network_plays_as_keras_computes_it(name):
    model = FOREIGN[name]()
    model.save(name)
    agent = load(name)
    env = gymnasium.make("tetris.env:TetrisPlacement-v0")
    env.reset(seed=0)
    env.step(0)
    results = outcomes(env.unwrapped.games)
    expected = model(dqn.observe(results)).numpy()[:, 0]
    assert agent.values(env)[results["placement"]] == pytest.approx(expected, abs=1e-4)
    assert (agent.config.agent, agent.config.top_out) == ("dqn-classic", "overflow")


@pytest.mark.parametrize("as_list", [False, True])
def test_a_keras_2_2_file_keeps_its_activations(as_list):
    def age(config):
        layers = config["config"]["layers"][1:]
        for layer in layers:
            initializer = {"scale": 1.0, "mode": "fan_avg", "seed": None, "dtype": "float32"}
            layer["config"]["kernel_initializer"] = {
                "class_name": "VarianceScaling",
                "config": initializer,
            }
        layers[-1]["config"]["activation"] = "tanh"
        config["config"] = layers if as_list else {"name": "sequential_1", "layers": layers}

    edited(age, DATA / "keras2.h5")
    output = load("bad.h5").model(np.array([[0.01, 0.02, 0.03, 0.04]]))
    assert output.numpy().item() == pytest.approx(np.tanh(-0.15))


def test_only_tetris_plays_a_source_projects_best_model(capsys):
    shutil.copy(DATA / "keras2.h5", "best_model.h5")
    assert load().config.agent == "dqn-classic"
    assert load_snake().path == modelfile.PRETRAINED / "snake-ppo.h5"
    assert "Passing over" in capsys.readouterr().err
    assert "--agent" in refusal("snake/evaluate.py --model best_model.h5")


def test_best_model_is_looked_for_in_order(monkeypatch, tmp_path):
    def source():
        status, _, err = call("tetris/evaluate.py --episodes 1 --max-steps 1")
        return status, err

    monkeypatch.setattr("common.agents.ROOT", root := tmp_path / "checkout")
    assert str(SHIPPED) in source()[1]
    (root / "tetris").mkdir(parents=True)
    shutil.copy(SHIPPED, root / "tetris" / "best_model.h5")
    renamed("snake.ppo.v1")
    os.rename("bad.h5", "best_model.h5")
    assert "Passing over" in source()[1] and "checkout" in source()[1]
    shutil.copy(SHIPPED, "best_model.h5")
    assert "from best_model.h5" in source()[1]
    os.truncate("best_model.h5", 5000)
    assert source()[0] and "damaged" in source()[1]


@pytest.mark.parametrize("name", ["my_dqn", "MyDQN", "dqn-0.5"])
def test_a_preset_may_have_any_name(name, monkeypatch):
    config = replace(dqn.PRESETS["dqn"], agent=name, height=6)
    monkeypatch.setitem(dqn.PRESETS, name, config)
    monkeypatch.setitem(agents.FILES, name, dqn)
    modelfile.save(dqn.build_network(config), Path("mine.h5"))
    assert load("mine.h5").config == load(name.upper(), model="mine.h5").config == config
    assert keras.saving.load_model("mine.h5").name.startswith(f"tetris.{name}.v3.")


@pytest.mark.parametrize("game", ["game2048", "my_pong"])
def test_a_game_may_have_any_name_that_a_package_may(game):
    assert read_name(modelfile.model_name(game, dqn.TUNED)).game == game


def test_a_setting_in_a_name_may_be_any_number():
    settings = read_name("snake.a.v2.scale-0.5.shift--1e-05.board-8x8").settings
    assert settings == {"scale": "0.5", "shift": "-1e-05", "board": "8x8"}
