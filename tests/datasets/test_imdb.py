import pytest

from hsrec_geo import Dataset, InputError
from hsrec_geo.datasets import align_with_imdb

# Kind, main title, original title and year. The first is tt1.
FILMS = """\
movie|The Lattice|The Lattice|1999
tvEpisode|The Lattice|The Lattice|1999
short|The Lattice|The Lattice|1999
movie|The Lattice|The Lattice|2000
movie|Summer Rain|L'Été mouillé|1988
movie|"Salt" and Søren|"Salt" and Søren|1970
movie|Twin|Twin|1990
movie|Twin|Twin|1990
movie|Twin|Zwilling|1990
movie|(12) Nights|(12) Nights|2009
movie|Harbour|Harbour|1950
movie|Dock|Dock|1950
tvMovie|Dock|Dock|1950
movie|Undated|Undated|\\N
"""
BASICS = "tconst\ttitleType\tprimaryTitle\toriginalTitle\tstartYear\tgenres\n" + "".join(
    "\t".join([f"tt{number}", *film.split("|"), "Drama,War\n" if number == 1 else "\\N\n"])
    for number, film in enumerate(FILMS.splitlines(), 1)
)
DUMPS = {
    "title.basics.tsv.gz": BASICS,
    "title.akas.tsv.gz": "titleId\tordering\ttitle\ntt11\t1\tPort of Call\ntt11\t2\tDock\n",
    "title.crew.tsv": "tconst\tdirectors\twriters\ntt1\tnm1,nm2\tnm4\ntt4\tnm4\t\ntt5\t\\N\t\n",
    "title.principals.tsv": (
        "\ufefftconst\tnconst\tcategory\tcharacters\n"
        'tt1\tnm3\tactress\t["Bo"]\ntt1\tnm4\tcomposer\t\\N\ntt4\tnm4\tactor\t\\N\n'
    ),
    "name.basics.tsv": "nconst\tprimaryName\nnm1\tAnn Lee\nnm2\tAnn Lee\nnm3\tZoë Ng\nnm4\tCy\n",
}
MATCHES = {
    "Lattice, The (1999)": "tt1",
    "Lattice, The (1998) ": "tt1",
    "THE LATTICE (2001) (V)": "tt4",
    "Ete mouille, L' (1988)": "tt5",
    "Wet Season, A (a.k.a. Summer Rain) (1989)": "tt5",
    "Salt &amp; Soren (1970)": "tt6",
    "Twin (Zwilling) (1990)": "tt9",
    "(12) Nights (2009)": "tt10",
    "Port of Call (1950)": "tt11",
    "Dock (1950)": "tt12",
}
UNMATCHED = ["Lattice, The (1997)", "Lattice, The", "Undated (1999)", "Nowhere (1999)"]


def test_every_title_is_matched_unmatched_or_ambiguous(folder):
    titles = dict(enumerate([*MATCHES, *UNMATCHED, "Twin (1990)"]))
    alignment = align_with_imdb(titles, folder(DUMPS))
    assert dict(alignment.matched[["title", "tconst"]].to_numpy()) == MATCHES
    assert alignment.unmatched["title"].tolist() == UNMATCHED
    assert alignment.ambiguous[["item", "tconst"]].to_numpy().tolist() == [
        ["14", film] for film in ("tt7", "tt8", "tt9")
    ]
    assert repr(alignment) == "ImdbAlignment(10 matched, 4 unmatched, 1 ambiguous)"


def test_movielens_takes_its_graph_from_the_dumps(folder, facts_of):
    files = {
        "ratings.dat": "1::1::5::900000001\n1::2::5::900000002\n1::3::5::900000003\n",
        "movies.dat": "1::Lattice, The (1999)::Comedy\n2::Twin (1990)::War\n3::Lost (1990)::War\n",
    }
    dumps = {name: text for name, text in DUMPS.items() if "akas" not in name}
    data = Dataset.load(folder(files), imdb=folder(dumps, "imdb"))
    assert facts_of(data) == {
        ("1", "genre", "genre:Drama"),
        ("1", "genre", "genre:War"),
        ("1", "director", "director:Ann Lee (nm1)"),
        ("1", "director", "director:Ann Lee (nm2)"),
        ("1", "actor", "actor:Zoë Ng"),
    }
    assert data.summary()["notes"] == [
        "Films looked up in IMDb: 1 matched, 1 unmatched, 1 ambiguous",
        'Unmatched in IMDb, and so without facts: "Lost (1990)"',
        'Ambiguous in IMDb, and so without facts: "Twin (1990)"',
    ]


def test_no_match_is_an_outcome_but_makes_no_graph(folder):
    dumps = folder(DUMPS, "imdb")
    alignment = align_with_imdb({"1": "Lost (1800)"}, dumps)
    assert repr(alignment) == "ImdbAlignment(0 matched, 1 unmatched, 0 ambiguous)"
    files = {"ratings.dat": "1::1::5::900000001\n", "movies.dat": "1::Lost (1800)::War\n"}
    with pytest.raises(InputError, match="no film was found in"):
        Dataset.load(folder(files), imdb=dumps)


def test_bad_input_is_named(folder):
    with pytest.raises(InputError, match=r"lacks .*imdbws\.com/title\.crew\.tsv\.gz"):
        align_with_imdb({1: "Dock (1950)"}, folder({"title.basics.tsv": BASICS}, "few"))
    with pytest.raises(InputError, match="no title has a year"):
        align_with_imdb({1: "Dock"}, folder(DUMPS))
    with pytest.raises(InputError, match=r"title\.crew\.tsv cannot be read.*directors"):
        align_with_imdb({1: "Dock (1950)"}, folder({"title.crew.tsv": "tconst\tjob\ntt1\tx\n"}))
