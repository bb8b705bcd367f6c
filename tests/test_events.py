import numpy as np
import pytest
from toys import toy_events

from pileup.events import Events


@pytest.mark.parametrize("chosen", [[3, 0, 3], [1, 2, 3], []])
def test_picking_events_is_joining_slices(chosen):
    events = toy_events(5)
    picked, joined = events[chosen], Events.concatenate([events[:0], *(events[i : i + 1] for i in chosen)])
    np.testing.assert_array_equal(picked.counts, events.counts[chosen])
    np.testing.assert_array_equal(picked.pt, joined.pt)
    np.testing.assert_array_equal(picked.truth.share, joined.truth.share)


def test_selecting_particles_keeps_emptied_events():
    events = toy_events(4)
    mask = events.neutral & (events.event_index != 2)
    expected = [mask[events.event_index == i].sum() for i in range(4)]
    assert events.select(mask).counts.tolist() == events.count(mask).tolist() == expected


def test_truth_survives_joining_only_if_all_have_it():
    events = toy_events(2)
    assert Events.concatenate([events, events.without_truth()]).truth is None
