import pytest

from hsrec_geo import Dataset, InputError


def film(number, title, *flagged):
    flags = "|".join("1" if place in flagged else "0" for place in range(19))
    return f"{number}|{title}|01-Jan-1995||http://films.example/{number}|{flags}\n"


SMALL = {
    "u.data": "7\t2\t3\t900000002\n7\t1\t5\t900000001\n8\t1\t4\t900000003\n",
    "u.item": (film(1, "Été, L' (1995)", 1, 18) + film(2, "Two (1996)", 4) + film(3, "3")).encode(
        "latin-1"
    ),
}
EVENTS = [("7", "1", 5), ("7", "2", 3), ("8", "1", 4)]


def test_the_100k_layout_gives_ratings_titles_and_genres(folder, facts_of, events_of):
    data = Dataset.load(folder(SMALL))
    assert events_of(data) == EVENTS
    assert data.titles.tolist() == ["Été, L' (1995)", "Two (1996)", "3"]
    assert facts_of(data) == {
        ("1", "genre", "genre:Action"),
        ("1", "genre", "genre:Western"),
        ("2", "genre", "genre:Children's"),
    }


def test_the_100k_graph_is_read_with_its_slips(folder, facts_of):
    graph = (
        "\ufeffid:1|genre:Drama,War|director: Ann Lee|Actors:Bo Ek,N/A\r\n"
        "id:2:genre:Drama|director:N/A|actors:\n"
    )
    assert facts_of(Dataset.load(folder(SMALL | {"auxiliary.txt": graph}))) == {
        ("1", "genre", "genre:Drama"),
        ("1", "genre", "genre:War"),
        ("1", "director", "director:Ann Lee"),
        ("1", "actor", "actor:Bo Ek"),
        ("2", "genre", "genre:Drama"),
    }
    with pytest.raises(InputError, match=r'auxiliary\.txt, line 3: "<html>" does not read as'):
        Dataset.load(folder({"auxiliary.txt": graph + "<html>"}))


def test_the_1m_layout_and_its_graph(folder, facts_of, events_of):
    files = {
        "ratings.dat": "7::2::3::900000002\r\n7::1::5::900000001\r\n8::1::4::900000003\r\n",
        "movies.dat": "1::One: A Film (1995)::Drama|War\n2::Two (1996)::Drama\n",
        "movies_extrainfos.dat": (
            '1::One::1995::G::N/A::Drama::Ann Lee::A Writer::Bo Ek, Zoë Ng::A "plot".::N/A\r\n'
            "2::Two::1996::G::N/A::N/A::N/A::N/A::Bo Ek::N/A::N/A\r\n"
        ),
    }
    data = Dataset.load(folder(files))
    assert events_of(data) == EVENTS
    assert data.titles.tolist() == ["One: A Film (1995)", "Two (1996)"]
    assert facts_of(data) == {
        ("1", "genre", "genre:Drama"),
        ("1", "director", "director:Ann Lee"),
        ("1", "actor", "actor:Bo Ek"),
        ("1", "actor", "actor:Zoë Ng"),
        ("2", "actor", "actor:Bo Ek"),
    }


def test_the_csv_layout(folder, facts_of, events_of):
    files = {
        "ratings.csv": "userId,movieId,rating,timestamp\n7,1,4.5,900000001\n",
        "movies.csv": 'movieId,title,genres\n1,"One, The (1995)",War\n2,Two,(no genres listed)\n',
    }
    data = Dataset.load(folder(files))
    assert events_of(data) == [("7", "1", 4.5)]
    assert data.titles.tolist() == ["One, The (1995)", "Two"]
    assert facts_of(data) == {("1", "genre", "genre:War")}


def test_a_graph_of_ones_own_replaces_the_genres(folder, facts_of, events_of):
    place = folder(SMALL | {"own.csv": "head,relation,tail\n1,by,Lee\n"})
    data = Dataset.load(place, kg=place / "own.csv", require_facts=True, min_rating=5)
    assert (facts_of(data), events_of(data)) == ({("1", "by", "Lee")}, [("7", "1", 5)])


def test_each_edition_is_read_in_its_own_encoding(folder):
    ratings, films = {"ratings.dat": "7::1::3::900000002\n"}, "1::Été (1995)::Drama\n"
    early = folder(ratings | {"movies.dat": films.encode("latin-1")}, "1m")
    late = folder(ratings | {"movies.dat": films, "tags.dat": ""}, "10m")
    saved_again = folder(ratings | {"movies.dat": films}, "copy")
    for data in (*map(Dataset.load, (early, late)), Dataset.load(saved_again, encoding="utf-8")):
        assert data.titles.tolist() == ["Été (1995)"]
