"""The contract of a data set."""

from abc import abstractmethod

from robench.contracts.method import Method
from robench.data.dataset import Dataset


class DataSource(Method):
    @abstractmethod
    def load(self) -> Dataset:
        """Read or generate the data, without using the network. Raise ``InputError`` if that is impossible."""
