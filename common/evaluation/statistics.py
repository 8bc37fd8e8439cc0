"""How sure a mean is."""

from typing import Any

import numpy as np


def interval(samples: Any) -> tuple[float, float] | None:
    """Student's 95% confidence interval for the mean.

    One sample has none, nor have samples that are all equal: they show nothing of the spread.
    """
    from scipy.special import stdtrit

    samples = np.asarray(samples, float)
    if len(samples) < 2 or samples.min() == samples.max():
        return None
    half = stdtrit(len(samples) - 1, 0.975) * samples.std(ddof=1) / len(samples) ** 0.5
    return float(samples.mean() - half), float(samples.mean() + half)
