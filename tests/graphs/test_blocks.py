import numpy as np
import pytest

from pileup.graphs.blocks import conditional_structure_shift, count_blocks

# Graph one: nodes 0, 1 are OC and 2 is LC; 1→0, 2→0, 0→1, 0→2, 1→2. Graph two has no LC node: 4→3.
COUNTS = count_blocks(
    labels=np.array([0, 0, 1, 0, 0]),
    offsets=np.array([0, 3, 5]),
    indptr=np.array([0, 2, 3, 5, 6, 6]),
    senders=np.array([1, 2, 0, 0, 1, 4], np.int32),
    classes=2,
)


def test_b_by_hand():
    np.testing.assert_allclose(COUNTS.density("mean"), [[(2 / 4 + 1 / 4) / 2, 1 / 2], [2 / 2, 0]])
    np.testing.assert_allclose(COUNTS.density("pooled"), [[3 / 8, 1 / 2], [2 / 2, 0]])


def test_neighbourhoods_by_hand():
    np.testing.assert_allclose(COUNTS.neighbours("pooled"), [[3 / 4, 1 / 4], [2, 0]])
    np.testing.assert_allclose(COUNTS.neighbour_shares("pooled"), [[3 / 4, 1 / 4], [1, 0]])
    np.testing.assert_allclose(COUNTS.neighbour_shares("mean"), [[(2 / 3 + 1) / 2, 1 / 6], [1, 0]])


def test_unlabelled_nodes_and_self_loops_are_left_out():
    counts = count_blocks(np.array([0, -1, 1]), np.array([0, 3]), np.array([0, 3, 4, 4]), np.array([0, 1, 2, 0]), 2)
    assert counts.messages.tolist() == [[[0, 1], [0, 0]]]
    assert counts.nodes.tolist() == [[1, 1]]


def test_css_by_hand():
    source, target = np.array([[0.1, 0.0], [0.0, 0.2]]), np.array([[0.2, 0.3], [0.0, 0.2]])
    assert conditional_structure_shift(source, target) == pytest.approx((0.05 * 15 + 1) / 4)
