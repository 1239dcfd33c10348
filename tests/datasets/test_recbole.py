import pytest

from hsrec_geo import Dataset, InputError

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
