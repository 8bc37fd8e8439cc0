"""A training run. An agent's loop needs only `Run`.

training.py     what `main.py` calls: from flags to a trained agent
settings.py     from flags to a config, also for --resume and --init
run.py          the `Run` itself: counters, schedules, and what happens between iterations
best.py         which model is the best, and the model files
checkpoint.py   all that resuming needs; migrate.py reads older ones
logbook.py      the CSV files and TensorBoard
"""

from common.run.run import Run

__all__ = ["Run"]
