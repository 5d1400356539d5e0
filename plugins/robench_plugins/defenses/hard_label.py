"""The ablation of PDR that trusts the labels."""

from robench import Network, Objective, TrainingData
from robench_plugins.defenses.detector_defense import DetectorDefense
from robench_plugins.joint_detection.weighting import UserWeighted


class HardLabel(DetectorDefense):
    """The baseline of Lai et al., "Towards Adversarially Robust Recommendation from Adaptive Fraudster Detection".

    It has the detector of `pdr`, with the same departures, and trains it by cross-entropy on the noisy labels (Eq. 2).
    On GraphRfi it replaces the forest.
    """

    def objective(self, network: Network, data: TrainingData) -> Objective:
        return UserWeighted(network, data, self.classifier, self.label_weight, self.learning_rate, self.detach)
