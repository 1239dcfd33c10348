import pytest

from hsrec_geo.explain import Node, Relation
from hsrec_geo.explain.wording import amount, name, reason, relation_name

SENTENCES = {
    "A | sequel> | B": "A, whose sequel is B",
    "A | <sequel | B": "A, which is the sequel of B",
    "A | followed_by> | B": "A, which is followed by B",
    "A | <based_on | B": "A, which B is based on",
    "A | also_bought> | B": 'A, which is linked to it by "also bought"',
    "A | director> | X | <director | B": "A, which has the same director, X",
    "A | breed> | X | <breed | B": "A, which has the same breed, X",
    "A | directed_by> | X | <directed_by | B": "A, which is also directed by X",
    "A | is_part_of> | X | <is_part_of | B": "A, which is also part of X",
    "A | belongs_to> | X | <belongs_to | B": "A, which also belongs to X",
    "A | <directed | X | directed> | B": 'A, which is also linked to X by "directed"',
    "A | actor> | X | <director | B": "A; the actor of A is X; and the director of B is X",
    "A | sequel> | X | sequel> | B": "A; the sequel of A is X; and the sequel of X is B",
    "A | made_by> | X | <owner | Y | produced> | B": (
        'A; A is made by X; the owner of Y is X; and Y is linked to B by "produced"'
    ),
    "A | author> | X | country> | Y | <country | Z | <author | B": (
        "A; the author of A is X; X and Z have the same country, Y; and the author of B is Z"
    ),
}


@pytest.mark.parametrize("route", SENTENCES)
def test_a_path_in_words(scored, route):
    assert reason(scored(route)) == f"you chose {SENTENCES[route]}"


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("film.film.directed_by", "directed by"),
        ("/film/film/genre", "genre"),
        ("http://dbpedia.org/ontology/musicComposer", "music composer"),
        ("dbo:director", "director"),
        ("has_genre", "genre"),
        ("Release Year", "release year"),
        ("Colour/Pattern", "Colour/Pattern"),
        ("No. of pages", "no. of pages"),
        ("Price (USD)", "price (USD)"),
        ("version_2.0", "version 2.0"),
        ("P57", "P57"),
        ("genres", "genre"),
        ("Product Categories", "product category"),
        ("actresses", "actress"),
        ("series", "series"),
        ("status", "status"),
        ("contains", "contains"),
    ],
)
def test_relation_names(written, spoken):
    assert relation_name(Relation(written)) == spoken


@pytest.mark.parametrize(
    ("label", "shown"),
    [(None, "007"), (" \n", "007"), ("Two\r\nlines", "Two lines"), ("👩\u200d🚀", "👩\u200d🚀")],
)
def test_a_node_shows_its_label_or_its_id(label, shown):
    assert name(Node("item", "007", label)) == shown


def test_amounts():
    values = [1.3, 1.267, -0.04, 100.0, -0.001]
    assert [amount(value) for value in values] == ["+1.30", "+1.27", "-0.04", "+100.00", "+0.00"]
