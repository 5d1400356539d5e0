"""Gowalla and Last.fm, as the papers on top-N recommenders split them."""

from pathlib import Path
from typing import ClassVar

from robench import Dataset
from robench.reading import PublishedData, ReadOptions, RemoteFile, read_ratings, with_held_out

SITE = "https://raw.githubusercontent.com/geon0325/LightGCNpp/a394f79a7aceb8f485f6bcb549b4865fe83f1d49/data"


def _files(folder: str, **checksums: str) -> tuple[RemoteFile, ...]:
    return tuple(RemoteFile(f"{part}.txt", f"{SITE}/{folder}/{part}.txt", sha256) for part, sha256 in checksums.items())


class PublishedSplit(PublishedData):
    def read(self, *paths: Path) -> Dataset:
        return with_held_out(read_ratings(paths[0], ReadOptions(layout="lists")), *paths[1:])


class Gowalla(PublishedSplit):
    """Cho, Myers and Leskovec, "Friendship and Mobility: User Movement in Location-Based Social Networks", KDD 2011.

    1,027,370 check-ins by 29,858 users at 40,981 places. `split: {by: published}` is the split of Lee, Kim and Shin,
    "Revisiting LightGCN", RecSys 2024. With `validation: 0` it is that of NGCF and LightGCN.
    """

    folder: ClassVar[str] = "gowalla"
    files: ClassVar[tuple[RemoteFile, ...]] = _files(
        "gowalla",
        train="d47e01d060624f389956c0b2f89a1ed8c453ea158631cd2b5320c241f3e1a073",
        valid="ddc22c1cd9a7d14fd5cd0c98b1473b614f4323038fef74ae0d28cc9c92a08ba2",
        test="099a2a73924e4b754dc6efd730d764f492321b53c38eb93298850c83acf57be3",
    )
    terms: ClassVar[str] = (
        "No licence is stated, so do not redistribute it. Cite Cho, Myers and Leskovec 2011, and for the split "
        "Wang et al. 2019 and Lee et al. 2024."
    )


class LastFm(PublishedSplit):
    """Cantador, Brusilovsky and Kuflik, "Second Workshop on Information Heterogeneity and Fusion in Recommender
    Systems", RecSys 2011.

    91,779 pairs of 1,885 users and 17,388 artists. `split: {by: published}` is the split of Lee, Kim and Shin,
    "Revisiting LightGCN", RecSys 2024.
    """

    folder: ClassVar[str] = "lastfm"
    files: ClassVar[tuple[RemoteFile, ...]] = _files(
        "lastfm",
        train="1845769cb1a9834692d3cf884de523d23aa126fa6b58eb5f49e9628e8c317705",
        valid="9ae3440becfcbba19d5a5a8298b7933126f89424a468de5765bf1c6f08a9e3eb",
        test="0f0a15e3de2f868554ee1e32190c51db3e0ad0c4138e1428c66ba6de86102755",
    )
    terms: ClassVar[str] = (
        "For non-commercial use. Credit Last.fm, and cite Cantador, Brusilovsky and Kuflik 2011, and for the split "
        "Lee et al. 2024."
    )
