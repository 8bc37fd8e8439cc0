"""any_game.py beside Stable-Baselines3 with rl_zoo3's settings: returns, and whole commands."""

import subprocess
import sys
import tempfile
import time

from tests.benchmarks.peers import install
from tests.scripts import ROOT

SEEDS, GAMES = 3, 100
ZOO = {  # from rl_zoo3's hyperparams/ppo.yml and dqn.yml
    ("CartPole-v1", "ppo"): """
envs = make_vec_env("CartPole-v1", 8, seed)
PPO("MlpPolicy", envs, n_steps=32, batch_size=256, gae_lambda=0.8, gamma=0.98, n_epochs=20,
    learning_rate=lambda left: 1e-3 * left, clip_range=lambda left: 0.2 * left,
    seed=seed).learn(1e5)
""",
    ("CartPole-v1", "dqn"): """
DQN("MlpPolicy", "CartPole-v1", learning_rate=2.3e-3, batch_size=64, buffer_size=100_000,
    learning_starts=1000, target_update_interval=10, train_freq=256, gradient_steps=128,
    exploration_fraction=0.16, exploration_final_eps=0.04, policy_kwargs={"net_arch": [256, 256]},
    seed=seed).learn(5e4)
""",
    ("Acrobot-v1", "ppo"): """
envs = VecNormalize(make_vec_env("Acrobot-v1", 16, seed))
PPO("MlpPolicy", envs, n_steps=256, gae_lambda=0.94, n_epochs=4, seed=seed).learn(1e6)
""",
}
IMPORTS = """
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize
seed = 0
"""


def seconds(*command):
    started = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - started


def ours(env_id, algorithm, seed):
    """The seconds, and the best model's mean return on games that the run has not seen."""
    from common import modelfile
    from docs.examples import any_game

    with tempfile.TemporaryDirectory() as out:
        flags = ["--algorithm", algorithm, "--seed", str(seed), "--out", out]
        taken = seconds(sys.executable, ROOT / "docs/examples/any_game.py", env_id, *flags)
        model = modelfile.load(any_game.Path(out, "best_model.h5"))
    return f"{any_game.evaluate(model, any_game.Games(env_id, GAMES, 1000)):.0f} in {taken:.1f} s"


def report(options):
    python = install(options.peers)
    for (env_id, algorithm), code in ZOO.items():
        if options.only in (name := f"{env_id} {algorithm}"):
            here = ", ".join(ours(env_id, algorithm, seed) for seed in range(SEEDS))
            print(f"{name}: {here}; the peer takes {seconds(python, '-c', IMPORTS + code):.1f} s")
