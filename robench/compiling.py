"""numba's compiler, with a cache that follows every file that a kernel can call into."""

import hashlib
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numba
from platformdirs import user_cache_path


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """``numba.njit``, cached in the user's cache folder if that can be written.

    numba watches only a function's own file. Here an edit to any file of its package with ``kernel`` in its path
    starts a new cache, so kernels and their constants belong in such files.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        folder = _cache_folder(function.__module__.partition(".")[0])
        config: Any = numba.config
        usual, config.CACHE_DIR = config.CACHE_DIR, folder
        try:
            return numba.njit(cache=bool(folder), nogil=True, **options)(function)
        finally:
            config.CACHE_DIR = usual

    return decorate


@cache
def _cache_folder(package: str) -> str:
    digest = hashlib.sha256(Path(__file__).read_bytes())
    for root in map(Path, getattr(sys.modules[package], "__path__", [])):
        for file in sorted(root.rglob("*.py")):
            if "kernel" in str(file.relative_to(root)):
                digest.update(file.read_bytes())
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("robench") / "kernels") / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError:
        return ""
    return str(folder)
