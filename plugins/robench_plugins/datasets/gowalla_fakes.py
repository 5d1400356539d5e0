"""The fake users that were published with PamaCF."""

import hashlib
import json
from pathlib import Path
from typing import ClassVar, Literal

from robench import Dataset, InputError
from robench.reading import PublishedData, RemoteFile, as_dataset, open_text

SITE = "https://raw.githubusercontent.com/Kaike-Zhang/PamaCF/3e44a247dbfa8b6741a576390918ad6eec67efa7/data/Gowalla"
CHECKSUMS = {
    "random": "8be1efa212e99679c27cbab3d3714e8502d72a07cd8a0e4c27f3415fde49ecfa",
    "bandwagon": "403620001d2ccff81f266bdd3f29ae31513f7b088713881341634e84d181566d",
    "dp": "20b2525177d73a4699c33c691dcaa4ee38a8d1a7b4b7be4ab818f608254bceb2",
    "rev": "da45766b8900e1fb25b9a852612da0bfda89fb45e9a143cf5d7bb3fc00b613c7",
}


class GowallaFakes(PublishedData):
    """Zhang, Cao, Wu, Sun, Shen and Cheng, "Understanding and Improving Adversarial Collaborative Filtering for Robust
    Recommendation", NeurIPS 2024.

    Up to 300 fake users who push the items 18443, 34868, 29335, 34106 and 22009 of `gowalla`. They are for the attack
    `imported`, as in `{name: imported, published: dp}`.
    """

    folder: ClassVar[str] = "gowalla-fakes"
    files: ClassVar[tuple[RemoteFile, ...]] = tuple(
        RemoteFile(f"{name}_1.json", f"{SITE}/{name}_1.json", sha256) for name, sha256 in CHECKSUMS.items()
    )
    terms: ClassVar[str] = "No licence is stated, so do not redistribute it. Cite Zhang et al. 2024."

    attack: Literal["random", "bandwagon", "dp", "rev"] = "dp"
    """Which attack made them. `dp` is PoisonT, and `rev` is RevAdv."""

    def read(self, *paths: Path) -> Dataset:
        with open_text(path := paths[list(CHECKSUMS).index(self.attack)]) as file:
            text = file.read()
        # A stored attack's key has only their name, so the content must be the published one.
        if hashlib.sha256(text.encode()).hexdigest() != CHECKSUMS[self.attack]:
            raise InputError(f"{path} is not the published file. Give other profiles to `imported` as its path")
        pairs = [
            (user, item) for user, items in json.loads(text)["fake_users"].items() for item in dict.fromkeys(items)
        ]
        return as_dataset(dict(zip(("user", "item"), zip(*pairs, strict=True), strict=True)))
