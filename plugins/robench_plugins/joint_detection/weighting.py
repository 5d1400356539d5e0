"""Training a recommender and a detector together, with each user weighted by the chance of being genuine."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from robench import Examples, Network, Objective, TrainingData
from robench_plugins.joint_detection.graphsage import GraphSage

SAGE_DIM = 32
LABEL_SAMPLE = 512


class UserWeighted(Objective):
    """Eq. 2 of Lai et al. A subclass may replace the loss on the labels.

    ``make_classifier`` builds, for a number of inputs, a module that gives each user's logit of being fake. It reads
    the network's user embeddings and each user's mean loss, or a GraphSAGE layer if the network has no embeddings.
    """

    def __init__(
        self,
        network: Network,
        data: TrainingData,
        make_classifier: Callable[[int], nn.Module],
        label_weight: float,
        learning_rate: float,
        detach: bool = False,
    ) -> None:
        super().__init__()
        self.label_weight, self.learning_rate, self.detach = label_weight, learning_rate, detach
        self.labels = data.tensor(data.labels, torch.float32)
        self.everyone = torch.arange(data.train.n_users)
        embeddings = network.user_embeddings(self.everyone[:1])
        self.sage = GraphSage(data, SAGE_DIM) if embeddings is None else None
        self.classifier = make_classifier(SAGE_DIM if embeddings is None else embeddings.shape[1] + 1)
        self.errors = nn.Buffer(torch.zeros(len(self.everyone)))
        self.loss_sums, self.examples, self.fake = torch.zeros(3, len(self.everyone))

    def includes(self, own: Objective) -> bool:
        """As in Lai et al., a defense's detector takes the place of GraphRfi's."""
        return type(own) is UserWeighted

    def forward(self, network: Network, batch: Examples) -> Tensor:
        losses, count = network(batch), len(batch.users)
        self.loss_sums.index_add_(0, batch.users, losses.detach())
        self.examples.index_add_(0, batch.users, torch.ones_like(losses))
        if count + LABEL_SAMPLE >= len(self.everyone):
            judged = self.everyone
            judged_logits = self.logits(network, judged)
            logits = judged_logits.gather(0, batch.users)
        else:  # A batch of ratings over-counts active users, so the labels get a uniform sample of their own.
            judged = torch.randint(len(self.everyone), (LABEL_SAMPLE,), device=losses.device)
            logits, judged_logits = self.logits(network, torch.cat([batch.users, judged])).split([count, LABEL_SAMPLE])
        genuine = (-logits).sigmoid()
        total = (genuine.detach() * losses).mean() + network.penalty()
        if not self.detach:
            # The gradient to the detector, relative to the mean loss so that one label_weight suits every recommender.
            total = total + (genuine * losses.detach()).mean() / losses.detach().mean().clamp(min=1e-12)
        return total + self.label_weight * self.label_loss(judged_logits, judged)

    def logits(self, network: Network, users: Tensor) -> Tensor:
        if self.sage is not None:
            return self.classifier(self.sage(None if users is self.everyone else users))
        embeddings = network.user_embeddings(users)
        assert embeddings is not None
        return self.classifier(torch.cat([embeddings, self.errors[users, None]], 1))

    def label_loss(self, logits: Tensor, users: Tensor) -> Tensor:
        return binary_cross_entropy_with_logits(logits, self.labels[users])

    def end_epoch(self, network: Network, progress: float) -> None:
        self.errors.copy_(self.loss_sums / self.examples.clamp(min=1) / 10)  # as GraphRfi scales them
        self.loss_sums.zero_()
        self.examples.zero_()
        self.fake = self.logits(network, self.everyone).sigmoid()

    def suspicion(self, network: Network) -> Tensor:
        return self.fake
