import numpy as np
import pytest

from common.evaluation import interval


@pytest.mark.parametrize("count, t", [(2, 12.706), (5, 2.776), (11, 2.228), (201, 1.972)])
def test_intervals_match_a_t_table(count, t):
    samples = np.arange(count)
    low, high = interval(samples)
    assert (high - low) / 2 == pytest.approx(t * samples.std(ddof=1) / count**0.5, rel=1e-3)
