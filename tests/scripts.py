"""Running the scripts: in their own process, as a user does, or in this one, which is quicker."""

import contextlib
import csv
import importlib
import io
import json
import multiprocessing
import os
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import h5py
import numpy as np
from PIL import ImageGrab

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
GAMES = ["tetris", "snake", "flappy"]
QUICK = "--evaluations 2 --eval-games 2 --eval-steps 20 --gifs 0"
TINY_DQN = "--games 4 --warm-up 16 --batch-size 8 --memory 100 --updates 2 --steps 400"
TINY_PPO = "--games 8 --rollout 16 --batch-size 64 --steps 2000"


def _words(line, more):
    return [*line.split(), *map(str, more)]


def start(line, *more, **options):
    """Start a command line such as "tetris/main.py --steps 100"."""
    script, *words = _words(line, more)
    return subprocess.Popen(
        [sys.executable, ROOT / script, *words],
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"} | options,
    )


def finish(process, status=0):
    try:
        out, err = process.communicate(timeout=240)
    finally:
        process.kill()
    assert "Traceback" not in err and process.returncode == status, out + err
    return out + err


def call(line, *more):
    """Run a command line in this process. Returns its exit status, its output and its errors."""
    script, *words = _words(line, more)
    main = importlib.import_module(script.removesuffix(".py").replace("/", ".")).main
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    status = 0
    with (
        mock.patch.object(sys, "argv", [script, *words]),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as stop:
            status = stop.code
            if isinstance(status, str):
                print(status, file=err)
                status = 1
    return status, out.buffer.getvalue().decode(), err.buffer.getvalue().decode()


def fork(function, *arguments):
    """Start a function in a process of its own, which finds TensorFlow already imported."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tests.preload"])
    with mock.patch.dict(os.environ, PYTHONPATH=str(ROOT)):
        process = context.Process(target=function, args=arguments)
        process.start()
    return process


def succeed(line, *more):
    status, out, err = call(line, *more)
    assert not status, out + err
    return out


def refusal(line, *more):
    """The message with which a command fails, on one line."""
    status, _, err = call(line, *more)
    assert status
    return " ".join(err.replace("│", " ").split())


def train(game, flags, out="."):
    """Train, and return the run's folder."""
    succeed(f"{game}/main.py {QUICK} {flags} --out", out)
    return newest_run(game, out)


def newest_run(game, out="."):
    return max(Path(out, "models", game).iterdir(), key=lambda path: path.stat().st_mtime_ns)


def log_of(run):
    return run.parents[2] / "log" / run.parent.name / run.name


def evaluate(game, flags="", *more):
    return json.loads(succeed(f"{game}/evaluate.py --json {flags}", *more))


def rows(run, name="progress.csv"):
    """A log's rows, without the one column that differs between identical runs."""
    with (log_of(run) / name).open() as file:
        return [row | {"seconds": None} for row in csv.DictReader(file)]


def weights(path):
    """Every number in a model file."""
    arrays = []
    with h5py.File(path) as file:
        file.visititems(
            lambda _, item: arrays.append(item[...].ravel()) if hasattr(item, "shape") else None
        )
    return np.sort(np.concatenate(arrays))  # Keras numbers its layers anew, which reorders them


def assert_same_run(one, other):
    with np.load(one / "checkpoint.npz") as a, np.load(other / "checkpoint.npz") as b:
        assert a.files == b.files
        for name in set(a.files) - {"header"}:
            assert np.array_equal(a[name], b[name]), name
    for name in ("best_model.h5", "final_model.h5"):
        assert np.array_equal(weights(one / name), weights(other / name))
    for name in ("progress.csv", "evaluations.csv"):
        assert rows(one, name) == rows(other, name)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)
    return result


@contextlib.contextmanager
def virtual_display(size="1600x900"):
    """A real X server, for the scripts that are started inside the block."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{size}x24", "-nolisten", "tcp"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, "-noreset"], **pipes) as server:
        try:
            with mock.patch.dict(os.environ, DISPLAY=f":{int(server.stdout.readline())}"):
                yield
        finally:
            server.terminate()


class Desktop:
    """A script in a real window, with a keyboard and a camera."""

    def __init__(self, line):
        self.process = start(line)

    def __enter__(self):
        wait_until(lambda: self.process.poll() is not None or self.screen().any())
        assert self.process.poll() is None, finish(self.process)
        subprocess.run(["xdotool", "mousemove", "800", "450"], check=True)  # gives it the keyboard
        time.sleep(0.3)
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def screen(self):
        return np.asarray(ImageGrab.grab().convert("RGB"))

    def press(self, keys, action="key"):
        subprocess.run(["xdotool", action, *keys.split()], check=True)

    def is_still(self, seconds=0.4):
        before = self.screen()
        time.sleep(seconds)
        return np.array_equal(before, self.screen())

    def quit(self):
        self.press("Escape")
        return finish(self.process)
