import pytest

from hsrec_geo import Dataset, InputError
from hsrec_geo.evaluation.cases import Cases

HEADER = "user_id:token\titem_id:token\trating:float\ttimestamp:float\n"


def test_atomic_files(folder, facts_of, events_of):
    files = {
        "toy.inter": HEADER + "1\t2\t3\t900000002\n1\t1\t5\t900000001\n",
        "toy.item": (
            "item_id:token\tmovie_title:token_seq\tgenre:token_seq\tcategories:token_seq"
            "\tvector:float_seq\n"
            "1\tThe One\tDrama War\t'Skin Care', \"Men's\"\t0.1 0.2\n"
            "2\tThe Other\tDrama\t\t0.3 0.4\n"
        ),
        "toy.kg": "head_id:token\trelation_id:token\ttail_id:token\nm.1\tfilm.sequel\tm.2\n",
        "toy.link": "item_id:token\tentity_id:token\n1\tm.1\n2\tm.2\n",
    }
    data = Dataset.load(folder(files))
    assert events_of(data) == [("1", "1", 5), ("1", "2", 3)]
    assert data.titles.tolist() == ["The One", "The Other"]
    assert facts_of(data) == {
        ("1", "film.sequel", "2"),
        ("1", "genre", "genre:Drama"),
        ("1", "genre", "genre:War"),
        ("2", "genre", "genre:Drama"),
        ("1", "categories", "categories:Skin Care"),
        ("1", "categories", "categories:Men's"),
    }


def test_a_split_of_its_own(folder, events_of):
    parts = enumerate(("train", "valid", "test"))
    files = {f"toy.{part}.inter": f"{HEADER}1\t{n}\t4\t90000000{n}\n" for n, part in parts}
    data = Dataset.load(folder(files | {"toy.inter": HEADER}))
    split = data.split()
    assert [events_of(data, mask) for mask in (split.train, split.valid, split.test)] == [
        [("1", item, 4)] for item in "012"
    ]


def test_columns_can_be_named(folder, events_of):
    place = folder({"toy.inter": "user_id:token\tvenue_id:token\n1\t2\n"})
    assert events_of(Dataset.load(place, item_column="venue_id")) == [("1", "2")]


def test_two_data_sets_in_one_folder_are_refused(folder):
    with pytest.raises(InputError, match=r'several \.inter files \("a", "b"\)'):
        Dataset.load(folder({"a.inter": HEADER, "b.inter": HEADER}))


def test_quotes_are_no_part_of_a_cell(folder, facts_of):
    items = "item_id:token\ttitle:token\tkinds:token_seq\n"
    items += '''1\t"5"" Comb"\t"'Hair', ""Men's"""\n2\tBrush\t'Hair'\n'''
    data = Dataset.load(folder({"a.inter": HEADER + "1\t1\t5\t900000001\n", "a.item": items}))
    assert data.titles.tolist() == ['5" Comb', "Brush"]
    assert ("1", "kinds", "kinds:Men's") in facts_of(data)


def listed(folder, owner, **parts):
    header = f"{owner}:token\titem_id_list:token_seq\titem_id:token\n"
    lines = {
        part: [f"{r[0]}\t{' '.join(r[1:-1])}\t{r[-1]}\n" for r in rows]
        for part, rows in parts.items()
    }
    return Dataset.load(
        folder({f"a.{part}.inter": header + "".join(x) for part, x in lines.items()})
    )


def asked(data, held_out):
    """Each target after the history that it is predicted from, a letter for an item."""
    cases = Cases.of(data, held_out)
    start, end, items = cases.histories.start, cases.histories.end, cases.histories.events.item
    return sorted(
        "".join(data.items.ids([*items[start[row] : end[row]], target]))
        for row, target in zip(cases.row, cases.item, strict=True)
    )


def test_lists_of_items_make_each_users_sequence(folder, events_of):
    # The lists are cut to two items, as RecBole cuts them to fifty.
    data = listed(folder, "user_id", train=["1ab", "1abc", "1bcd"], valid=["1cde"], test=["1def"])
    split = data.split()
    assert [event[1] for event in events_of(data, split.train)] == list("abcd")
    assert (asked(data, split.valid), asked(data, split.test)) == (["abcde"], ["abcdef"])


def test_each_row_of_a_test_session_is_predicted_from_its_list_and_not_learned(folder, events_of):
    train, test = ["1abcd", "1abc", "1ab", "2bca"], ["3xyz", "3xy", "4bx", "2ac"]
    data = listed(folder, "session_id", train=train, test=test)
    split = data.split()
    assert asked(data, split.test) == ["ac", "bx", "xy", "xyz"]
    assert "".join(event[1] for event in events_of(data, split.train | split.valid)) == "abcdbca"
