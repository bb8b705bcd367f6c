import torch
from toys import toy_events

import pileup
from pileup.training.domain import labelled_batch
from pileup.training.objectives import supervised_loss


def test_node_weights_reach_every_term_of_the_loss():
    model = pileup.load("default")
    batch = labelled_batch(model, toy_events(2))
    output, first_half = model.network.predict(batch), (torch.arange(len(batch.y)) < len(batch.y) // 2).float()
    parts = [supervised_loss(batch.times_node_weights(w), output, False) for w in (first_half, 1 - first_half)]
    assert min(parts) > 0
    torch.testing.assert_close(sum(parts), supervised_loss(batch, output, False))
