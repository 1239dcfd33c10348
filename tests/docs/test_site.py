"""The built manual, as a browser shows it from the disk."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SEARCHES = {
    "Recommender.recommend": "api/recommender.html#hsrec_geo.recommender.Recommender.recommend",
    "add_items": "api/recommender.html#hsrec_geo.recommender.Recommender.add_items",
    "--deny": "cli.html#",
    "--min-count": "cli.html#",
}
MEASURE = """
const pause = () => new Promise(resolve => setTimeout(resolve, 100));
onload = async () => {
  const pages = [...document.querySelectorAll("iframe")].map(frame => frame.contentDocument);
  const right = part => part.getBoundingClientRect().right;
  const hidden = pages.flatMap(page => [...page.querySelectorAll("article table")])
    .filter(table => right(table) > right(table.closest("article")) + 1).map(x => x.baseURI);
  const [page] = pages, input = page.querySelector(".md-search__input"), found = {};
  const links = () => [...page.querySelectorAll(".md-search-result__link")].map(a => a.href);
  page.querySelector("#__search").click();
  for (const query of QUERIES) {
    const before = String(links());
    input.value = query;
    input.dispatchEvent(new KeyboardEvent("keyup"));
    for (let tries = 0; tries < 50 && String(links()) == before; tries++) await pause();
    found[query] = links();
  }
  document.body.textContent = JSON.stringify({hidden, found});
};
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    pytest.importorskip("mkdocs")
    folder = tmp_path_factory.mktemp("site")
    build = [sys.executable, "-m", "mkdocs", "build", "--strict", "--quiet", "--site-dir", folder]
    subprocess.run(build, cwd=ROOT, check=True)
    return folder


@pytest.fixture(scope="module")
def view(site, browse):
    pages = (site / f"{name}.html" for name in ("settings", "datasets", "papers", "speed"))
    frames = "".join(f'<iframe width=1280 height=800 src="{x.as_uri()}"></iframe>' for x in pages)
    script = MEASURE.replace("QUERIES", str(list(SEARCHES)))
    # The first flag lets the measuring page look into its frames.
    return browse(script, frames, "--allow-file-access-from-files", "--virtual-time-budget=30000")


@pytest.mark.parametrize("query", SEARCHES)
def test_search_finds_methods_and_flags(view, query):
    assert any(SEARCHES[query] in link for link in view["found"][query][:6]), view["found"][query]


def test_wide_tables_show_their_last_column(view):
    assert view["hidden"] == []


def test_no_page_loads_a_script_or_shows_tex(site):
    for file in site.rglob("*.html"):
        page = file.read_text("utf-8")
        assert not re.search(r'<script[^>]* src="(https?:)?//', page), file
        assert not re.search(r"\\math|\\sum|:math:|math::", re.sub("<[^>]*>", "", page)), file
    assert (site / "api/nn.html").read_text("utf-8").count('<svg class="math"') > 20


def test_the_contents_list_methods_and_the_types_of_arguments(site):
    pages = "".join(file.read_text("utf-8") for file in site.glob("api/*.html"))
    listed = re.findall(r'href="#hsrec_geo\.([\w.]+)" class="md-nav__link"', pages)
    names = {name.rpartition(".")[2] for name in listed}
    assert {"recommend", "from_files", "to_html", "Ids", "History", "PathPooling"} <= names
