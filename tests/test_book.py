import shutil

import pytest

from percept_utils.experiments.catalogue import CONTEXT_TASKS
from tools import book, chapters


@pytest.mark.parametrize("name", chapters.names())
def test_a_notebook_is_generated_from_its_markdown(name):
    generated = (chapters.CHAPTERS / f"{name}.ipynb").read_text(encoding="utf-8")
    assert generated == chapters.notebook_text(name), "run `make notebooks`"


def figures_and_notices(name, folder):
    notebook = chapters.execute(chapters.CHAPTERS / f"{name}.ipynb", "smoke", folder)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    pages = [output.get("data", {}).get("text/html", "") for output in outputs]
    return [[page for page in pages if mark in page] for mark in ("<img ", 'role="note"')]


@pytest.mark.parametrize("name", chapters.names())
def test_a_chapter_runs_at_smoke_scale(name, tmp_path):
    figures, _ = figures_and_notices(name, tmp_path)
    assert len(figures) >= 3


@pytest.mark.parametrize("name", sorted(set(chapters.names()) - set(CONTEXT_TASKS)))
def test_without_data_a_chapter_says_what_is_recorded(name, tmp_path, no_data):
    _, notices = figures_and_notices(name, tmp_path)
    assert any("recorded, not computed" in notice for notice in notices)


PAGES = sorted((chapters.ROOT / "book").glob("*.md"))


@pytest.mark.parametrize("page", [p.name for p in PAGES if b"{code-cell}" in p.read_bytes()])
def test_the_examples_of_a_page_run(page, tmp_path, no_data):
    notebook = chapters.execute(chapters.ROOT / "book" / page, "smoke", tmp_path)
    assert notebook.cells[-1].get("outputs") or notebook.cells[-2].outputs


@pytest.fixture
def build_page(tmp_path, no_data):
    """Builds a book of one page with the real configuration, and gives the exit status."""
    root = tmp_path / "book"
    (root / "book" / "static").mkdir(parents=True)
    shutil.copy(chapters.ROOT / "_config.yml", root)
    (root / "_toc.yml").write_text("format: jb-book\nroot: page\n")
    header = (chapters.CHAPTERS / "contrast.md").read_text(encoding="utf-8").split("\n# ")[0]

    def build(code, text="", options=""):
        page = f"{header.replace('---', '---' + options, 1)}\n# Page\n\n{text}\n\n"
        (root / "page.md").write_text(f"{page}```{{code-cell}}\n{code}\n```\n")
        return book.build(root)

    build.root = root
    return build


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (("1 / 0",), "ZeroDivisionError"),
        (("import sys; print('oh', file=sys.stderr)",), "stderr"),
        (("1", "[dead](nowhere.md)"), "nowhere"),
        (("import time; time.sleep(20)", "", "\nmystnb:\n  execution_timeout: 1"), "timed out"),
    ],
)
def test_a_fault_fails_the_build(build_page, capfd, fault, message):
    assert build_page(*fault) != 0
    assert message in "".join(capfd.readouterr())


def test_a_changed_package_executes_the_chapters_again(build_page):
    code, counter = "open('runs', 'a').write('x')", build_page.root / "runs"
    assert (build_page(code), build_page(code), counter.read_text()) == (0, 0, "x")
    (build_page.root / "percept_utils").mkdir()
    (build_page.root / "percept_utils" / "new.py").write_text("")
    assert (build_page(code), counter.read_text()) == (0, "xx")
