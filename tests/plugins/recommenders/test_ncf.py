import numpy as np
import torch

from robench import TrainingData
from robench_plugins.recommenders.ncf import Ncf
from support import dataset_of

RATED = np.random.default_rng(0).random((8, 10)) < 0.4
RATED[0] = True
DATA = TrainingData.of(dataset_of(np.where(RATED, 1, np.nan)).ratings)


def test_an_epoch_has_each_rating_once_and_its_negatives():
    users, items, labels = (column.numpy() for column in next(Ncf(negatives=3).build(DATA).batches(None)))
    np.testing.assert_array_equal(labels, RATED[users, items])
    np.testing.assert_array_equal(np.bincount(users, labels, 8), RATED.sum(1))
    np.testing.assert_array_equal(np.bincount(users, 1 - labels, 8), [0, *3 * RATED.sum(1)[1:]])


def test_training_and_ranking_use_the_same_logits():
    network = Ncf().build(DATA)
    for weights in network.parameters():
        torch.nn.init.normal_(weights, std=0.3)
    users, items, labels = batch = next(network.batches(None))
    chance = network.scores(torch.arange(8))[users, items].sigmoid()
    torch.testing.assert_close(network(batch), -torch.where(labels > 0, chance, 1 - chance).log())
