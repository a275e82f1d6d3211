import numpy as np
import pytest

from lsalib.text.batches import in_batches, starts_of


@pytest.mark.parametrize("size", [1, 7, 10_000])
def test_results_join_in_order_however_much_they_grow(size):
    starts = starts_of(np.random.default_rng(0).integers(5, size=200))

    def work(first, last):
        numbers = np.arange(first, last)
        return [numbers, np.repeat(numbers, numbers)]

    for found, expected in zip(in_batches(work, starts, size), work(0, 200), strict=True):
        np.testing.assert_array_equal(found, expected)
