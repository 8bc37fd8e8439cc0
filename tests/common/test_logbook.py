import contextlib
import csv
import json
import os
import shutil
from pathlib import Path
from unittest import mock

import pytest
from tensorboard.backend.event_processing import event_accumulator, plugin_event_accumulator

from common import log as logbook
from common.log import EVALUATIONS, PROGRESS, Log

RUN, LOG = Path("run"), Path("log")
COPY = LOG / PROGRESS


@pytest.fixture(autouse=True)
def writing_at_once(in_scratch_folder, monkeypatch):
    monkeypatch.setattr(logbook, "WRITE_SECONDS", -1)
    RUN.mkdir()


def add(book, *numbers):
    for n in numbers:
        position = {"step": 1024 * n, "episode": n, "seconds": n / 2}
        book.add(PROGRESS, position | {"score": n + 0.25, "loss": float(n) if n > 1 else None})


def checkpoint(book):
    return json.loads(json.dumps(book.save()))


def crashed():
    """A run with three rows in its checkpoint, and two more after it."""
    book = Log(RUN, LOG, {})
    add(book, 1, 2, 3)
    rows = checkpoint(book)
    add(book, 4, 5)
    book.add(EVALUATIONS, {"step": 5120, "eval_score": 9})
    return rows


def finish(rows, run=RUN, log=LOG):
    book = Log(run, log, rows)
    add(book, 4, 5, 6)
    book.flush()


def assert_whole(log=LOG):
    with (log / PROGRESS).open() as file:
        rows = [(r["step"], r["score"], r["loss"]) for r in csv.DictReader(file)]
    assert rows == [(f"{1024 * n}", f"{n}.25", f"{n}" if n > 1 else "") for n in range(1, 7)]
    scalars = event_accumulator.EventAccumulator(str(log)).Reload().Scalars("avg_score")
    assert [(s.step, s.value) for s in scalars] == [(1024 * n, n + 0.25) for n in range(1, 7)]


@contextlib.contextmanager
def held(*patterns):
    """As when another program on Windows has these files open: they can only be read."""

    def guarded(name):
        real = getattr(Path, name)

        def method(path, *arguments, **options):
            reading = name == "open" and (*arguments, "r")[0] in ("r", "rb")
            target = arguments[0] if name == "replace" else path
            if any(map(Path(target).match, patterns)) and not reading:
                raise PermissionError(13, "Permission denied")
            return real(path, *arguments, **options)

        return method

    with mock.patch.multiple(
        Path, **{n: guarded(n) for n in ("open", "rename", "replace", "unlink")}
    ):
        yield


def test_a_resume_drops_what_came_after_the_checkpoint(capsys):
    finish(crashed())
    assert_whole()
    assert [path.name for path in LOG.glob("*.csv")] == [PROGRESS]
    assert not capsys.readouterr().err


EDITS = {
    "semicolons": lambda lines: [line.replace(",", ";").replace(".", ",") for line in lines],
    "title rows": lambda lines: ["My run\n", "\n", *lines],
    "sorted": lambda lines: [lines[0], *lines[:0:-1]],
    "notes": lambda lines: [line.replace("\n", ",note\n") for line in lines],
    "a total": lambda lines: [*lines, "total,,,15\n"],
    "Excel": lambda lines: ["\ufeff", *(line.replace("\n", "\r\n") for line in lines)],
    "no last newline": lambda lines: [*lines[:-1], lines[-1].strip()],
}


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_file_is_kept_and_loses_no_row(edit, version):
    rows = crashed()
    edited = "".join(EDITS[edit](COPY.read_text().splitlines(keepends=True))).encode()
    COPY.write_bytes(edited)
    if version == 1:
        (RUN / "progress.journal").unlink()
    finish(rows)
    assert_whole()
    kept = [path.read_bytes() for path in LOG.glob("progress-*")]
    assert kept == ([] if (edit, version) == ("no last newline", 2) else [edited])


@pytest.mark.parametrize(
    "loss", [COPY.unlink, lambda: COPY.write_text(""), lambda: shutil.rmtree(LOG)]
)
def test_lost_files_come_back_on_resuming_and_in_mid_run(loss):
    rows = crashed()
    loss()
    book = Log(RUN, LOG, rows)
    add(book, 4)
    loss()
    add(book, 5, 6)
    book.flush()
    assert_whole()


def test_a_moved_run_keeps_its_rows():
    rows = crashed()
    moved = RUN.rename("moved")
    finish(rows, moved, moved / "log")
    assert_whole(moved / "log")


@pytest.mark.parametrize("pattern", [PROGRESS, "*.journal", "events.*"])
def test_rows_wait_for_a_held_file_with_one_warning(pattern, capsys):
    book = Log(RUN, LOG, {})
    add(book, 1)
    with held(pattern):
        add(book, 2, 3, 4)
        book.flush()
    add(book, 5, 6)
    book.flush()
    assert_whole()
    assert capsys.readouterr().err.count("warning") == 1


def test_a_file_that_is_held_at_a_checkpoint_loses_no_row_to_a_kill():
    book = Log(RUN, LOG, {})
    add(book, 1)
    with held(PROGRESS):
        add(book, 2, 3)
        rows = checkpoint(book)
    finish(rows)
    assert_whole()


def test_rows_that_waited_in_a_checkpoint_of_version_2_are_written():
    book = Log(RUN, LOG, {})
    add(book, 1, 2)
    waiting = {"step": "3072", "episode": "3", "seconds": "1.5", "score": "3.25", "loss": "3"}
    finish(checkpoint(book) | {"waiting": {PROGRESS: [waiting]}})
    assert_whole()


def test_a_file_that_is_held_to_the_end_has_its_rows_in_the_journal(capsys):
    rows = crashed()
    with held(PROGRESS):
        finish(rows)
    assert ".journal" in capsys.readouterr().err
    shutil.copy(RUN / "progress.journal", COPY)
    assert_whole()


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX limit on the size of files")
@pytest.mark.parametrize("size", [0, 60, 75])
def test_a_disk_that_fills_in_mid_row_loses_nothing(size, capsys):
    import resource

    book = Log(RUN, LOG, {})
    add(book, 1)
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        add(book, 2, 3, 4)
        book.flush()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    add(book, 5, 6)
    book.flush()
    assert_whole()


def test_a_tensorboard_that_stays_open_shows_no_step_twice():
    rows = crashed()
    board = plugin_event_accumulator.EventAccumulator(str(LOG), tensor_size_guidance={"scalars": 0})
    board.Reload()
    with held(next(LOG.glob("events.*")).name):
        finish(rows)
    assert [event.step for event in board.Reload().Tensors("avg_score")] == [
        *range(1024, 7000, 1024)
    ]


def test_columns_may_come_and_go():
    book = Log(RUN, LOG, {})
    for step, values in enumerate([{"a": 1}, {"b": 2.5, "a": None}, {"b": 3}]):
        book.add(PROGRESS, {"step": step} | values)
    assert COPY.read_text() == "step,a,b\n0,1,\n1,,2.5\n2,,3\n"
    assert len(list(LOG.glob("*.csv"))) == 1
