"""Columns without usual names are taken in order, if their values bear that out."""

import pandas as pd
import pytest

from hsrec_geo import InputError
from hsrec_geo.io import DropReport
from hsrec_geo.io.triples import read_links, read_triples


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("tea,Q1\ncup,Q2\n", ["tea", "cup"]),
        ("Ware,Knoten\ntea,Q1\ncup,Q2\n", ["tea", "cup"]),
    ],
)
def test_a_first_link_is_told_from_a_header(write, text, items):
    assert read_links(write(text), None, DropReport())["item"].to_pylist() == items


def test_a_first_fact_is_told_from_a_header(write):
    facts = "tea,by,lee\ncup,by,ek\n"
    for first, count in [("von,wie,nach\n", 2), ("lee,knows,bo\n", 3)]:
        assert len(read_triples(write(first + facts), None, DropReport())) == count


def test_a_first_row_that_may_be_either_is_a_question(write):
    with pytest.raises(InputError, match="Begin the file with the header item,entity"):
        read_links(write("tea,leaf\ncup,clay\n"), None, DropReport())


def test_the_tail_before_the_relation_is_refused():
    facts = pd.DataFrame([(number, number + 1, "next") for number in range(30)])
    with pytest.raises(InputError, match="far more relations"):
        read_triples(facts, None, DropReport())
