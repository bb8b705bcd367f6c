import numpy as np

from pileup.events import Vertex
from pileup.simulation.vertexing import Tracks, associate

LC, OC, NONE = Vertex.LC, Vertex.OC, Vertex.UNASSOCIATED


def labels(collisions, places, usable=True, pt=1.0, eta=0.0, tracker_eta=2.5):
    places = np.array(places, np.float32).reshape(len(places), -1)
    usable, pt, eta = (np.broadcast_to(each, len(places)) for each in (usable, pt, eta))
    tracks = Tracks(places, np.full_like(places, 0.01), usable, np.zeros(len(places), bool), pt, eta)
    found, vertices = associate(tracks, np.array(collisions, np.float32).reshape(len(collisions), -1), tracker_eta)
    return found.tolist(), vertices


def test_small_vertices_are_lost_and_stray_tracks_stay_unassociated():
    assert labels([0, 3, 6], [0] + [3] * 4 + [6] * 3 + [1.5]) == ([LC] + [OC] * 4 + [NONE] * 4, 2)


def test_close_vertices_merge_unless_their_times_differ():
    assert labels([0, 0.02], [0] + [0.02] * 4) == ([LC] * 5, 1)
    collisions = [[0, 0], [0.02, 0.2], [3, 0], [5, 0]]
    places = [collisions[0]] + [collisions[1]] * 4 + [collisions[2]] * 5 + [collisions[3]] * 5
    assert labels(collisions, places) == ([LC] + [OC] * 14, 4)


def test_a_hard_vertex_within_two_millimetres_counts_as_leading():
    assert labels([0, 0.15, 0.3], [0.15] * 4 + [0.3] * 4) == ([LC] * 4 + [OC] * 4, 3)


def test_tracks_outside_the_fits_go_by_pt_and_the_trackers_edge():
    tracks = {"places": [0, 0, 3, 3, 0.1], "usable": False, "pt": [1, 5, 5, 25, 1], "eta": [0, 0, 0, 0, 2.45]}
    assert labels([0, 3], **tracks)[0] == [NONE, LC, NONE, LC, LC]
    assert labels([0, 3], **tracks, tracker_eta=4)[0][-1] == NONE
