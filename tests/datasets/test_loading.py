import hashlib
import shutil
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from unittest.mock import Mock

import pytest

from hsrec_geo import Dataset, InputError
from hsrec_geo.datasets import loading, processed
from hsrec_geo.datasets.named import NAMED, is_named

# Five users rate six films, of which the last has no facts. A sixth user rates one.
PAIRS = [(user, film) for user in range(5) for film in range(6)] + [(5, 0)]
ORIGINALS = {
    "u.data": "".join(f"{user}\t{film}\t4\t90000000{film}\n" for user, film in PAIRS),
    "u.item": "".join(f"{film}|Film {film} (1995)|{'|0' * 21}\n" for film in range(6)),
}
GRAPH = {"auxiliary.txt": "".join(f"id:{n}|genre:War|director:|actors:\n" for n in range(5))}
PUBLISHED = {"ml-100k.zip": {f"ml-100k/{name}": text for name, text in ORIGINALS.items()}} | GRAPH
CUT = "Dataset(5 users, 5 items, 25 events, 5 facts)"


@pytest.fixture
def server(folder, monkeypatch):
    """Publishes a small ml-100k, whose graph has no known checksum."""

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            self.server.asked.append(self.path)

    public, named = folder(PUBLISHED, "public"), NAMED["ml-100k"]
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=public)) as server:
        server.asked, server.public = [], public
        server.url = f"http://127.0.0.1:{server.server_port}"
        checksum = hashlib.sha256((public / "ml-100k.zip").read_bytes()).hexdigest()
        events = replace(named.events, url=f"{server.url}/ml-100k.zip", sha256=checksum)
        graph = replace(named.graph, url=f"{server.url}/auxiliary.txt", sha256=None)
        monkeypatch.setitem(NAMED, "ml-100k", replace(named, events=events, graph=graph))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache" / "ml-100k"


def test_a_name_is_fetched_once_and_cut_as_published(server):
    assert [repr(Dataset.load(name)) for name in ("ml-100k", Path("ML-100K"))] == [CUT, CUT]
    assert server.asked == ["/ml-100k.zip", "/auxiliary.txt"]


def test_a_wrong_checksum_leaves_nothing_behind(server, cache):
    (server.public / "ml-100k.zip").write_text("<html>Please log in</html>")
    with pytest.raises(InputError, match=r"ml-100k\.zip could not be downloaded.*SHA256"):
        Dataset.load("ml-100k")
    assert not list(cache.iterdir())


def test_a_failed_download_says_where_to_put_the_file(server, cache, tmp_path):
    copy = shutil.move(server.public / "auxiliary.txt", tmp_path)
    with pytest.raises(InputError) as error:
        Dataset.load("ml-100k")
    assert f"{server.url}/auxiliary.txt could not be downloaded" in str(error.value)
    assert f"save it as {cache / 'auxiliary.txt'}" in str(error.value)
    shutil.move(copy, cache)
    assert repr(Dataset.load("ml-100k")) == CUT


def test_a_file_that_no_longer_fits_its_checksum_is_fetched_again(server, cache):
    Dataset.load("ml-100k")
    (cache / "ml-100k.zip").write_bytes(b"damaged")
    assert repr(Dataset.load("ml-100k")) == CUT
    assert server.asked.count("/ml-100k.zip") == 2


def test_processed_tables_are_cached_by_their_files_and_the_version(folder, tmp_path, monkeypatch):
    root, reads = folder(PUBLISHED), Mock(side_effect=loading._read)
    monkeypatch.setattr(loading, "_read", reads)

    def load(**options):
        return repr(Dataset.load("ml-100k", root=root, **options)), reads.call_count

    assert load() == load() == (CUT, 1)
    assert load(min_count=0) == ("Dataset(6 users, 5 items, 26 events, 5 facts)", 1)
    (events,) = tmp_path.glob("cache/processed/ml-100k/*/events.parquet")
    events.write_bytes(b"damaged")
    assert load() == load() == (CUT, 2)
    monkeypatch.setattr(processed, "__version__", "later")
    assert load() == (CUT, 3)
    folder({"auxiliary.txt": GRAPH["auxiliary.txt"].replace("War", "War,Noir")})
    assert load() == (CUT.replace("5 facts", "10 facts"), 4)
    monkeypatch.setenv("HSREC_CACHE", str(events))  # Nothing can be written below a file.
    assert load()[1] == 5


def test_a_full_disk_is_not_blamed_on_the_archive(folder, monkeypatch):
    root = folder(PUBLISHED)
    monkeypatch.setattr("zipfile.ZipFile.extract", Mock(side_effect=OSError(28, "No space left")))
    with pytest.raises(InputError, match=r"cannot be unpacked into .*No space left.*TMPDIR"):
        Dataset.load("ml-100k", root=root)


def test_a_graph_that_is_replaced_is_not_fetched(server, folder):
    own = folder({"own.csv": "head,relation,tail\n5,by,Lee\n"}) / "own.csv"
    data = Dataset.load("ml-100k", kg=own, min_count=0)
    assert repr(data) == "Dataset(5 users, 1 items, 5 events, 1 facts)"
    assert server.asked == ["/ml-100k.zip"]


@pytest.mark.parametrize(
    "files",
    [
        PUBLISHED,
        ORIGINALS | GRAPH,
        {f"ml-100k/{name}": text for name, text in ORIGINALS.items()}
        | {"a/u.data": "", "a/u.item": "", "graphs/auxiliary.txt": GRAPH["auxiliary.txt"]},
    ],
    ids=["packed", "unpacked", "in folders"],
)
def test_a_root_is_read_and_left_as_it_is(folder, cache, files):
    root = folder(files)
    before = set(root.rglob("*"))
    assert repr(Dataset.load("ml-100k", root=root)) == CUT
    assert set(root.rglob("*")) == before
    assert not cache.exists()


def test_a_folder_gets_no_filter_even_under_a_name(folder, monkeypatch):
    monkeypatch.chdir(folder(ORIGINALS | GRAPH, "ml-100k").parent)
    assert repr(Dataset.load("./ml-100k")) == "Dataset(6 users, 6 items, 31 events, 5 facts)"
    assert repr(Dataset.load("ml-100k", root=".")) == CUT


def test_the_editions_of_amazon_are_told_apart_under_one_root(folder, facts_of):
    review = '{{"reviewerID": "{}", "asin": "{}", "overall": 5, "unixReviewTime": 1400000000}}\n'
    files = {
        "amazon-2014/meta_Books.json": "{'asin': 'a', 'brand': 'Old'}",
        "amazon-2018/meta_Books.json": '{"asin": "a", "brand": "New"}',
        "amazon-2018/Books_5.json": "".join(review.format(u, i) for u in "12345" for i in "abcde"),
    }
    data = Dataset.load("amazon-2018/Books", root=folder(files))
    assert (len(data.items), facts_of(data)) == (5, {("a", "brand", "brand:New")})


def test_names():
    assert all(map(is_named, ["ml-1m", "Beauty", "amazon-book", "amazon-2014/Toys_and_Games"]))
    assert not any(map(is_named, ["./ml-1m", "ml-1m/", "amazon-2014", "amazon-2014/ratings.csv"]))


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("ml100k", {}, r"neither a folder nor the name of a data set\. Did you mean ml-100k"),
        ("amazon-2018/Giftcards", {}, "Did you mean amazon-2018/Gift_Cards"),
        ("no/such/place", {}, "The names are ml-100k, ml-1m"),
        ("ml-100k", {"root": "."}, r"needs auxiliary\.txt\. Fetch https://\S+ and put it in \."),
        ("ml-1m", {"root": "."}, r"needs ml-1m\.zip \(or ratings\.dat, movies\.dat from it\)"),
        ("ml-1m", {"root": "nowhere"}, "nowhere: no such folder. Check root="),
        ("ml-1m", {"user_column": "a"}, "user_column= cannot be used with ml-1m.*min_count="),
        ("ml-1m", {"kg": "a", "imdb": "b"}, "give one of them"),
        (".", {"target": "buy"}, "target= cannot be used"),
        (".", {"root": "."}, "root= goes with the name"),
        ("u.data", {}, "is a file"),
        ("..", {}, "no data set in a known format: RecBole"),
    ],
)
def test_mistakes_are_explained(folder, monkeypatch, source, options, message):
    monkeypatch.chdir(folder(ORIGINALS))
    with pytest.raises(InputError, match=message):
        Dataset.load(source, **options)
