"""The notebook runs in a real kernel, and the exercises fit today's code."""

import os
import re

import nbformat
import pytest
from nbclient import NotebookClient

from tests.scripts import ROOT

LESSONS = """
assert at_random.summary["mean"] < 2 < by_rule.summary["mean"] < 30 < trained.summary["mean"]
assert results["tuned"]["mean"] > max(results["small"]["mean"], results["fresh"]["mean"]) + 10
assert results["tuned"]["mean"] > 120
"""


def test_the_tour_runs_and_shows_what_it_says(monkeypatch):
    notebook = nbformat.read(ROOT / "docs" / "tour.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "clear the notebook's outputs"
    notebook.cells.append(nbformat.v4.new_code_cell(LESSONS))
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    monkeypatch.delenv("MPLBACKEND", raising=False)
    NotebookClient(notebook, timeout=600).execute()
    shown = [out.get("data", {}) for cell in notebook.cells for out in cell.get("outputs", ())]
    assert sum("image/gif" in data.get("text/html", "") for data in shown) == 3
    assert sum("image/png" in data for data in shown) == 6


@pytest.mark.parametrize(
    "part, edited", [(0, ["tetris/agents/dqn.py"]), (1, ["snake/agents/ppo.py", "snake/game.py"])]
)
def test_each_edit_in_the_exercises_has_one_place_in_the_code(part, edited):
    page = (ROOT / "docs" / "exercises.md").read_text(encoding="utf-8")
    source = "".join((ROOT / path).read_text(encoding="utf-8") for path in edited)
    edits = re.findall(r"```diff\n(.*?)```", page.split("## Snake and")[part], re.DOTALL)
    assert edits
    for edit in edits:
        before = "\n".join(line[1:] for line in edit.splitlines() if not line.startswith("+"))
        assert source.count(before) == 1, edit
