import csv

import pandas as pd
import pytest

from hsrec_geo import InputError
from hsrec_geo.serving import write_page, write_recommendations


def table(items, titles):
    return pd.DataFrame({"user": "007", "rank": 1, "item": items, "score": -0.5, "title": titles})


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_titles_stay_text_in_a_spreadsheet_and_ids_as_written(tmp_path, warned):
    formulas, plain = ["=1+1", "+A1", "-2", "@SUM(A1)", "\t=1"], ['Amélie, "2"\n=3', "a=b"]
    write_recommendations([table("-5", formulas), table("NA", [*plain, None])], tmp_path / "a.csv")
    written = rows(tmp_path / "a.csv")
    assert [row["title"] for row in written] == [*(f"'{f}" for f in formulas), *plain, ""]
    assert {(row["user"], row["item"], row["score"]) for row in written} == {
        ("007", "-5", "-0.5"),
        ("007", "NA", "-0.5"),
    }
    assert not warned()


def test_an_id_that_is_a_formula_is_kept_with_a_warning(tmp_path, warned):
    write_recommendations([table(["=1+1"], None)], tmp_path / "a.csv")
    assert rows(tmp_path / "a.csv")[0]["item"] == "=1+1"
    assert '"=1+1"' in warned()[0]


def test_parquet_changes_nothing_whatever_the_first_table_lacks(tmp_path):
    tables = [table(["a"], None)[:0], table(["a"], None), table(["b"], ["=1+1"])]
    write_recommendations(tables, tmp_path / "a.parquet")
    assert list(pd.read_parquet(tmp_path / "a.parquet")["title"].fillna("")) == ["", "=1+1"]


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_a_failed_write_leaves_the_earlier_result_and_nothing_else(tmp_path, name):
    def failing():
        yield table(["b"], "B")
        raise KeyboardInterrupt

    for _ in range(2):
        write_recommendations([table(["a"], "A")], tmp_path / name)
    before = (tmp_path / name).read_bytes()
    with pytest.raises(KeyboardInterrupt):
        write_recommendations(failing(), tmp_path / name)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.html"])
def test_a_file_of_the_users_own_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text("user,item\n1,2\n")
    write, content = (write_page, "<p>") if name == "a.html" else (write_recommendations, [])
    with pytest.raises(InputError, match="left alone"):
        write(content, tmp_path / name)
    assert (tmp_path / name).read_text() == "user,item\n1,2\n"


def test_a_page_replaces_an_earlier_one(tmp_path):
    write_page("<p>one", tmp_path / "a.html")
    write_page("<p>two", tmp_path / "a.html")
    assert (tmp_path / "a.html").read_text().startswith("<p>two")
