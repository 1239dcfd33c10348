import html
import re

import pytest

from hsrec_geo.explain import Explanation, Node, PastEvent, Report

USER, FILM = Node("user", "196"), Node("item", "89", "Blade Runner")
VIEWS = {"light": 1280, "dark": 390}

# The page allows no scripts, so a parent page measures it, in one frame for each view.
MEASURE = """
onload = () => {
  const views = [...document.querySelectorAll("iframe")].map(frame => {
    const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
    const style = frame.contentWindow.getComputedStyle(page.body);
    const edges = part => part.getBoundingClientRect();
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
      drawn: all(".line, .drift polygon").map(shape => edges(shape).width > 0),
      outside: all(".card *").filter(part => {
        const own = edges(part), card = edges(part.parentElement.closest(".card"));
        const clipped = part.closest(".relation, .node") && part.matches("bdi");
        return own.width && !clipped && (own.left < card.left || own.right > card.right);
      }).map(part => part.outerHTML.slice(0, 80)),
      narrowest: Math.min(...all(".node").map(box => edges(box).width)),
      ranks: all(".rank").map(rank => rank.textContent),
      text: page.querySelector("#recommendations").innerText + all("#history .lead")[0].innerText,
      lowering: all(".card:first-of-type .route.negative .gain").map(gain => gain.textContent),
      labels: all(".interest").map(label => {
        const curves = all(".drift svg").map(edges), own = edges(label);
        const gaps = curves.map(curve => Math.max(curve.top - own.bottom, own.top - curve.bottom));
        return gaps.indexOf(Math.min(...gaps));
      }),
      afterHebrew: all(".reasons bdi").filter(run => run.nextSibling?.data.includes("3 times"))
        .map(run => {
          const rest = page.createRange();
          rest.selectNode(run.nextSibling);
          return rest.getClientRects()[0].left >= edges(run).right - 1;
        }),
      ink: style.color.match(/\\d+/g).map(Number),
      paper: style.backgroundColor.match(/\\d+/g).map(Number),
    }];
  });
  document.body.textContent = JSON.stringify(Object.fromEntries(views));
};
"""


@pytest.fixture(scope="module")
def views(crowded, browse):
    page = html.escape(crowded.to_html())
    frames = "".join(
        f'<iframe id={scheme} width={width} style=color-scheme:{scheme} srcdoc="{page}"></iframe>'
        for scheme, width in VIEWS.items()
    )
    return browse(MEASURE, frames)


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


def test_nothing_is_out_of_sight(view):
    assert view["outside"] == []
    assert view["narrowest"] >= 60


def test_each_label_is_nearest_to_its_own_curve(view):
    assert view["labels"] == list(range(6))


def test_ranks_repeats_and_negative_terms_are_shown(view):
    assert view["ranks"][:3] == ["1", "7,630", "\N{EN DASH}"]
    assert view["lowering"] == ["-0.20", "-0.30"]
    for words in ("left out as unavailable", "bought it 40 times", "-12.50", "latest 200 of 2,698"):
        assert words in view["text"]


def test_a_right_to_left_title_leaves_the_numbers_after_it_in_place(view):
    assert set(view["afterHebrew"]) == {True}


def test_the_page_follows_the_colour_scheme(views):
    assert min(views["light"]["paper"]) - max(views["light"]["ink"]) > 150
    assert min(views["dark"]["ink"]) - max(views["dark"]["paper"]) > 150


def test_the_page_refers_to_nothing_outside_itself(crowded):
    assert not re.search(r"https?:|url\(|@import", crowded.to_html())


@pytest.mark.parametrize(
    ("report", "words"),
    [
        (Report(USER, ()), "nothing to recommend"),
        (Report(USER, (Explanation(FILM, 0.0),)), "0.00"),
        (Report(USER, (Explanation(FILM, 1.0),), fallback=True), "popular items"),
        (Report(USER, (Explanation(FILM, 1.0),), scores_paths=False), "does not score paths"),
    ],
)
def test_a_sparse_report_says_what_is_missing(report, words):
    assert words in report.to_html()


def test_without_facts_the_history_has_no_paths_and_no_drift(attended):
    page = Report(USER, (), (PastEvent(FILM, None, (attended(FILM.id),)),)).to_html()
    body = page.partition("<body>")[2]
    assert "Your history" in body
    assert not re.search("drift|attention|100%", body)
