"""The certificate of a classifier, applied to each item of a list."""

import numpy as np

from robench_plugins.certifiers.voting import VotingCertifier


class Bagging(VotingCertifier):
    """The baseline of Jia, Liu, Hu and Gong, "PORE: Provably Robust Recommender Systems against Data Poisoning
    Attacks", USENIX Security 2023.

    A wanted item is certified if it stays ahead of every unwanted one, as a classifier's label must. The authors
    published no code for this baseline, so its form is derived from the same bounds as PORE's.
    """

    def margins(self, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
        return lower - upper[:, :1]
