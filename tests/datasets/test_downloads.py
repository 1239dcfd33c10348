"""A download that goes wrong leaves nothing that a later try could take for the file."""

import errno
import hashlib
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from hsrec_geo import InputError
from hsrec_geo.datasets.downloads import Download, fetch

TEXT = "".join(f"u{number},i{number},5,{number}\n" for number in range(300)).encode()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        if self.server.states_length:
            self.send_header("Content-Length", str(len(self.server.content)))
        self.end_headers()
        self.wfile.write(self.server.content[: self.server.cut])

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.content, server.cut, server.states_length = TEXT, None, True
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def failing(number):
    def fail(*_, **__):
        raise OSError(number, os.strerror(number))

    return fail


@pytest.mark.parametrize("known", [True, False], ids=["checksum", "no checksum"])
@pytest.mark.parametrize("states_length", [True, False], ids=["length", "no length"])
@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.zip"])
def test_the_next_try_starts_afresh(server, folder, tmp_path, name, states_length, known):
    public = folder({name: {"t.csv": TEXT} if name == "t.zip" else TEXT}, "public")
    server.content, cache = (public / name).read_bytes(), tmp_path / "cache"
    sha256 = hashlib.sha256(server.content).hexdigest() if known else None
    download = Download(f"{server.url}/{name}", sha256)

    server.cut, server.states_length = len(server.content) // 2, states_length
    with pytest.raises(InputError, match=f"{name} could not be downloaded.*again"):
        fetch(download, cache)
    assert not list(cache.iterdir())
    server.cut, server.states_length = None, True
    assert fetch(download, cache).read_bytes() == server.content


def test_a_file_with_a_checksum_needs_no_stated_length(server, tmp_path):
    server.states_length = False
    download = Download(f"{server.url}/t.csv", hashlib.sha256(TEXT).hexdigest())
    assert fetch(download, tmp_path).read_bytes() == TEXT


@pytest.mark.parametrize(
    ("call", "number"),
    [("os.makedirs", errno.EACCES), ("os.makedirs", errno.EROFS), ("shutil.move", errno.ENOSPC)],
)
def test_a_cache_that_takes_nothing_names_the_way_out(server, tmp_path, monkeypatch, call, number):
    monkeypatch.setattr(call, failing(number))
    with pytest.raises(
        InputError, match=f"t.csv cannot be written.*{os.strerror(number)}.*HSREC_C"
    ):
        fetch(Download(f"{server.url}/t.csv"), tmp_path / "cache")
    assert not list(tmp_path.glob("cache/*"))
