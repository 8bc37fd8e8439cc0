"""What the parent of `scripts.fork` imports, once, so that its children start at once."""

import matplotlib.figure  # noqa: F401

from common.backend import keras

keras.version()
