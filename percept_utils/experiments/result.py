"""The tables and provenance of a run, in memory and as a folder of CSV and JSON."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from percept_utils import checks, storage, tables
from percept_utils.experiments.catalogue import NAMES
from percept_utils.experiments.definition import Tables
from percept_utils.storage import StrPath

FORMAT = 1
_INDEX = "provenance.json"
_IDENTITY = ("experiment", "network", "weights_hash", "settings", "seed", "inputs_hash")


@dataclass(frozen=True, repr=False)
class Result:
    tables: Tables
    provenance: dict[str, Any]

    @property
    def network(self) -> str:
        return self.provenance["network"]

    @property
    def settings(self) -> dict[str, Any]:
        return self.provenance["settings"]

    def __repr__(self) -> str:
        on = f" on {self.network}" if self.network else ""
        return f"<Result of {self.provenance['experiment']}{on}: {', '.join(self.tables)}>"

    def save(self, folder: StrPath) -> None:
        """Write a CSV file per table, and provenance.json. Another run is never overwritten."""
        folder = Path(folder)
        check_destination(folder, self.provenance)
        types = {name: tables.column_types(table) for name, table in self.tables.items()}
        index = {"format": FORMAT, **self.provenance, "tables": types}
        # The index goes first: it marks the folder as this run's if saving is interrupted.
        storage.write_atomically(folder / _INDEX, json.dumps(index, indent=1) + "\n")
        for name, table in self.tables.items():
            tables.write_csv(table, folder / f"{name}.csv")

    @classmethod
    def load(cls, folder: StrPath) -> "Result":
        """Open what `save` or `percept run --out` wrote."""
        provenance = _read_index(Path(folder))
        types = provenance.pop("tables")
        found = {n: tables.read_csv(Path(folder, f"{n}.csv"), t) for n, t in types.items()}
        return cls(found, provenance)


def _read_index(folder: Path) -> dict[str, Any]:
    path = folder / _INDEX
    if not path.is_file():
        raise FileNotFoundError(f"{folder} holds no result: it has no {_INDEX}.")
    try:
        index = json.loads(path.read_text(encoding="utf-8"))
        version = index.pop("format")
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"{path} is damaged, or is not the index of a result.") from error
    if version != FORMAT:
        raise ValueError(f"{folder} has format {version}; upgrade percept_utils to open it.")
    return index


def check_destination(folder: Path, provenance: dict[str, Any]) -> None:
    """Refuse a folder in which saving this run could replace anything but the same run."""
    if (folder / _INDEX).is_file():
        there = _read_index(folder)
        if differing := [key for key in _IDENTITY if there.get(key) != provenance[key]]:
            raise FileExistsError(
                f"{folder} holds a result with other {', '.join(differing)}. Choose a new folder."
            )
    elif folder.is_file() or any(folder.glob("*.csv")):
        raise FileExistsError(f"{folder} is a file or holds CSV files. Choose a new folder.")


def recorded(experiment: str) -> list[Result]:
    """The runs of an experiment that ship with the package, largest first."""
    checks.one_of("experiment", experiment, NAMES)
    indexes = sorted((storage.DATA / "results" / experiment).glob(f"*/{_INDEX}"))
    results = [Result.load(index.parent) for index in indexes]
    return sorted(results, key=lambda result: -result.provenance["stimuli"])
