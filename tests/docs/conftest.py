"""The files that the manual's examples name, generated."""

import zipfile

import numpy as np
import pandas as pd
import pytest

from hsrec_geo.datasets import synthetic

DAY = 86_400
PUBLISHED = {
    "imdb/title.basics.tsv": "tconst\ttitleType\tprimaryTitle\toriginalTitle\tstartYear\tgenres\n"
    + "".join(f"tt{n}\tmovie\tFilm {n}\tFilm {n}\t1999\tDrama\n" for n in range(1, 7))
    + "tt7\tmovie\tThe Matrix\tThe Matrix\t1999\tAction\n",
    "imdb/title.crew.tsv": "tconst\tdirectors\twriters\ntt1\tnm1\t\\N\n",
    "imdb/title.principals.tsv": "tconst\tnconst\tcategory\ntt2\tnm1\tactor\n",
    "imdb/name.basics.tsv": "nconst\tprimaryName\nnm1\tAnn Lee\n",
    "downloads/auxiliary.txt": "".join(
        f"id:{n}|genre:1|director:{n % 2}|actors:2,3\n" for n in range(1, 7)
    ),
    "kgat/amazon-book/train.txt": "0 0 1 2\n1 1 2 3\n",
    "kgat/amazon-book/test.txt": "0 3\n1 0\n",
    "ogbl_wikikg2/raw/edge.csv": "0,2\n1,2\n",
    "ogbl_wikikg2/raw/edge_reltype.csv": "0\n0\n",
    "ogbl_wikikg2/mapping/nodeidx2entityid.csv": "node idx,entity id\n0,Q5\n1,Q6\n2,Q42\n",
    "ogbl_wikikg2/mapping/reltype2relid.csv": "reltype,rel id\n0,P57\n",
    "cart.txt": "22423\n22469\n",
    "item_to_wikidata.csv": "item,entity\n183,Q5\n89,Q6\n",
}


@pytest.fixture(scope="session")
def readers_files(tmp_path_factory):
    """A folder with all of them. `downloads/` stands for what publishers serve."""
    folder = tmp_path_factory.mktemp("files")
    events, facts, films = _films()
    tables = _film_tables(events, facts, films) | _shop_tables(events, facts, films)
    texts = {name: table.to_csv(index=False) for name, table in tables.items()}
    for name, text in (texts | PUBLISHED | _atomic_files(events, facts)).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    vectors = np.random.default_rng(0).normal(size=(len(films), 4))
    films[["item"]].assign(vector=list(vectors)).to_parquet(folder / "vectors.parquet")
    _write_movielens(folder / "downloads")
    return folder


def _films():
    """Generated films and the real ones of the examples. User 196 last saw Alien."""
    events, facts, films = synthetic(users=200, items=260, mean_length=8)
    events["item"], facts["head"], films["item"] = (
        ids.str.removeprefix("f") for ids in (events["item"], facts["head"], films["item"])
    )
    real = {"183": "Alien", "89": "Blade Runner"}
    films["title"] = films["item"].map(real).fillna(films["title"])
    directed = {"head": list(real), "relation": "director", "tail": "director:Ridley Scott"}
    facts = pd.concat([facts[~facts["head"].isin(real)], pd.DataFrame(directed)])
    last = {"user": ["196", "7"], "item": ["183", "2571"], "time": events["time"].max()}
    return pd.concat([events, pd.DataFrame(last)], ignore_index=True), facts, films


def _film_tables(events, facts, films):
    from_end = events.groupby("user").cumcount(ascending=False)
    week = pd.DataFrame({"user": ["196", "22", "22"], "item": ["301", "301", "50"]})
    dates = ["13/02/2024"] * 410 + ["31/02/2024"]
    return {
        "events.csv": events,
        "facts.csv": facts,
        "films.csv": films,
        "train.csv": events[from_end > 1],
        "valid.csv": events[from_end == 1],
        "test.csv": events[from_end == 0],
        "this-week.csv": week.assign(time=events["time"].max() + DAY * (1 + week.index)),
        "new-films.csv": pd.DataFrame({"item": ["301"], "title": "The Newest Tide"}),
        "slip.csv": events[["user", "item"]].head(len(dates)).assign(date=dates),
        "interactions.csv": pd.DataFrame(
            {
                "user_id": events["user"],
                "item_id": events["item"],
                "weight": 1.0,
                "datetime": pd.to_datetime(events["time"], unit="s"),
            }
        ),
        "item_features.csv": facts.set_axis(["id", "feature", "value"], axis=1),
    }


def _shop_tables(events, facts, films):
    orders = pd.DataFrame(
        {
            "customer_id": events["user"].astype(int) + 1000,
            "sku": events["item"],
            "order_date": pd.to_datetime(events["time"], unit="s"),
        }
    )
    names = facts.assign(tail=facts["tail"].str.partition(":")[2])
    columns = names.groupby(["head", "relation"])["tail"].agg("|".join).unstack()
    products = films.join(columns, on="item").rename(columns={"item": "sku"})
    return {
        "orders.csv": orders,
        "products.csv": products,
        "new-orders.csv": orders.tail(3).assign(sku="301", order_date="2026-01-01 09:00:00"),
        "new-products.csv": products.head(1).assign(sku="301", title="The Newest Tide"),
    }


def _atomic_files(events, facts):
    def atomic(table, *header):
        return table.to_csv(sep="\t", index=False, header=list(header))

    items = events[["item", "item"]].drop_duplicates()
    return {
        "dataset/films/films.inter": atomic(
            events, "user_id:token", "item_id:token", "timestamp:float"
        ),
        "dataset/films/films.kg": atomic(
            facts, "head_id:token", "relation_id:token", "tail_id:token"
        ),
        "dataset/films/films.link": atomic(items, "item_id:token", "entity_id:token"),
    }


def _write_movielens(folder):
    """Six users who rate six films, which is a 5-core."""
    films = range(1, 7)
    ratings = "".join(f"{user}\t{n}\t4\t{900_000_000 + n}\n" for user in films for n in films)
    with zipfile.ZipFile(folder / "ml-100k.zip", "w") as archive:
        archive.writestr("ml-100k/u.data", ratings)
        flags = "|".join("0" * 19)
        rows = (f"{n}|Film {n} (1999)|01-Jan-1999||none|{flags}\n" for n in films)
        archive.writestr("ml-100k/u.item", "".join(rows))
    with zipfile.ZipFile(folder / "ml-1m.zip", "w") as archive:
        archive.writestr("ml-1m/ratings.dat", ratings.replace("\t", "::"))
        rows = (f"{n}::Film {n} (1999)::Drama\n" for n in films)
        archive.writestr("ml-1m/movies.dat", "".join(rows))
