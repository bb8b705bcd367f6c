import numpy as np
import pytest
import torch
from scipy import stats
from small_graphs import one_step, random_graph, small_network
from torch.nn.functional import binary_cross_entropy_with_logits as bce

from pileup.adaptation.adversary import Adversary, AdversarySettings, ConditionalAdversary, TargetEntropy
from pileup.adaptation.cmd import CentralMoments, CMDSettings
from pileup.graphs.moments import central_moment_discrepancy

SOURCE, TARGET = random_graph(), random_graph(20, seed=1)


def scipy_cmd(a, b):
    moments = sum(np.linalg.norm(stats.moment(a, order) - stats.moment(b, order)) for order in range(2, 6))
    return np.linalg.norm(a.mean(axis=0) - b.mean(axis=0)) + moments


@pytest.mark.parametrize("conditional", [False, True])
@pytest.mark.parametrize(("cap", "reversal"), [(1.0, 0.75), (0.1, 0.1)])
def test_the_discriminator_descends_and_the_encoder_ascends(conditional, cap, reversal):
    network, settings = small_network(), AdversarySettings(ramp=1.5, cap=cap)
    part = ConditionalAdversary(settings, 12) if conditional else Adversary(settings, 4)
    parameters = part.discriminator[0].weight, network.layers[0].root.weight
    loss = part(one_step(network, SOURCE, TARGET))

    plain = 0
    for graph, domain in ((SOURCE, 0.0), (TARGET, 1.0)):
        logits, shown, *_ = network(graph)
        if conditional:
            shown = torch.stack(
                [torch.outer(p, z).flatten() for p, z in zip(logits.detach().softmax(1), shown, strict=True)]
            )
        verdict = part.discriminator(shown)
        plain = plain + bce(verdict, torch.full_like(verdict, domain))
    ours, theirs = torch.autograd.grad(loss, parameters), torch.autograd.grad(plain, parameters)
    torch.testing.assert_close(loss, plain)
    torch.testing.assert_close(ours, (theirs[0], -reversal * theirs[1]), atol=1e-8, rtol=1e-3)


def test_target_entropy_ramps_up():
    network = small_network()
    entropy = stats.entropy(network.predict(TARGET).logits.softmax(1).numpy(), axis=1).mean()
    assert TargetEntropy(0.01)(one_step(network, SOURCE, TARGET)).item() == pytest.approx(0.005 * entropy, rel=1e-5)


@pytest.mark.parametrize("bounded", [False, True])
def test_cmd_equals_scipys_moments(bounded):
    network = small_network()
    samples = [network.predict(graph).embedding.numpy() for graph in (SOURCE, TARGET)]
    expected = 2 * scipy_cmd(*(samples if bounded else map(np.tanh, samples)))
    loss = CentralMoments(CMDSettings(weight=2), bounded)(one_step(network, SOURCE, TARGET))
    assert loss.item() == pytest.approx(expected, rel=1e-4)


def test_cmd_has_a_gradient_where_the_samples_agree():
    sample = torch.ones(5, 3, requires_grad=True)
    central_moment_discrepancy(sample, torch.ones(4, 3)).backward()
    assert sample.grad.isfinite().all()
