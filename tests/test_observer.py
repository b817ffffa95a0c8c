"""The page "Be the observer", built by Sphinx and used in Chromium as a reader would."""

import shutil

import numpy as np
import pandas as pd
import pytest

from percept_utils import psychometrics
from tools import book, chapters


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("site")
    shutil.copytree(chapters.ROOT / "book" / "static", root / "book" / "static")
    shutil.copy(chapters.ROOT / "_config.yml", root)
    shutil.copy(chapters.ROOT / "book" / "observer.md", root / "book")
    (root / "book" / "images.md").write_text("# Images\n\n## Export a session\n")
    (root / "_toc.yml").write_text(
        "format: jb-book\nroot: book/images\nchapters:\n- file: book/observer\n"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PERCEPT_DATA", str(root / "nothing"))
        assert book.build(root) == 0
    return root / "_build" / "html"


@pytest.fixture
def page(site, browser):
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    page = context.new_page()
    page.clock.install()
    page.goto((site / "book" / "observer.html").as_uri())
    yield page
    context.close()


def question(page):
    """Let the page's clock run until it asks something."""
    for _ in range(500):
        if page.locator("#observer-keys button").count():
            return page.inner_text("#observer-message")
        page.clock.fast_forward(600)
    raise TimeoutError


WATCH = """() => {
    window.shown = [];
    const note = (image) => shown.push(image.src.split("/session/")[1]);
    new MutationObserver((changes) => changes.forEach((change) => change.addedNodes.forEach(note)))
        .observe(document.getElementById("observer-picture"), {childList: true});
}"""


@pytest.mark.parametrize(("task", "choices"), [("two_interval", 2), ("oddity", 3)])
def test_from_first_key_to_fitted_file(site, page, tmp_path, task, choices):
    plan = pd.read_csv(site / "_static" / "session" / "schedule.csv").query("task == @task")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.evaluate(WATCH)
    page.select_option("[name=task]", task)
    page.click("[name=start]")
    # A scripted observer, who sees reaches of 3 and more, and is at chance below.
    is_right = (plan["reach"] >= 3) | (plan.groupby("reach").cumcount() % choices == 0)
    for trial, right in zip(plan.itertuples(), is_right, strict=True):
        if "cross" in question(page):
            page.keyboard.press("Space")
            question(page)
        page.keyboard.press("9")  # no answer
        page.keyboard.press(str(trial.target if right else trial.target % choices + 1))
    with page.expect_download() as download:
        page.click(f"text=Download {task}.csv")
    download.value.save_as(tmp_path / "mine.csv")

    files = plan.filter(like="interval_").iloc[:, :choices].to_numpy().ravel().tolist()
    assert page.evaluate("shown") == files
    assert all(url.startswith(("file:", "blob:")) for url in requests)
    assert page.inner_text("#observer-results tr:last-child >> nth=-1").count("100% (6 of 6)") == 2
    trials = psychometrics.read_trials(tmp_path / "mine.csv", image="image_name")
    assert trials["correct"].tolist() == is_right[~plan["practice"]].tolist()
    assert 2 < psychometrics.fit(trials, chance=1 / choices).thresholds["threshold"].item() < 3.2


def test_the_image_spans_the_papers_angles_or_the_page_refuses(page):
    page.fill("[name=distance_cm]", "400")
    page.click("[name=start]")
    assert "does not fit" in page.inner_text("#observer-error")
    page.fill("[name=distance_cm]", "80")
    page.fill("[name=screen_cm]", "32")
    page.click("[name=start]")
    cross, image = (page.locator(f"#observer-{n}").bounding_box() for n in ("cross", "picture"))
    centres = [box["x"] + box["width"] / 2 for box in (cross, image)]
    centimetres = np.array([image["width"] / 2, centres[1] - centres[0]]) * 32 / 1280
    np.testing.assert_allclose(np.degrees(np.arctan(centimetres / 80)), [3.75, 6.4], atol=0.02)


def test_stopping_keeps_the_trials_so_far(page):
    page.click("[name=start]")
    for _ in range(1 + 6 + 1 + 3):
        page.keyboard.press("Space" if "cross" in question(page) else "1")
    question(page)
    page.keyboard.press("Escape")
    assert "in 3 trials" in page.inner_text("#observer-results section")
