"""What an attack may ask of a network that reads each history in its order."""

from abc import abstractmethod

from torch import Tensor

from robench.training.network import Network


class SequenceNetwork(Network):
    item_vectors: Tensor
    """The input embedding of each item."""

    @abstractmethod
    def next_scores(self, vectors: Tensor) -> Tensor:
        """For histories of input embeddings, of shape (histories, places, dim), each item's score as the next one."""
