"""Central moment discrepancy, for arrays and tensors alike."""

from collections.abc import Iterator
from typing import Any

_ORDERS = 5


def _moments(sample: Any) -> Iterator[Any]:
    mean = sample.mean(0)
    yield mean
    power = centred = sample - mean
    for _ in range(2, _ORDERS + 1):
        power = power * centred
        yield power.mean(0)


def central_moment_discrepancy(first: Any, second: Any) -> Any:
    """The distances between two samples' means and central moments up to the fifth, summed. Rows are points."""
    pairs = zip(_moments(first), _moments(second), strict=True)
    return sum((((a - b) ** 2).sum() + 1e-20) ** 0.5 for a, b in pairs)  # the root has no gradient at 0
