import html
import json
import os
import re
import shutil
import subprocess

import pytest

from hsrec_geo.explain import Explanation, Node, PastEvent, Report

USER, FILM = Node("user", "196"), Node("item", "89", "Blade Runner")
VIEWS = {"light": 1280, "dark": 375}

# The page allows no scripts, so a parent page measures it, in one frame for each view.
MEASURE = """
onload = () => {
  const views = [...document.querySelectorAll("iframe")].map(frame => {
    const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
    const style = frame.contentWindow.getComputedStyle(page.body);
    all("details").forEach(card => card.open = true);
    return [frame.id, {
      titles: all("#recommendations .title").map(title => title.textContent),
      goals: all(".goal bdi").map(title => title.textContent),
      interests: all(".interest .title").map(title => title.textContent),
      events: all(".events > li").length,
      foreign: all("b, img, script, link, [src], [href]").length,
      spilling: all("html, .card, .node, .events > li")
        .filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.className),
      tall: all(".node").filter(box => box.scrollHeight > box.clientHeight + 1).length,
      drawn: all(".diagram path, .drift polygon").map(shape => shape.getBBox().width > 0),
      ink: style.color.match(/\\d+/g).map(Number),
      paper: style.backgroundColor.match(/\\d+/g).map(Number),
    }];
  });
  document.body.textContent = JSON.stringify(Object.fromEntries(views));
};
"""


@pytest.fixture(scope="module")
def views(crowded, tmp_path_factory):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("needs Chromium")
    folder, page = tmp_path_factory.mktemp("page"), html.escape(crowded.to_html())
    frames = "".join(
        f'<iframe id={scheme} width={width} style=color-scheme:{scheme} srcdoc="{page}"></iframe>'
        for scheme, width in VIEWS.items()
    )
    parent = folder / "parent.html"
    parent.write_text(f"<meta charset=utf-8><script>{MEASURE}</script>{frames}", encoding="utf-8")
    command = [
        browser,
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={folder / 'profile'}",
        *(["--no-sandbox"] if os.name == "posix" and os.geteuid() == 0 else []),
        "--dump-dom",
        parent.as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    return json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.DOTALL)[1]))


@pytest.fixture(params=VIEWS)
def view(request, views):
    return views[request.param]


def test_titles_stay_text(view, crowded):
    titles = [explanation.item.id for explanation in crowded.explanations]
    assert view["titles"] == titles
    assert view["goals"] == titles[:-1]
    assert view["foreign"] == 0


def test_paths_drift_and_history_are_drawn(view):
    assert set(view["drawn"]) == {True}
    assert (view["interests"][0], view["interests"][-1]) == ("Adventure", "Drama")
    assert view["events"] == 200


def test_long_titles_stay_in_their_boxes(view):
    assert (view["spilling"], view["tall"]) == ([], 0)


def test_the_page_follows_the_colour_scheme(views):
    assert min(views["light"]["paper"]) - max(views["light"]["ink"]) > 150
    assert min(views["dark"]["ink"]) - max(views["dark"]["paper"]) > 150


def test_the_page_refers_to_nothing_outside_itself(crowded):
    assert not re.search(r"https?:|url\(|@import", crowded.to_html())


@pytest.mark.parametrize(
    ("report", "words"),
    [
        (Report(USER, ()), "nothing to recommend"),
        (Report(USER, (Explanation(FILM, 0.0),)), "no path through the graph helped"),
        (Report(USER, (Explanation(FILM, 1.0),), fallback=True), "popular items"),
        (Report(USER, (Explanation(FILM, 1.0),), scores_paths=False), "does not score paths"),
        (Report(USER, (), (PastEvent(FILM),)), "no drift to show"),
    ],
)
def test_a_sparse_report_says_what_is_missing(report, words):
    assert words in report.to_html()
