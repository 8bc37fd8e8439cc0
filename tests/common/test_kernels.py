import subprocess
import sys
from pathlib import Path


def test_a_cached_kernel_sees_an_edit_to_the_rules_in_another_file():
    Path("toy/agents").mkdir(parents=True)
    header = "from common.kernels import kernel\n"
    Path("toy/agents/agent.py").write_text(
        f"{header}from toy.game import rule\n@kernel\ndef play(): return rule()"
    )
    for value in (1, 22):
        Path("toy/game.py").write_text(f"{header}@kernel\ndef rule(): return {value}")
        code = "from toy.agents.agent import play; print(play())"
        assert int(subprocess.check_output([sys.executable, "-c", code])) == value
