import os
import shutil
from pathlib import Path

import hypothesis
import psutil
import pytest

from common.script import SETTINGS

pytest.register_assert_rewrite("tests.scripts")
from tests.scripts import virtual_display  # noqa: E402

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30)
hypothesis.settings.load_profile("seeded")
os.environ.update(SETTINGS)  # as the scripts do, which most tests call in this process
os.environ["SDL_AUDIODRIVER"] = "none-here"  # as on a machine with no sound device


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="kill every agent twenty times")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ARCADE_AGENTS_DATA", str(tmp_path / "user data"))
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True)
def open_files_stay_put(monkeypatch):
    """Windows refuses to move or replace a file that is open, so no test may do that anywhere."""

    def replace(source, target):
        held = {file.path for file in psutil.Process().open_files()}
        assert not held & {os.path.realpath(source), os.path.realpath(target)}
        os.replace(source, target)

    monkeypatch.setattr(Path, "replace", replace)


@pytest.fixture
def display():
    """A real X server, for the scripts that the test starts."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("tests of real windows need Xvfb and xdotool")
    with virtual_display():
        yield
