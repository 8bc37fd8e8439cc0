"""A training run, with its files. An agent's loop needs only `Run`."""

from common.run.run import Run

__all__ = ["Run"]
