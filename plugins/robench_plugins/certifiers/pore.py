"""The joint certificate of a top-N list."""

import numpy as np

from robench_plugins.certifiers.voting import VotingCertifier


class Pore(VotingCertifier):
    """Jia, Liu, Hu and Gong, "PORE: Provably Robust Recommender Systems against Data Poisoning Attacks", USENIX
    Security 2023.

    To leave fewer than r wanted items in a top N, an attacker must lift N - r + 1 others level with the r-th of them.
    It can add at most sigma to one item and N' * sigma to all together. This is the paper's condition, rearranged.

    Additions: `bounds: conditional`, and a ceiling on the hit ratio of promoted targets. With `reference: clean` the
    paper's confidence level is halved, because the items to certify then depend on the votes.
    """

    def margins(self, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
        margins = np.empty_like(lower)
        for r in range(1, self.top + 1):
            gaps = np.maximum(lower[:, r - 1, None] - upper[:, : self.top - r + 1], 0)
            margins[:, r - 1] = np.maximum(gaps.max(1), gaps.sum(1) / self.base_top)
        return margins
