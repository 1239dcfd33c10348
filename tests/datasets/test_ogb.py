import pandas as pd
import pytest

from hsrec_geo import Dataset, InputError

EVENTS = pd.DataFrame({"user": "u", "item": ["a", "b"]})
WIKIKG = {
    "raw/edge.csv.gz": "0,2\n1,2\n2,3\n1,0\n",
    "raw/edge_reltype.csv.gz": "1\n1\n0\n2\n",
    "mapping/nodeidx2entityid.csv.gz": "node idx,entity id\n3,Q30\n0,Q5\n1,Q6\n2,Q42\n",
    "mapping/reltype2relid.csv.gz": "reltype,rel id\n0,P27\n1,P57\n2,P155\n",
    "split/time/train.pt": "not to be opened",
}
BIOKG = {
    "raw/triplet-type-list.csv.gz": "drug,drug-disease,disease\ndrug,drug-sideeffect,sideeffect\n",
    "raw/relations/drug___drug-disease___disease/edge.csv.gz": "0,0\n1,0\n",
    "raw/relations/drug___drug-sideeffect___sideeffect/edge.csv.gz": "1,0\n",
    "mapping/drug_entidx2name.csv.gz": "ent idx,ent name\n0,007\n1,CID2\n",
    "mapping/disease_entidx2name.csv.gz": "ent idx,ent name\n0,C01\n",
    "mapping/sideeffect_entidx2name.csv.gz": "ent idx,ent name\n0,C01\n",
}


def links(*entities):
    return pd.DataFrame({"item": ["a", "b"], "entity": entities})


def without(files, prefix):
    return {name: text for name, text in files.items() if not name.startswith(prefix)}


@pytest.mark.parametrize("suffix", [".gz", ""])
def test_one_list_of_edges(folder, facts_of, suffix):
    kg = folder({name.replace(".gz", suffix): text for name, text in WIKIKG.items()})
    assert facts_of(Dataset.from_files(EVENTS, str(kg), links=links("Q5", "Q6"))) == {
        ("a", "P57", "Q42"),
        ("b", "P57", "Q42"),
        ("Q42", "P27", "Q30"),
        ("b", "P155", "a"),
    }


def test_typed_nodes_stay_apart(folder, facts_of):
    data = Dataset.from_files(EVENTS).extend(kg=folder(BIOKG), links=links("drug:007", "drug:CID2"))
    assert facts_of(data) == {
        ("a", "drug-disease", "disease:C01"),
        ("b", "drug-disease", "disease:C01"),
        ("b", "drug-sideeffect", "sideeffect:C01"),
    }


def test_numbers_stand_for_missing_names(folder, facts_of):
    data = Dataset.from_files(EVENTS, folder(without(WIKIKG, "mapping")), links=links(0, 1))
    assert facts_of(data) == {("a", "1", "2"), ("b", "1", "2"), ("2", "0", "3"), ("b", "2", "a")}
    kg = folder(without(BIOKG, "mapping"), "bio")
    data = Dataset.from_files(EVENTS, kg, links=links("drug:0", "drug:1"))
    assert data.entities.ids().tolist() == ["disease:0", "sideeffect:0"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (without(WIKIKG, "raw"), "only the parts of one table"),
        (without(WIKIKG, "raw/edge_"), r"raw has no edge_reltype\.csv\.gz"),
        (without(BIOKG, "raw/relations"), r"___disease has no edge\.csv\.gz"),
        (WIKIKG | {"raw/edge_reltype.csv.gz": "1\n"}, "has 4 rows, but .* has 1"),
        (WIKIKG | {"raw/edge.csv.gz": "0,2\n1,\n"}, r"edge\.csv\.gz is not as OGB writes it"),
        (WIKIKG | {"raw/edge.csv.gz": "0,2,1\n"}, r"edge\.csv\.gz is not as OGB writes it"),
        (
            WIKIKG | {"raw/edge_reltype.csv.gz": "1\n1\n0\n9\n"},
            r'relid\.csv\.gz has no name for "9"',
        ),
        (WIKIKG, 'matches no item. Its heads are "Q5"'),
    ],
)
def test_errors_name_the_file(folder, files, message):
    with pytest.raises(InputError, match=message):
        Dataset.from_files(EVENTS, folder(files))
