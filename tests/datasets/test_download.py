"""Downloads, against a server of our own on the loopback address."""

import hashlib
import http.server
import threading

import pytest

from percept_utils import datasets, storage
from percept_utils.datasets import download

CONTENT = b"frequency,sensitivity\n" * 100
PATH = "lab/study/0123/a file.csv"


@pytest.fixture(autouse=True)
def registry(monkeypatch):
    files = {"study": {PATH: hashlib.sha256(CONTENT).hexdigest()}}
    monkeypatch.setattr(download, "registry", lambda: files)


@pytest.fixture
def server(monkeypatch):
    """Gives each request the next of its `answers`, repeating the last."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            host.asked.append(self.path)
            answer = host.answers[min(len(host.asked), len(host.answers)) - 1]
            body = {"cut": CONTENT[:50], "corrupt": CONTENT[::-1]}.get(answer, CONTENT)
            self.send_response(answer if isinstance(answer, int) else 200)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as host:
        host.asked, host.answers = [], [200]
        threading.Thread(target=host.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("PERCEPT_DATA", f"http://127.0.0.1:{host.server_port}/mirror")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield host
        host.shutdown()


def cached_files():
    return [path for path in storage.cache_folder().rglob("*") if path.is_file()]


def test_a_file_is_downloaded_once_and_quietly(server, capfd):
    assert datasets.fetch("study") == datasets.fetch("study") == cached_files()
    assert cached_files()[0].read_bytes() == CONTENT
    assert server.asked == ["/mirror/lab/study/0123/a%20file.csv"]
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("trouble", [429, 503, "cut", "corrupt"])
def test_passing_trouble_is_outlasted(server, trouble):
    server.answers = [trouble, 200]
    assert datasets.fetch("study")[0].read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("trouble", "cause"), [(404, "answered 404"), ("cut", "cut short"), ("corrupt", "hash")]
)
def test_lasting_trouble_is_named_and_leaves_nothing(server, trouble, cause):
    server.answers = [trouble]
    with pytest.raises(datasets.DataUnavailable, match=f"{cause}.*{download.HOST}.*PERCEPT_DATA"):
        datasets.fetch("study")
    assert cached_files() == []


def test_a_damaged_cached_file_is_replaced(server):
    datasets.fetch("study")[0].write_bytes(b"damaged")
    assert datasets.fetch("study")[0].read_bytes() == CONTENT


def test_a_host_that_is_down_is_named(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(datasets.DataUnavailable, match="cannot be reached"):
        datasets.fetch("study")


def test_a_folder_is_checked_and_used_in_place(tmp_path, monkeypatch):
    monkeypatch.setenv("PERCEPT_DATA", str(tmp_path))
    with pytest.raises(datasets.DataUnavailable, match="missing"):
        datasets.fetch("study")
    (tmp_path / PATH).parent.mkdir(parents=True)
    (tmp_path / PATH).write_bytes(CONTENT[1:])
    with pytest.raises(datasets.DataUnavailable, match="hash"):
        datasets.fetch("study")
    (tmp_path / PATH).write_bytes(CONTENT)
    assert datasets.fetch("study") == [tmp_path / PATH]


def test_an_unknown_data_set_lists_the_known():
    with pytest.raises(ValueError, match="Valid names: study"):
        datasets.fetch("other")
