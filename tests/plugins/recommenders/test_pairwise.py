import numpy as np
import torch

from robench import TrainingData
from robench_plugins.recommenders.pairwise import PairwiseNetwork
from support import dataset_of

RATED = np.random.default_rng(0).random((8, 10)) < 0.4
RATED[0] = True
DATA = TrainingData.of(dataset_of(np.where(RATED, 1, np.nan)).ratings)


def test_an_epoch_pairs_each_rating_with_a_fresh_unrated_item_and_leaves_out_who_rated_everything():
    torch.manual_seed(0)
    network = PairwiseNetwork(DATA, 4, 0.0)
    users, rated, unrated = (torch.cat(column).numpy() for column in zip(*network.batches(5), strict=True))
    assert sorted(zip(users, rated, strict=True)) == [pair for pair in zip(*RATED.nonzero(), strict=True) if pair[0]]
    assert not RATED[users, unrated].any()
    assert not torch.equal(next(network.batches(None)).unrated, next(network.batches(None)).unrated)


def test_the_loss_is_minus_the_log_sigmoid_of_the_margin_each_time_it_is_asked():
    network = PairwiseNetwork(DATA, 4, 0.0, bias=True)
    torch.nn.init.normal_(network.item_bias)
    users, rated, unrated = batch = next(network.batches(None))
    scores = network.scores(torch.arange(8))
    for _ in range(2):
        torch.testing.assert_close(network(batch), -(scores[users, rated] - scores[users, unrated]).sigmoid().log())
