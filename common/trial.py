"""One trial: train and score in a scratch folder.

This file is sent to a cluster's machines, so it imports nothing from the project.
"""

import hashlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

RESULT = "result.json"
ROOT = str(Path(__file__).resolve().parents[1])


class Job(NamedTuple):
    game: str
    code: str
    """The `code_hash` of the code that is to run."""
    train_flags: list[str]
    test_flags: list[str]
    init: bytes | None
    """The model file to start from, which another machine would not have."""


def code_hash(root: Path, game: str) -> str:
    paths = sorted(
        [*(root / "common").rglob("*.py"), *(root / game).rglob("*.py")], key=Path.as_posix
    )
    return hashlib.sha256("".join(path.read_text("utf-8") for path in paths).encode()).hexdigest()


def run_trial(job: Job, stop: Any) -> dict[str, bytes]:
    """Returns the files to keep, by name. Gives up when the event `stop` is set."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        words = ["--gifs", "0", *job.train_flags, "--out", name]
        if job.init is not None:
            (scratch / "init.h5").write_bytes(job.init)
            words += ["--init", str(scratch / "init.h5")]
        _run(["-m", f"{job.game}.main", *words], stop)
        [model] = scratch.glob("models/*/*/best_model.h5")
        words = ["--json", "--model", str(model), *job.test_flags]
        result = _run(["-m", f"{job.game}.evaluate", *words], stop)
        root = _run(["-c", "import common; print(common.ROOT)"], stop).decode().strip()
        if code_hash(Path(root), job.game) != job.code:
            raise RuntimeError(f"the code in {root} is not what the sweep began with")
        kept = [model, model.with_name("agent.py"), *scratch.glob("log/*/*/*.csv")]
        return {path.name: path.read_bytes() for path in kept} | {RESULT: result}


def _run(words: list[str], stop: Any) -> bytes:
    """Run Python on the code beside the sweep or, on a machine without it, as installed."""
    path = os.pathsep.join(filter(None, [ROOT, os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path, "PYTHONIOENCODING": "utf-8"}
    command = [sys.executable, "-P", *words]  # -P: not from the current folder
    pipes: Any = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=environment, **pipes) as process:
        try:
            out, errors = _wait(process, stop)
        finally:
            process.kill()
    if process.returncode:
        stop.wait(1)  # Ctrl-C may reach a trial before the sweep, which must not start the next
        last_line = errors.decode(errors="replace").strip().rpartition("\n")[2]
        raise RuntimeError(f"{words[1]} ended with status {process.returncode}: {last_line}")
    return out


def _wait(process: subprocess.Popen, stop: Any) -> tuple[bytes, bytes]:
    while not stop.is_set():
        try:
            return process.communicate(timeout=0.2)
        except subprocess.TimeoutExpired:
            continue
    raise RuntimeError("the sweep was stopped")
