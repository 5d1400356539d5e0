"""Data sets whose files are published elsewhere: finding them on this machine, and fetching them."""

import logging
import os
import shutil
import zipfile
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar

from pydantic import PositiveInt

from robench.contracts.source import DataSource
from robench.data.dataset import Dataset
from robench.errors import InputError


@dataclass(frozen=True)
class RemoteFile:
    name: str
    """Its name in the data set's folder. It is found with or without a final ``.gz``."""
    url: str | None = None
    """None if it cannot be downloaded."""
    sha256: str | None = None
    """Of the download."""
    member: str | None = None
    """Its path inside the download, if that is a zip archive."""


class PublishedData(DataSource):
    """A data set that lives in ``$ROBENCH_DATA/NAME/`` or in the user's cache, where ``robench data fetch`` puts it."""

    folder: ClassVar[str]
    """The name under which the data set is registered."""
    files: ClassVar[tuple[RemoteFile, ...]]
    terms: ClassVar[str]
    """Whom to credit, what use is allowed, and where to ask for files that cannot be downloaded."""

    core: PositiveInt = 1
    """Drop users and items with fewer ratings than this, until none is left."""
    min_rating: float | None = None
    """Keep only the ratings from this value up. `core` applies after it."""
    times: bool = True
    """False drops the timestamps."""

    @abstractmethod
    def read(self, *paths: Path) -> Dataset:
        """Read the files, which come in the order of ``files``."""

    def load(self) -> Dataset:
        if not (paths := self.find()):
            raise InputError(f"the data set '{self.folder}' is not on this machine. {self._how_to_get()}")
        dataset = self.read(*paths)
        if not self.times:
            dataset = replace(dataset, ratings=replace(dataset.ratings, times=None))
        if self.min_rating is not None:
            dataset = dataset.rated_at_least(self.min_rating)
        return dataset.core(self.core) if self.core > 1 else dataset

    def find(self) -> list[Path]:
        """The files in the first folder that has them all, or an empty list."""
        root = os.environ.get("ROBENCH_DATA")
        return (self._files_in(Path(root).expanduser() / self.folder) if root else []) or self._files_in(self._cache())

    def fetch(self, mirror: str | None = None, tell: Callable[[str], None] = print) -> list[Path]:
        """Download the files into the cache. They appear there only once all are checked and have been read."""
        urls = [file.url for file in self.files if file.url]
        if len(urls) < len(self.files):
            raise InputError(f"the data set '{self.folder}' cannot be downloaded. {self._how_to_get()}")
        if mirror:
            urls = [f"{mirror.rstrip('/')}/{url.rpartition('/')[2]}" for url in urls]
        cache = self._cache()
        try:
            cache.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(prefix=".partial-", dir=cache.parent) as scratch:
                paths = [_download(file, url, Path(scratch), tell) for file, url in zip(self.files, urls, strict=True)]
                try:
                    self.read(*paths)
                except InputError as error:
                    problem = str(error).removeprefix(scratch + os.sep)
                    raise InputError(f"the download is not the data set '{self.folder}': {problem}") from None
                cache.mkdir(exist_ok=True)
                # A file that is there already may have been put there by hand.
                return [kept if (kept := cache / path.name).exists() else path.replace(kept) for path in paths]
        except OSError as error:  # the errors of requests are among these
            raise InputError(f"could not fetch '{self.folder}': {error}. Try again, or {self._by_hand()}") from None

    def _cache(self) -> Path:
        import pooch  # slow to import

        return Path(pooch.os_cache("robench")) / self.folder

    def _files_in(self, folder: Path) -> list[Path]:
        stems = [file.name.removesuffix(".gz") for file in self.files]
        found = [[path for path in (folder / stem, folder / f"{stem}.gz") if path.is_file()] for stem in stems]
        return [paths[0] for paths in found] if all(found) else []

    def _by_hand(self) -> str:
        names = " and ".join(file.name for file in self.files)
        return f"put {names} (gzipped or not) in $ROBENCH_DATA/{self.folder}/ or in {self._cache()}"

    def _how_to_get(self) -> str:
        if all(file.url for file in self.files):
            return f"Run `robench data fetch {self.folder}`, or {self._by_hand()}"
        return f"{self.terms} Then {self._by_hand()}"


def _download(file: RemoteFile, url: str, scratch: Path, tell: Callable[[str], None]) -> Path:
    import pooch

    if not url.startswith(("https://", "http://")):
        raise InputError(f"cannot download '{url}': the address must start with https:// or http://")
    tell(f"Downloading {url}")
    pooch.get_logger().setLevel(logging.WARNING)
    download = Path(pooch.retrieve(url, None, "download", scratch, progressbar=True))
    digest = pooch.file_hash(str(download))
    if file.sha256 not in (None, digest):
        raise InputError(
            f"{url} has the SHA-256 checksum {digest}, not {file.sha256}. "
            "It is damaged or has changed, and was not kept"
        )
    tell(f"SHA-256 {digest}: {'as published' if file.sha256 else 'none is published to compare it with'}")
    target = scratch / file.name
    if file.member is None:
        return download.replace(target)
    try:
        with zipfile.ZipFile(download) as archive, archive.open(file.member) as member, target.open("wb") as copy:
            shutil.copyfileobj(member, copy)
    except zipfile.BadZipFile, KeyError:
        raise InputError(f"{url} is not a sound zip archive that holds {file.member}, and was not kept") from None
    download.unlink()
    return target
