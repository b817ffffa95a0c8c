import openpyxl
import pandas as pd
import pytest

from percept_utils import psychometrics

COLUMNS = {"participant": "participant", "image": "image_name", "conditions": ["kind", "grain"]}
CLEAN = """reach,correct,participant,image_name,kind,grain
0.5,0,01,0387,scenes,3
1.25,1,01,cat,textures,3
8,1,02,0387,scenes,10
"""
EXPECTED = {
    "intensity": [0.5, 1.25, 8],
    "correct": [0, 1, 1],
    "participant": ["01", "01", "02"],
    "image": ["0387", "cat", "0387"],
    "kind": ["scenes", "textures", "scenes"],
    "grain": [3, 3, 10],
}


@pytest.fixture
def read(tmp_path):
    def from_text(text, **columns):
        (tmp_path / "trials.csv").write_text(text, encoding="utf-8", newline="")
        return psychometrics.read_trials(tmp_path / "trials.csv", **COLUMNS | columns)

    return from_text


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ", "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Session of 3 May, room 2\n\n" + CLEAN.replace("\n", "\n,,,,,\n\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("reach,correct", "Reach , CORRECT").replace("image_name", "Image Name"),
        CLEAN.replace(",0,", ",False,").replace(",1,", ",TRUE,"),
        CLEAN.replace(",0,", ",0.0,").replace(",1,", ",1.0,").replace(",3\n", ",3.0\n", 1),
        CLEAN.replace("\n", ",\n"),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_table(read, text):
    assert read(text).to_dict("list") == EXPECTED


def test_a_workbook_and_several_files(tmp_path):
    header, *rows = (line.split(",") for line in CLEAN.splitlines())
    workbook = openpyxl.Workbook()
    workbook.active.append(["notes"])
    sheet = workbook.create_sheet("trials")
    for row in [["Title"], [], header, [0.5, False, *rows[0][2:5], 3]]:
        sheet.append(row)
    workbook.save(tmp_path / "a.xlsx")
    pd.DataFrame(rows[1:], columns=header).iloc[:, ::-1].to_csv(tmp_path / "b.tsv", sep="\t")
    for path in (tmp_path, tmp_path / "[ab].*", [tmp_path / "a.xlsx", tmp_path / "b.tsv"]):
        assert psychometrics.read_trials(path, **COLUMNS).to_dict("list") == EXPECTED


def test_unanswered_trials_are_counted_aloud(read):
    with pytest.warns(psychometrics.TrialsWarning, match=r"Dropped 2 .*trials\.csv"):
        trials = read(CLEAN + "2,,01,cat,scenes,3\n--,--,--,--,--,--\n")
    assert trials.to_dict("list") == EXPECTED


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("reach,", "level,", "trials.csv has no column 'reach'. Its columns are: level, correct"),
        ("1.25", "-1.25", "trials.csv, column 'reach', row 3: '-1.25' is negative"),
        ("1.25", "high", "trials.csv, column 'reach', row 3: 'high' is not a number"),
        ("8,1", "8,2", "trials.csv, column 'correct', row 4: '2' is not 0, 1"),
        ("cat", "", "trials.csv, column 'image_name', row 3: '' is blank"),
        ("1.25", "1,25", "trials.csv, row 3: 7 values under 6"),
        ("1.25", '"1,250"', "row 3: '1,250' may be a decimal or thousands"),
        ("textures", "Scenes", "'kind' holds both 'scenes' and 'Scenes'"),
    ],
)
def test_a_fault_is_located(read, old, new, message):
    with pytest.raises(ValueError, match=message):
        read(CLEAN.replace(old, new))


def test_psychopys_session_files_give_the_labs_own_table(data):
    columns = COLUMNS | {"conditions": ["image_condition", "grain"], "participant": None}
    processed = psychometrics.read_trials(data("eidolon_pilot", "demo_data_full.csv"), **columns)
    with pytest.warns(psychometrics.TrialsWarning):
        raw = psychometrics.read_trials(data("eidolon_pilot", "raw_data/*.csv"), **columns)
    assert len(raw) == 10_382 and "0387" in set(raw["image"])
    assert raw.value_counts().to_dict() == processed.value_counts().to_dict()
