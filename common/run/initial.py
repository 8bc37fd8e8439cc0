"""--init: a new run from the weights of a model that has been trained."""

import dataclasses
from typing import Any

import numpy as np

from common import UserError
from common.backend import keras
from common.config import RunConfig
from common.evaluation.roster import Roster
from common.modelfile import Table


def defaults(roster: Roster, preset: Any, init: Any) -> Any:
    """The preset, or else the model's own, with the model's settings and widths."""
    source = roster.load(init)
    if not isinstance(source.config, RunConfig):
        raise UserError(f"{source.config.agent} has no weights. Give --init a trained model.")
    preset = preset or roster.presets[source.config.agent]
    values = {name: getattr(source.config, name) for name in source.config.PLAYS_WITH}
    values |= _widths(source.model) | preset.fine_tuning()
    names = {field.name for field in dataclasses.fields(preset)}
    return dataclasses.replace(
        preset, **{k: v for k, v in values.items() if k in names and v != ()}
    )


def _widths(model: Any) -> dict[str, Any]:
    widths: dict[str, Any] = {"hidden": (), "filters": ()}
    for layer in getattr(model, "layers", ()):
        if isinstance(layer, keras.layers.Dense) and layer.activation is keras.activations.relu:
            widths["hidden"] += (layer.units,)
        elif isinstance(layer, keras.layers.Conv1D):
            widths["filters"] += (layer.filters,)
        elif isinstance(layer, keras.layers.RNN):
            widths["units"] = layer.cell.units
    return widths


def copy_weights(source: Any, models: list[Any]) -> None:
    """Give each model the weights of `source`, if they mean there what they did in it."""
    for model in models:
        if _layout(source) != _layout(model):
            raise UserError(
                f"the weights of --init do not fit these settings. They are for {_layout(source)}, "
                f"and this run has {_layout(model)}. Keep the --agent and the sizes that it was "
                "trained with, which are in its run's config.json."
            )
        if isinstance(model, Table):
            np.copyto(model.values, source.values)
        else:
            model.set_weights(source.get_weights())


def _layout(model: Any) -> str:
    if isinstance(model, Table):
        return f"a table of {'x'.join(map(str, model.values.shape))}"
    words = []
    for layer in model.layers:
        if layer.weights:
            shape = "x".join(map(str, layer.weights[0].shape))
            words.append(f"{type(layer).__name__} {shape}")
        activation = getattr(getattr(layer, "activation", None), "__name__", "linear")
        if isinstance(layer, keras.layers.Rescaling | keras.layers.ReLU):
            words.append(type(layer).__name__.lower())
        elif activation != "linear":
            words.append(activation)
    return f"({', '.join(words)})"
