"""Deleting the users that a detector suspects most."""

from abc import abstractmethod
from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from robench import ByName, Dataset, Defense, Detector, MethodError, Model, Recommender, Skip, TrainingData
from robench_plugins.detectors.fap import Fap
from robench_plugins.detectors.pca import Pca


class ShareFilter(Defense):
    share: Annotated[float, Field(ge=0, lt=1)] = 0.05
    """The most users to delete, as a share of all. The defender does not know how many are fake."""

    @abstractmethod
    def suspicion(self, data: TrainingData) -> np.ndarray: ...

    def fit(self, recommender: Recommender, data: TrainingData) -> Model:
        suspicion = self.suspicion(data)
        model = recommender.fit(data.without_users(self._removed(suspicion)))
        return replace(model, suspicion=suspicion, suspicion_history=())

    def rating_weights(self, data: TrainingData, ranking: bool) -> np.ndarray:
        return ~self._removed(self.suspicion(data))[data.train.users]

    def _removed(self, suspicion: np.ndarray) -> np.ndarray:
        suspects = np.argsort(-suspicion, kind="stable")[: int(self.share * len(suspicion))]
        removed = np.zeros(len(suspicion), dtype=bool)
        removed[suspects] = suspicion[suspects] > suspicion.min()
        return removed


class Filter(ShareFilter):
    """Any detector as a defense: the users that it suspects most are deleted before the recommender is fitted."""

    detector: Annotated[Detector, ByName("detector")]
    """A detector's name, or a mapping of `name` and its parameters."""

    def check(self, dataset: Dataset) -> None:
        self.detector.check(dataset)

    def suspicion(self, data: TrainingData) -> np.ndarray:
        if self.detector.needs_ratings and data.train.scale.implicit:
            raise Skip("its detector needs ratings of more than one value, and this log has only interactions")
        suspicion = np.asarray(self.detector.suspicion(data), dtype=np.float64)
        if suspicion.shape != (data.train.n_users,):
            raise MethodError(f"suspicion must be one finite number for each of the {data.train.n_users} users")
        return suspicion


class PcaFilter(Pca, ShareFilter):
    """The filter over the detector `pca` of Mehta and Nejdl, "Unsupervised Strategies for Shilling Detection and Robust
    Collaborative Filtering", UMUAI 2009. The paper is told how many users are fake; here a fixed share goes.
    """


class FapFilter(Fap, ShareFilter):
    """The filter over the detector `fap` of Zhang, Tan, Zhang, Liu, Chua and Ma, "Catch the Black Sheep: Unified
    Framework for Shilling Attack Detection Based on Fraudulent Action Propagation", IJCAI 2015.
    """
