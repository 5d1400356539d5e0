"""What PDR and its hard-label ablation share, so that only their loss on the labels differs."""

from abc import abstractmethod
from typing import ClassVar

from pydantic import PositiveFloat
from torch import Tensor, nn

from robench import Defense, GradientRecommender, Model, Network, Objective, Recommender, TrainingData, train

HIDDEN = 32


class DetectorDefense(Defense):
    needs_gradients: ClassVar[bool] = True
    needs_labels: ClassVar[bool] = True

    label_weight: PositiveFloat = 5.0
    """Lambda: the weight of the detector's loss against the recommender's."""
    temperature: PositiveFloat = 2.0
    """T in Eq. 10. Above 1 it makes the detector less sure."""
    detach: bool = False
    """Keep the recommender's loss from training the detector, which otherwise suspects badly fitted users."""
    learning_rate: PositiveFloat = 0.03
    """The detector's largest step size."""

    @abstractmethod
    def objective(self, network: Network, data: TrainingData) -> Objective: ...

    def classifier(self, inputs: int) -> nn.Module:
        return TemperedMlp(inputs, self.temperature)

    def fit(self, recommender: Recommender, data: TrainingData) -> Model:
        assert isinstance(recommender, GradientRecommender)
        return train(recommender, data, self.objective)


class TemperedMlp(nn.Module):
    """Eq. 10. A softmax over two classes is the sigmoid of one logit."""

    def __init__(self, inputs: int, temperature: float) -> None:
        super().__init__()
        self.temperature = temperature
        self.layers = nn.Sequential(nn.Linear(inputs, HIDDEN), nn.ReLU(inplace=True), nn.Linear(HIDDEN, 1))

    def forward(self, inputs: Tensor) -> Tensor:
        return self.layers(inputs).squeeze(1) / self.temperature
