"""Other people's data: found by name, checked against its hash, and downloaded only once."""

import csv
import functools
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote

import pooch
import requests
from urllib3.util import Retry

from percept_utils import checks, storage

HOST = "https://raw.githubusercontent.com/"
_THREADS = 4  # the host limits request rates
_TIMEOUT_SECONDS = (5, 60)  # to connect, and between bytes
_BUSY = (429, 500, 502, 503, 504)


class DataUnavailable(OSError):
    """A data set cannot be had, or is not the published one."""


@functools.cache
def registry() -> dict[str, dict[str, str]]:
    """{data set: {path on the host: SHA-256}}"""
    found: dict[str, dict[str, str]] = {}
    with (storage.DATA / "datasets" / "files.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            found.setdefault(row["dataset"], {})[row["path"]] = row["sha256"]
    return found


def fetch(name: str, pattern: str = "*") -> list[Path]:
    """Local paths of the data set's files that match `pattern`, such as `raw_data/*.csv`.

    `PERCEPT_DATA` names a folder or base URL to use in place of the public host.
    """
    checks.one_of("data set", name, registry())
    files = {p: h for p, h in sorted(registry()[name].items()) if PurePosixPath(p).match(pattern)}
    if not files:
        raise ValueError(f"No file of the data set {name} matches {pattern!r}.")
    source = os.environ.get("PERCEPT_DATA") or HOST
    is_url = source.startswith(("http://", "https://"))

    def get(path: str) -> Path:
        try:
            return (_download if is_url else _find)(source, path, files[path])
        except (OSError, ValueError) as error:
            raise DataUnavailable(
                f"Cannot get the data set {name}: {_cause(error)}. Its address is {HOST}{path}. "
                "PERCEPT_DATA names a folder or base URL to use in place of that host; it is "
                f"{'not set' if source == HOST else source}."
            ) from error

    first, *others = files
    paths = [get(first)]  # alone, so that a host out of reach costs one attempt
    with ThreadPoolExecutor(_THREADS) as pool:
        return paths + list(pool.map(get, others))


def _find(folder: str, path: str, sha256: str) -> Path:
    local = Path(folder, path).expanduser()
    if storage.sha256(local) != sha256:
        raise ValueError
    return local


def _download(base: str, path: str, sha256: str) -> Path:
    pooch.get_logger().setLevel("WARNING")
    store = pooch.Pooch(
        storage.cache_folder() / "datasets",
        base_url="",
        registry={path: sha256},
        urls={path: f"{base.rstrip('/')}/{quote(path)}"},
        retry_if_failed=1,  # a transfer that was cut short or corrupted
    )
    (store.abspath / path).parent.mkdir(parents=True, exist_ok=True)
    return Path(store.fetch(path, downloader=_transfer))


def _transfer(url: str, destination: str, _: Any) -> None:
    retry = Retry(total=6, connect=0, read=0, other=0, backoff_factor=0.5, status_forcelist=_BUSY)
    with requests.Session() as session:
        session.mount(url, requests.adapters.HTTPAdapter(max_retries=retry))
        try:
            response = session.get(url, timeout=_TIMEOUT_SECONDS)
        # These are raised as plain OSErrors, which pooch does not try again.
        except requests.exceptions.RetryError as error:
            raise OSError("the host stayed busy") from error
        except (requests.ConnectionError, requests.Timeout) as error:
            raise OSError("the host cannot be reached") from error
    if not response.ok:
        raise OSError(f"the host answered {response.status_code}")
    Path(destination).write_bytes(response.content)


def _cause(error: Exception) -> str:
    if isinstance(error, requests.RequestException):
        return "the transfer was cut short"
    if isinstance(error, ValueError):
        return "a file's hash is not that of the published file"
    return "a file is missing" if isinstance(error, FileNotFoundError) else str(error)
