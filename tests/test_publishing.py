import base64
import io
import re
import shutil

import pandas as pd
import pytest
import yaml

from percept_utils import __version__, notebook, plots
from tools import address, book, chapters

URL = "https://github.com/a-lab/a.book"


@pytest.fixture
def root(tmp_path, no_data):
    for name in ("_config.yml", "CITATION.cff"):
        shutil.copy(address.ROOT / name, tmp_path)
    return tmp_path


def test_one_address_reaches_the_button_the_set_up_cell_and_the_citation(root, monkeypatch):
    address.write("https://github.com/an/earlier", root)
    address.write(f"{URL}.git", root)
    citation = yaml.safe_load((root / "CITATION.cff").read_text())
    assert (citation["repository-code"], citation["version"]) == (URL, __version__)
    assert "earlier" not in (root / "CITATION.cff").read_text()

    (root / "book" / "static").mkdir(parents=True)
    (root / "chapters").mkdir()
    (root / "book" / "cite.md").write_text("# Cite\n\nEDITION\n")
    (root / "chapters" / "one.md").write_text("# One\n\nText.\n")
    (root / "_toc.yml").write_text(
        "format: jb-book\nroot: book/cite\nchapters:\n- file: chapters/one"
    )
    assert book.build(root) == 0
    button = "https://colab.research.google.com/github/a-lab/a.book/blob/main/chapters/one.ipynb"
    assert button in (root / "_build/html/chapters/one.html").read_text(encoding="utf-8")
    assert URL in (root / "_build/html/book/cite.html").read_text(encoding="utf-8")

    monkeypatch.setattr(chapters, "repository", lambda: {"url": URL})
    assert all(URL in chapters.notebook_text(name) for name in chapters.names())


def test_without_an_address_there_is_no_button(root):
    (root / "_config.yml").write_text('repository:\n  url: ""\n  branch: main\n')
    with pytest.raises(ValueError, match="OWNER/NAME"):
        address.write("git@example.org:book", root)
    assert not address.colab_link("contrast", root)


def test_a_plot_offers_its_table_with_text_as_text(monkeypatch):
    shown = []
    monkeypatch.setattr("percept_utils.notebook.output.display", lambda x, **_: shown.append(x))
    table = pd.DataFrame({"model": ["=1+1", "b"], "share": 0.5, "lower": 0.25, "upper": 0.75})
    notebook.figure(plots.distances.shares(table, "model", "Share", []), "Shares.", "<b>")
    (data,) = re.findall('text/csv;base64,([^"]*)', shown[-1].data)
    saved = pd.read_csv(io.BytesIO(base64.b64decode(data)))
    assert saved.equals(table.assign(model=["'=1+1", "b"])) and "&lt;b&gt;" in shown[-1].data
