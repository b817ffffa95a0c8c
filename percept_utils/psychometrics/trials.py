"""Files of trials to one tidy table."""

import glob
import os
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from percept_utils.sheets import Sheet, read_sheet, to_numbers
from percept_utils.storage import StrPath

#: The columns of a table of trials that are not conditions.
ROLES = ("intensity", "correct", "participant", "image")

_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
_UNANSWERED = ("", "-", "--", "na", "n/a", "n.a.", "#n/a", "nan", "none", "null")
_ANSWERS = {"true": "1", "yes": "1", "correct": "1", "false": "0", "no": "0", "incorrect": "0"}
_PSYCHOPY_CORRECT = "correct_or_incorrect"  # in the Wallis lab's session files


class TrialsWarning(UserWarning):
    """Some rows of the files are not in the table."""


def read_trials(
    path: StrPath | Iterable[StrPath],
    intensity: str = "reach",
    correct: str = "correct",
    participant: str | None = None,
    image: str | None = None,
    conditions: Sequence[str] | None = None,
) -> pd.DataFrame:
    """Read a file, a list of files, a folder or a pattern such as `data/*.csv`.

    The arguments name the files' columns, in any case. The table has the columns `intensity`,
    `correct` (0 or 1), `participant` and `image` (text) where given, then the conditions under
    their own names. Unanswered trials are dropped, and a warning counts them.
    """
    conditions = [conditions] if isinstance(conditions, str) else list(conditions or [])
    if clashes := set(conditions) & set(ROLES):
        raise ValueError(f"A condition cannot be called {clashes.pop()!r}; rename that column.")
    labels = {role: name for role, name in [("participant", participant), ("image", image)] if name}
    labels |= {name: name for name in conditions}

    parts, files = [], trial_files(path)
    dropped: Counter[str] = Counter()
    for file in files:
        sheet = read_sheet(file, [intensity, correct, *labels.values()])
        answered = _answered_trials(sheet, intensity, correct, labels)
        if len(answered) < len(sheet.cells):
            dropped[file.name] += len(sheet.cells) - len(answered)
        if len(answered):
            parts.append(answered)
    if not parts:
        raise ValueError(
            f"No trial has an answer in column {correct!r} of {_few(map(str, files))}."
        )
    trials = pd.concat(parts, ignore_index=True)
    for name in labels:
        trials[name] = _labels(trials[name], labels[name], as_numbers=name in conditions)
    if dropped:
        where = _few(f"{count:,} in {name}" for name, count in dropped.items())
        message = f"Dropped {sum(dropped.values()):,} unanswered trials ({where})."
        warnings.warn(message, TrialsWarning, stacklevel=2)
    return trials


def trial_files(path: StrPath | Iterable[StrPath]) -> list[Path]:
    """The files that `read_trials` would read, each once."""
    files: dict[Path, Path] = {}
    for item in [path] if isinstance(path, str | os.PathLike) else path:
        place = Path(item).expanduser()
        if place.is_dir():  # without hidden files and the lock files of open workbooks
            found = [p for p in place.glob("[!.~]*") if p.suffix.lower() in _SUFFIXES]
        else:
            found = [place] if place.exists() else list(map(Path, glob.glob(str(place))))  # noqa: PTH207
        if not found:
            raise FileNotFoundError(f"There is no file of trials at {item}.")
        files |= {file.resolve(): file for file in sorted(found)}
    if not files:
        raise ValueError("The list of files is empty.")
    return list(files.values())


def _few(items: Iterable[str]) -> str:
    items = list(items)
    return ", ".join(items[:5]) + (f" and {len(items) - 5} more files" if len(items) > 5 else "")


def _answered_trials(
    sheet: Sheet, intensity: str, correct: str, labels: dict[str, str]
) -> pd.DataFrame:
    if not sheet.has(correct):
        if sheet.header[-2:] == ["ran", "order"]:  # PsychoPy adds the rest at the first response
            return pd.DataFrame()
        if correct == "correct" and sheet.has(_PSYCHOPY_CORRECT):
            correct = _PSYCHOPY_CORRECT
    answers = sheet.column(correct)
    answers = answers[~answers.str.casefold().isin(_UNANSWERED)]
    scores = to_numbers(answers.map(lambda text: _ANSWERS.get(text.casefold(), text)))
    sheet.refuse(answers, ~scores.isin([0, 1]), "is not 0, 1, True or False")
    levels = sheet.column(intensity)[answers.index]
    table = {"intensity": sheet.numbers(levels), "correct": scores.astype(int)}
    why = "is negative; intensities are linear, not in dB or log units"
    sheet.refuse(levels, table["intensity"] < 0, why)
    for name, column in labels.items():
        table[name] = text = sheet.column(column)[answers.index]
        sheet.refuse(text, text.isin(["", "--"]), "is blank, but the trial has an answer")
    return pd.DataFrame(table)


def _labels(text: pd.Series, column: str, as_numbers: bool) -> pd.Series:
    """Text, or numbers if every value is one, so that 3, 3.0 and 3,0 are the same condition."""
    distinct = pd.Series(text.unique(), dtype=object)
    if (
        as_numbers
        and np.isfinite(to_numbers(distinct)).all()
        and not distinct.str.match(r"0\d").any()
    ):
        return to_numbers(text)
    plain = distinct.str.casefold().str.replace(r"^(\d+)[.,]0+$", r"\1", regex=True)
    if plain.duplicated().any():
        first, second, *_ = distinct[plain == plain[plain.duplicated()].iloc[0]]
        raise ValueError(
            f"Column {column!r} holds both {first!r} and {second!r}. Spell them alike if they are "
            "the same, or rename one if they are not."
        )
    return text.astype(str)
