import torch
from torch.distributions import Normal, kl_divergence
from torch.nn.functional import normalize

from robench import TrainingData
from robench_plugins.recommenders.mult_vae import MultVae
from support import synthetic


def test_the_loss_is_the_multinomial_likelihood_plus_an_annealed_divergence():
    data = TrainingData.of(synthetic().ratings)
    network = MultVae(beta=0.5, epochs=4).build(data).eval()
    for beta in (0.25, 0.5, 0.5):
        batch = next(network.batches(50))
        rows = torch.tensor(data.train.interactions().toarray())[batch.users]
        mean, log_variance = network.encoder(normalize(rows) @ network.item_vectors + network.input_bias).chunk(2, 1)
        divergence = kl_divergence(Normal(mean, log_variance.exp().sqrt()), Normal(0, 1)).sum(1)
        likelihood = (rows * network.decoder(mean).log_softmax(1)).sum(1)
        torch.testing.assert_close(network(batch), beta * divergence - likelihood)
        torch.testing.assert_close(network.scores(batch.users), network.decoder(mean))


def test_sampled_items_estimate_the_whole_softmax():
    network = MultVae(sampled=30).build(TrainingData.of(synthetic(200, 300).ratings))
    owners, items = network.histories.of(torch.arange(2))
    latent = torch.randn(2, 32)
    exact = network.decoder(latent).log_softmax(1)[owners, items]
    draws = torch.stack([network._log_shares(latent, owners, items) for _ in range(200)])
    assert draws.std(0).min() > 0
    torch.testing.assert_close(draws.mean(0), exact, atol=0.02, rtol=0)
    assert network.eval()._log_shares(latent, owners, items).equal(exact)
