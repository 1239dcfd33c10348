import html
import re

import pandas as pd
import pytest

from hsrec_geo import Dataset, Recommender, compare

VIEWS = {"light": 1280, "dark": 390}

MEASURE = """
function measure({contentDocument: page, contentWindow: view}) {
  const within = (root, selector) => Array.from(root.querySelectorAll(selector));
  const texts = (root, selector) => within(root, selector).map(part => part.textContent);
  const box = part => part.getBoundingClientRect(), paint = view.getComputedStyle(page.body);
  const drawn = row => {
    const track = box(row.querySelector(".track")), line = row.querySelector(".interval");
    const ends = [box(row.querySelector(".bar")).right];
    if (line) ends.push(box(line).left, box(line).right);
    return [texts(row, ".model b")[0], ends.map(end => (end - track.left) / track.width)];
  };
  return {
    verdict: texts(page, "#verdict")[0],
    charts: Object.fromEntries(
      within(page, "figure").map(chart => [chart.id, within(chart, ".row").map(drawn)])),
    samples: within(page, ".sample").map(sample => ({
      user: texts(sample, "h3 bdi")[0],
      next: texts(sample, ".next bdi"),
      repeats: texts(sample, ".repeat bdi"),
      listed: texts(sample, ".listed:last-child bdi"),
      hits: texts(sample, ".listed:last-child .chosen bdi"),
    })),
    foreign: within(page, "img, script, link, [src], [href]").length,
    spilling: within(page, "html, .card, .value, li")
      .filter(x => x.scrollWidth > x.clientWidth + 1).length,
    narrowest: Math.min(...within(page, ".track").map(track => box(track).width)),
    contrast: parseInt(paint.backgroundColor.slice(4)) - parseInt(paint.color.slice(4)),
  };
}
onload = () => document.body.textContent =
  JSON.stringify(Array.from(frames, x => measure(x.frameElement)));
"""


@pytest.fixture(scope="module")
def views(judged, browse):
    frame = '<iframe style="color-scheme: {}" width={} srcdoc="{}"></iframe>'
    page = html.escape(judged.to_html())
    return browse(MEASURE, "".join(frame.format(*view, page) for view in VIEWS.items()))


def test_it_fits_a_desk_and_a_phone_and_text_stays_text(views, judged):
    for view in views:
        assert (view["verdict"], view["foreign"], view["spilling"]) == (str(judged.verdict), 0, 0)
        assert view["narrowest"] >= 150
    assert views[0]["contrast"] > 150 > -150 > views[1]["contrast"]
    assert not re.search(r"https?:|url\(|@import", judged.to_html())


def test_bars_and_intervals_are_drawn_to_scale(views, judged):
    figures = judged.breakdown.query("protocol == 'full'").set_index("model")
    for charts in (view["charts"] for view in views):
        assert (
            " ".join(charts) == "all-ndcg all-hr all-recall repeats-recall new-recall all-coverage"
        )
        assert charts["all-ndcg"][0][0] == judged.verdict.baseline
        for key, rows in charts.items():
            own = figures[figures["targets"] + "-" + figures["metric"] == f"{key}@10"]
            ends = own[["mean", "low", "high"]]
            assert len(rows) == len(judged.runs)
            for model, drawn in rows:
                expected = ends.loc[model].dropna() / ends.max(axis=None)
                assert drawn == pytest.approx(list(expected), abs=0.015)


def test_samples_are_the_served_lists_beside_what_was_chosen(views, judged, shop):
    run, data = judged.runs[judged.verdict.baseline][0], shop.data
    model = Recommender(run.result["model"], **run.result["settings"]).fit(shop)
    events = data.interactions
    log = pd.DataFrame({"user": data.users.ids(events.user), "title": data.titles[events.item]})
    assert len(views[0]["samples"]) == 4
    for sample in views[0]["samples"]:
        own = log["title"][log["user"] == sample["user"]].tolist()
        assert sample["listed"] == model.recommend(sample["user"])["title"].tolist()
        assert set(sample["next"]) == set(own[-4:])
        assert set(sample["repeats"]) == set(own[-4:]) & set(own[:-4])
        assert set(sample["hits"]) == set(own[-4:]) & set(sample["listed"])


def test_one_user_one_model_and_no_repeats_still_make_a_page():
    events = pd.DataFrame({"user": "u", "item": list("abcd"), "time": range(4)})
    page = compare(Dataset.from_frames(events).split("last-step"), "popular").to_html()
    assert ("<h1>Recommenders compared" in page, "every figure is for new" in page) == (True, True)
    assert 'class="interval"' not in page
    assert not re.search(r"\bnan\b|None", page)
