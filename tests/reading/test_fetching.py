"""Downloads, from a server on the loopback interface."""

import gzip
import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import ClassVar

import pytest

from robench import InputError
from robench.cli.data import fetch
from robench.reading import PublishedData, RemoteFile, read_ratings

LOG = b"1 1 2\n1 2 4\n2 1 3.5\n"


def zipped(member):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo(member), LOG)
    return content.getvalue()


PAGES = {
    "/log.txt": LOG,
    "/cut.txt": LOG,
    "/log.zip": zipped("inner/log.txt"),
    "/filmtrust.zip": zipped("ratings.txt"),
    "/ml-100k.zip": zipped("ml-100k/u.data"),
    "/login.txt": b"<html>\n<p>Please log in first</p>\n</html>\n",
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = PAGES.get(self.path, b"")
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", str(len(body) + 99 * (self.path == "/cut.txt")))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def site():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
    monkeypatch.setenv("ROBENCH_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return tmp_path / "cache"


def source(*remote_files):
    class Tiny(PublishedData):
        folder: ClassVar = "tiny"
        files: ClassVar = remote_files
        terms: ClassVar = "Ask Ann."

        def read(self, *paths):
            return read_ratings(paths[0])

    return Tiny()


def test_a_checked_member_lands_in_the_cache(site, cache):
    tiny = source(
        RemoteFile("log.txt", f"{site}/log.zip", hashlib.sha256(PAGES["/log.zip"]).hexdigest(), "inner/log.txt")
    )
    with pytest.raises(InputError, match=r"robench data fetch tiny.*ROBENCH_DATA/tiny"):
        tiny.load()
    assert tiny.fetch() == [cache / "tiny" / "log.txt"]
    assert sorted(cache.rglob("*")) == [cache / "tiny", cache / "tiny" / "log.txt"]
    assert tiny.load().ratings.values.tolist() == [2, 4, 3.5]


@pytest.mark.parametrize(
    ("page", "details", "message"),
    [
        ("log.txt", {"sha256": "0" * 64}, "checksum"),
        ("cut.txt", {}, "could not fetch"),
        ("gone.txt", {}, "404"),
        ("log.zip", {"member": "other"}, "holds other"),
        ("log.txt", {"member": "log.txt"}, "zip archive"),
        ("login.txt", {}, "not the data set"),
    ],
)
def test_a_failed_download_leaves_nothing(site, cache, page, details, message):
    tiny = source(RemoteFile("a.txt", f"{site}/{page}", **details), RemoteFile("b.txt", f"{site}/log.txt"))
    with pytest.raises(InputError, match=message):
        tiny.fetch()
    assert not list(cache.iterdir())


def test_an_interrupt_leaves_nothing(site, cache):
    def interrupt(message):
        if message.startswith("SHA-256"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        source(RemoteFile("log.txt", f"{site}/log.txt")).fetch(tell=interrupt)
    assert not list(cache.iterdir())


def test_the_data_folder_comes_before_the_cache(site, tmp_path):
    tiny = source(RemoteFile("log.txt", f"{site}/log.txt"))
    tiny.fetch()
    (tmp_path / "data" / "tiny").mkdir(parents=True)
    (tmp_path / "data" / "tiny" / "log.txt.gz").write_bytes(gzip.compress(b"1 1 5\n"))
    assert tiny.load().ratings.values.tolist() == [5]


def test_the_command_shows_terms_and_progress_and_fetches_once(site, cache, capsys):
    fetch("filmtrust", mirror=site)
    out, err = capsys.readouterr()
    assert out == f"{cache / 'filmtrust' / 'ratings.txt'}\n"
    assert all(part in err for part in ["Terms: ", "100%", hashlib.sha256(PAGES["/filmtrust.zip"]).hexdigest()])
    fetch("filmtrust", mirror=f"{site}/nothing")
    assert capsys.readouterr().out == out


@pytest.mark.parametrize(
    ("name", "message"),
    [("ml-100k", "checksum"), ("yelpchi", "Ask its authors"), ("synthetic", "no files"), ("ml100k", "did you mean")],
)
def test_the_command_refuses(site, name, message):
    with pytest.raises(InputError, match=message):
        fetch(name, mirror=site)
