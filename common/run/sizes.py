"""Refusing sizes that are legal one by one, but together would not fit in memory."""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from common import UserError
from common.backend import keras
from common.backend.machine import memory_left

FLOAT = 4  # bytes


def check_weights(build_network: Callable[[], Any]) -> None:
    """Build the network without its numbers, to see whether there is room for them."""

    def build() -> Any:
        with keras.StatelessScope(initialize_variables=False):
            return build_network()

    with ThreadPoolExecutor(1) as thread:  # Keras would fill in the numbers later, on this thread
        model = thread.submit(build).result()
    _check({"the network, set by its widths and the game's size": _weight_bytes(model)})


def check_run(config: Any, model: Any, parts: Iterable[Any]) -> None:
    """`parts` are those of the checkpoint."""
    needs = {"what it stores, set by --memory and --games": sum(map(_bytes, parts))}
    if hasattr(model, "layers") and hasattr(config, "batch_size"):
        # An update keeps each layer's output for each row, and then has a gradient for it.
        outputs = [model.inputs[0], *(layer.output for layer in model.layers)]
        row = FLOAT * sum(math.prod(x.shape[1:]) for x in outputs if hasattr(x, "shape"))
        games = getattr(config, "games", 1)
        needs["an update, set by --batch-size"] = 2 * config.batch_size * row
        needs["playing, set by --games and --eval-games"] = (games + config.eval_games) * row // 2
        # The states of an iteration are held as they are played, shuffled, and learned from.
        states = config.batch_size * getattr(config, "updates", 0) + games * getattr(
            config, "rollout", 0
        )
        state = math.prod(model.input_shape[1:]) * (
            1 if model.inputs[0].dtype == "uint8" else FLOAT
        )
        needs["an iteration, set by --batch-size, --updates or --rollout"] = 4 * states * state
        needs["the network, set by its widths and the game's size"] = _weight_bytes(model)
    _check(needs)


def _bytes(part: Any) -> int:
    return getattr(part, "nbytes", 0)


def _weight_bytes(model: Any) -> int:
    """The weights, their gradient, Adam's two averages, a target network, and copies to save."""
    return 10 * FLOAT * sum(math.prod(weight.shape) for weight in model.weights)


def _check(needs: dict[str, int]) -> None:
    total, left = sum(needs.values()), memory_left()
    if total > left:
        raise UserError(
            f"these sizes need about {total / 1e9:,.1f} GB of memory, and there are "
            f"{left / 1e9:,.1f} GB. Most is for {max(needs, key=needs.__getitem__)}: use less."
        )
