"""Finished conditions on disk: one JSON file each, named by all that decides its content."""

import ast
import functools
import hashlib
import json
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from percept_utils import storage, tables
from percept_utils.experiments.definition import Measurement, Tables

_ROOT = Path(storage.__file__).parent.parent


def digest(value: Any) -> str:
    """A hash of plain data, in which a `Path` stands for the file's content."""
    text = json.dumps(value, sort_keys=True, default=_as_plain_data)
    return hashlib.sha256(text.encode()).hexdigest()


def _as_plain_data(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        return value.to_dict("split")
    # What a user's function depends on cannot be known, so it never matches an earlier one.
    return uuid.uuid4().hex if callable(value) else storage.sha256(value)


@functools.cache
def code_digest(*modules: str) -> str:
    """A hash of these modules and of all that they import from the package, without comments."""
    trees: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        name = waiting.pop()
        stem = _ROOT.joinpath(*name.split("."))
        path = stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")
        if name in trees or not name.startswith("percept_utils.") or not path.is_file():
            continue
        tree = ast.parse(path.read_text(encoding="utf-8"))
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom):
                waiting += [f"{node.module}", *(f"{node.module}.{a.name}" for a in node.names)]
            elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                node.value.value = ""  # a docstring
        trees[name] = ast.unparse(tree)
    return digest(trees)


def store(path: Path, measurement: Measurement, seconds: float, device: str) -> dict[str, Any]:
    entry = {
        "stimuli": measurement.stimuli,
        "seconds": seconds,
        "device": device,
        "tables": {
            name: {"types": tables.column_types(table), "columns": table.to_dict("list")}
            for name, table in measurement.tables.items()
        },
    }
    storage.write_atomically(path, json.dumps(entry))
    return entry


def load(path: Path) -> dict[str, Any] | None:
    """The entry, or None if there is none or a crash of the machine left it damaged."""
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except (FileNotFoundError, ValueError):
        return None


def remembered(compute: Callable[..., Tables], *arguments: Any) -> Tables:
    """Tables that depend only on the arguments, published data, and the function's module."""
    key = digest([compute.__name__, code_digest(compute.__module__), arguments])
    path = storage.cache_folder() / "tables" / f"{key}.json"
    entry = load(path) or store(path, Measurement(compute(*arguments), 0), 0, "")
    return joined_tables([entry])


def joined_tables(entries: list[dict[str, Any]]) -> Tables:
    """Each table, with the entries' rows one after another."""
    parts: dict[str, list[pd.DataFrame]] = {}
    for entry in entries:
        for name, saved in entry["tables"].items():
            table = pd.DataFrame(saved["columns"]).astype(saved["types"])
            parts.setdefault(name, []).append(table)
    return {name: pd.concat(pieces, ignore_index=True) for name, pieces in parts.items()}
