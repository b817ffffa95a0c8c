"""Every built page, as Chromium shows it. `make test-pages` builds the book and runs this."""

import re
from pathlib import Path
from urllib.parse import urldefrag, urlparse
from urllib.request import url2pathname

import pytest

from percept_utils import __version__
from tools.address import ROOT

SITE, MATHJAX = ROOT / "_build" / "html", ROOT / "_build" / "node_modules" / "mathjax"
PAGES = sorted([*(ROOT / "book").glob("*.md"), *(ROOT / "chapters").glob("*.md")])
DEBRIS = r"Traceback \(most|Warning:|\d+%\||it/s|\\\(|\\\[|\\(frac|mathrm|overline)|\$\$|\bnan\b"


def open_page(browser, source, width):
    page = browser.new_page(viewport={"width": width, "height": 900})
    page.route(
        "**/npm/mathjax@3/**",
        lambda route: route.fulfill(path=MATHJAX / route.request.url.split("mathjax@3/")[1]),
    )
    page.goto((SITE / source.relative_to(ROOT)).with_suffix(".html").as_uri())
    page.evaluate("window.MathJax?.startup?.promise")
    return page


@pytest.mark.parametrize("width", [1280, 390])
@pytest.mark.parametrize("source", PAGES, ids=lambda path: path.stem)
def test_a_page_is_whole_and_fits_the_screen(browser, source, width):
    page = open_page(browser, source, width)
    assert not re.findall(DEBRIS, page.inner_text("article"))
    assert page.locator(".stderr, .traceback, mjx-merror").count() == 0
    pictures = page.locator("article img").evaluate_all("a => a.map(i => [i.naturalWidth, i.alt])")
    assert all(size and alternative for size, alternative in pictures)
    if width == 1280:  # stimuli keep their true size
        resampled = "a => a.filter(i => i.clientWidth != i.getAttribute('width')).map(i => i.alt)"
        assert not page.locator(".cell_output img").evaluate_all(resampled)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert f"version {__version__}" in page.inner_text("footer.bd-footer-content")
    page.close()


@pytest.mark.parametrize("source", PAGES, ids=lambda path: path.stem)
def test_every_link_within_the_book_leads_somewhere(browser, source):
    page = open_page(browser, source, 1280)
    links = page.locator("a[href]").evaluate_all("links => links.map(link => link.href)")
    for address, fragment in {urldefrag(link) for link in links if link.startswith("file:")}:
        target = Path(url2pathname(urlparse(address).path))
        assert target.is_file()
        assert not fragment or f'id="{fragment}"' in target.read_text(encoding="utf-8"), fragment
    page.close()
