"""The quick ways to run a network give what the plain ways do."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from common.backend import keras, tf
from common.dense import DenseStack, in_numpy
from common.network import copy_of, for_each_batch, forward_pass, side_by_side


@given(
    st.lists(st.integers(1, 10) | st.integers(1, 200), min_size=2, max_size=5), st.integers(0, 99)
)
def test_the_dense_kernel_equals_numpy_in_any_batch(sizes, seed):
    rng = np.random.default_rng(seed)
    layers = [
        (rng.normal(size=(a, b)) / a**0.5, rng.normal(size=b), bool(rng.integers(2)))
        for a, b in zip(sizes, sizes[1:], strict=False)
    ]
    expected = rows = (rng.normal(size=(19, sizes[0])) * rng.integers(2, size=sizes[0])).astype(
        "f4"
    )
    for weights, bias, relu in layers:
        expected = np.maximum(expected @ weights + bias, 0 if relu else -np.inf)
    stack = DenseStack(layers)
    assert stack(rows) == pytest.approx(expected, abs=1e-4)
    assert in_numpy(rows, layers) == pytest.approx(expected, abs=1e-4)
    assert (stack(rows)[4] == stack(rows[4:5])[0]).all()


@pytest.mark.parametrize("bad", [np.inf, -np.inf, np.nan])
def test_an_infinite_input_stays_inside_the_weights(bad):
    """The first layer's ReLUs turn minus infinity into 0, and the result is the last bias."""
    ones = np.ones((32, 32), "f4")
    layers = [(ones[:2], ones[0], True), (ones, ones[0], True), (ones[:, :1], ones[0, :1], False)]
    rows = np.array([[bad, 1], [1, 1]], "f4")
    np.testing.assert_equal(DenseStack(layers)(rows), in_numpy(rows, layers))
    np.testing.assert_equal(DenseStack(layers)(rows)[:, 0], [33 if bad < 0 else bad, 3105])


def dense(activation="relu", **options):
    return keras.layers.Dense(70, activation, bias_initializer="random_normal", **options)


LAYERS = {
    "plain": lambda: [dense()],
    "scaled": lambda: [keras.layers.Rescaling([1, 0.1, 5]), dense()],
    "offset": lambda: [keras.layers.Rescaling(2, offset=1), dense()],
    "scaled later": lambda: [dense(), keras.layers.Rescaling(3)],
    "tanh": lambda: [dense("tanh")],
    "no bias": lambda: [dense(use_bias=False)],
    "half precision": lambda: [dense(dtype="mixed_float16")],
    "low rank": lambda: [dense(lora_rank=2)],
    "normalised": lambda: [dense(), keras.layers.BatchNormalization(), keras.layers.Dropout(0.5)],
    "recurrent": lambda: [keras.layers.Reshape((3, 1)), keras.layers.LSTM(5)],
    "int8": lambda: [dense()],
}


@pytest.mark.parametrize("kind", LAYERS)
def test_the_forward_pass_is_keras_with_the_weights_of_that_moment(kind):
    keras.utils.set_random_seed(0)
    model = keras.Sequential([keras.Input((3,)), *LAYERS[kind](), keras.layers.Dense(2)])
    if kind == "int8":
        model.quantize("int8")
    rows = np.random.default_rng(0).normal(size=(20, 3)).astype("f4")
    first, before = forward_pass(model), model(rows).numpy()
    assert isinstance(first, DenseStack) == (kind in ("plain", "scaled"))

    model.set_weights([w + 0.1 if w.dtype == "f4" else w for w in model.get_weights()])
    close = {"abs": 0.02 if kind == "half precision" else 1e-5, "rel": 1e-3}
    assert first(rows) == pytest.approx(before, **close)
    assert forward_pass(model)(rows) == pytest.approx(model(rows).numpy(), **close)
    assert forward_pass(model)(rows) != pytest.approx(before, **close)


@pytest.mark.parametrize("layer", ["Dense", "Conv1D"])
def test_the_compiled_loop_makes_the_updates_of_a_python_loop(layer):
    keras.utils.set_random_seed(0)
    first = keras.layers.Dense(4) if layer == "Dense" else keras.layers.Conv1D(4, 2)
    one = keras.Sequential([keras.Input((3, 2)), first])
    other, batches = copy_of(one), np.random.default_rng(0).normal(size=(5, 8, 3, 2)).astype("f4")

    def update_of(model):
        optimizer = keras.optimizers.Adam(0.1)
        optimizer.build(model.trainable_variables)

        def update(x):
            with tf.GradientTape() as tape:
                loss = tf.reduce_mean(tf.square(model(x) - 1))
            optimizer.apply(tape.gradient(loss, model.trainable_variables))
            return loss

        return update

    losses = list(map(update_of(one), batches))
    assert for_each_batch(update_of(other), other)(batches) == pytest.approx(np.mean(losses), 1e-4)
    assert other.get_weights()[0] == pytest.approx(one.get_weights()[0], abs=1e-4)


def test_work_on_other_cores_keeps_its_order_and_its_errors():
    assert side_by_side(lambda: 1, lambda: 2) == [1, 2]
    with pytest.raises(ZeroDivisionError):
        side_by_side(lambda: 1 / 0, lambda: 2)
