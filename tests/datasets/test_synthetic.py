import pytest

from hsrec_geo import Dataset, InputError
from hsrec_geo.datasets import synthetic, synthetic_shop


def test_a_seed_fixes_the_tables():
    first, again, other = (synthetic(50, 60, seed=seed) for seed in (1, 1, 2))
    assert all(a.equals(b) for a, b in zip(first, again, strict=True))
    assert not first[0].equals(other[0])


@pytest.mark.parametrize("repeats", [0, 0.3])
def test_sizes_are_as_asked(repeats):
    events, _, items = synthetic(users=1_000, items=2_000, mean_length=15, repeats=repeats)
    assert events["user"].nunique() == 1_000
    assert items["item"].nunique() == items["title"].nunique() == 2_000
    assert len(events) == pytest.approx(15_000, rel=0.1)
    assert events.duplicated(["user", "item"]).mean() == pytest.approx(repeats, rel=0.1)
    assert (events.groupby("user")["time"].diff().dropna() > 0).all()


def test_the_planted_structure_is_there():
    events, facts, _ = synthetic()
    director = events["item"].map(facts[facts["relation"] == "director"].set_index("head")["tail"])
    same_user = events["user"] == events["user"].shift()
    assert 0.5 < (director == director.shift())[same_user].mean() < 0.8
    assert 0.4 < (facts["tail"] == "genre:Drama").sum() / 600 < 0.6
    counts = events["item"].value_counts()
    assert counts.max() > 4 * counts.median()


def test_the_smallest_case_loads():
    assert len(Dataset.from_frames(*synthetic(users=1, items=1)).interactions) == 1
    with pytest.raises(InputError, match="repeats"):
        synthetic(repeats=1)


def test_the_shops_export_loads_with_its_guests_and_without_its_returns(tmp_path):
    lines = synthetic_shop(100)
    lines.to_csv(tmp_path / "retail.csv", index=False)
    assert ",17850.0," in (tmp_path / "retail.csv").read_text()
    data, sold = Dataset.from_files(tmp_path / "retail.csv"), lines.query("Quantity > 0")
    guests = sold[sold["CustomerID"].isna()]["InvoiceNo"].nunique()
    assert len(lines) > len(sold) == len(data.interactions)
    assert len(data.users) == sold["CustomerID"].nunique() + guests > 100
    assert "17850" in data.users
    assert lines.equals(synthetic_shop(100))
