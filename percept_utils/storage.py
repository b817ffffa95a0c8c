"""Where files live, and how they are written without ever being seen half-done."""

import hashlib
import os
import uuid
from pathlib import Path

StrPath = str | os.PathLike[str]

_PACKAGE = Path(__file__).parent
# A wheel carries data/ inside the package; a checkout keeps it beside the package.
DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent / "data"


def cache_folder() -> Path:
    """The folder for downloads and finished conditions: `PERCEPT_CACHE`, if that is set."""
    return Path(os.environ.get("PERCEPT_CACHE") or "~/.cache/percept").expanduser()


def write_atomically(path: Path, text: str) -> None:
    """Replace `path` in one step, whoever else is reading or writing it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        draft.write_text(text, encoding="utf-8", newline="")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
