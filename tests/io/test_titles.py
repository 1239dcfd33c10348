import pandas as pd
import pytest

from hsrec_geo import Dataset
from hsrec_geo.data import Corpus


def titles(data):
    return dict(zip(data.items.ids(), data.titles, strict=True))


@pytest.mark.parametrize("name", ["Description", "Lineitem name", "title"])
def test_a_log_gives_each_item_its_commonest_title(log, name):
    log = log.assign(
        **{name: "Mug " + log["item"].astype(str)}, brand_name="Acme", user_name=log["user"]
    )
    log.loc[[70, 71], name] = ["damaged", "?"]
    expected = {str(item): f"Mug {item}" for item in log["item"]}
    assert titles(Dataset.from_frames(log)) == expected
    data = Dataset.from_frames(log, items=pd.DataFrame({"item": [1, 2], "title": ["Cup", None]}))
    later = data.extend(log[:2].assign(item=[1, 99], **{name: ["Old", "New"]}))
    assert titles(later) == expected | {"1": "Cup", "99": "New"}


@pytest.mark.parametrize("kinds", [1, 5, 72])
def test_the_title_of_a_review_is_none_of_the_item(log, kinds):
    data = Dataset.from_frames(log.assign(rating=5, title=[f"Nice {n % kinds}" for n in log.index]))
    assert not data.titles.any()


def test_descriptions_are_kept_as_plain_text(log):
    items = pd.DataFrame({"item": [0, 1, 2], "title": list("abc")})
    items["Body (HTML)"] = [
        "<p>Salt &amp; <b>pepper</b></p><style>p {}</style>",
        "<p>" + "long " * 500 + "</p>",
        None,
    ]
    items["features"] = [["Fine", "Dry"], [], []]
    data = Dataset.from_frames(log, items=items, min_count=2)
    first, second, third = data.texts[data.items.indices([0, 1, 2])]
    assert (first, len(second), third) == ("Salt & pepper Fine Dry", 999, None)
    meta, tables = data.to_tables()
    assert Corpus.from_tables(meta, tables).texts.tolist() == data.texts.tolist()
    older = tables | {"items": tables["items"].drop_columns("text")}
    assert Corpus.from_tables(meta, older).texts.tolist() == [None] * len(data.items)
    later = data.extend(items=items[:1].assign(**{"Body (HTML)": "Sweet"}))
    assert later.texts[data.items.indices([0])] == "Sweet Fine Dry"
