import pytest
import torch
from torch.nn.functional import normalize, softplus

from robench import Skip, TrainingData
from robench_plugins.defenses.pamacf import MovedTriples, PamaCf
from support import method, synthetic

DATA = TrainingData.of(synthetic().ratings)


@pytest.mark.parametrize("name", ["bpr", "lightgcn"])
def test_the_loss_and_its_gradient_are_those_of_moving_each_triples_vectors(name):
    network = method("recommender", name, dim=4).build(DATA)
    for table in network.parameters():
        table.data.normal_()
    batch, (users, items) = next(network.batches(None)), network.embeddings()
    bias = 0 if network.item_bias is None else network.item_bias[batch.items] - network.item_bias[batch.unrated]

    def loss(p, rated, unrated):
        return softplus(-(p * (rated - unrated)).sum(1) - bias).mean()

    vectors = users[batch.users], items[batch.items], items[batch.unrated]
    gradients = torch.autograd.grad(loss(*vectors), vectors, retain_graph=True)
    norms = vectors[0].detach().square().sum(1, keepdim=True)
    radius = 0.3 * 2 * torch.sigmoid(norms / norms.mean() - 1)
    moved = [vector + radius * normalize(slope, eps=1e-30) for vector, slope in zip(vectors, gradients, strict=True)]
    expected = (loss(*vectors) + loss(*moved)) / 2 + network.penalty()
    ours = MovedTriples(PamaCf(epsilon=0.3, start=0))(network, batch)
    torch.testing.assert_close(ours, expected)
    torch.testing.assert_close(*(torch.autograd.grad(each, list(network.parameters())) for each in (ours, expected)))


@pytest.mark.parametrize("name", ["mf", "ncf", "mult-vae", "sasrec"])
def test_it_says_why_it_cannot_defend_other_models(name):
    with pytest.raises(Skip, match="not trained on those"):
        PamaCf().fit(method("recommender", name), DATA)
