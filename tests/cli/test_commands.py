import inspect
import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pandas as pd
import pytest
import torch

from hsrec_geo import Dataset, InputError, Recommender, transforms
from hsrec_geo.cli import main
from hsrec_geo.cli.inputs import is_name
from hsrec_geo.cli.options import READING, SPLITS, TABLES
from hsrec_geo.datasets import synthetic
from hsrec_geo.datasets.named import NAMED
from hsrec_geo.train.progress import ProgressBar

TINY = "--set dim=16 --set epochs=2 --set max_length=12"
DATA = "events.csv --kg facts.tsv --items films.csv"
TITLE = "=1+1 [red]<b>\x1b[2J"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    events, facts, films = synthetic(users=60, items=72, mean_length=8)
    events.to_csv(folder / "events.csv", index=False)
    facts.to_csv(folder / "facts.tsv", sep="\t", index=False)
    films.loc[films["item"] == "f1", "title"] = TITLE
    films.loc[films["item"] == "f2", "title"] = None
    films.to_csv(folder / "films.csv", index=False)
    (folder / "two.txt").write_text("f1\nf2\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert main(f"train {DATA} --out model {TINY} -q".split()) == 0
    return folder


@pytest.fixture
def hsrec(folder, monkeypatch, capsys):
    def run(line, status=0):
        assert main(line.split()) == status
        out, err = capsys.readouterr()
        assert "\x1b" not in out + err
        return SimpleNamespace(out=out, err=err, json=json.loads(out) if "--json" in line else None)

    monkeypatch.chdir(folder)
    capsys.readouterr()
    return run


def test_every_reading_option_has_a_flag():
    assert set(inspect.signature(Dataset.from_files).parameters) == {"events", *TABLES, *READING}


def test_every_split_can_be_chosen():
    assert set(SPLITS) == {"given", "sessions", *transforms.SPLITS}


def test_demo(hsrec, tmp_path):
    out = hsrec(f"demo --set epochs=1 --html {tmp_path}/demo.html").out
    assert "which has the same director" in out
    assert "<svg" in (tmp_path / "demo.html").read_text()


def test_inspect(hsrec):
    events, facts = pd.read_csv("events.csv"), pd.read_csv("facts.tsv", sep="\t")
    counts = {"users": 60, "items": 72, "events": len(events), "triples": len(facts)}
    assert (
        hsrec(f"inspect {DATA} --json").json.items() >= (counts | {"items_with_facts": 72}).items()
    )
    run = hsrec(f"inspect {DATA} --min-count 5")
    assert all(word in run.out for word in ("director", "Hubs", "genre:Drama", "Dropped"))
    assert 'user "user"' in run.err


def test_inspect_reads_as_the_flags_say(hsrec, tmp_path):
    (tmp_path / "log.csv").write_text("who,what,did\na,x,buy\na,y,cart\nb,x,view\n")
    flags = "--user-column who --item-column what --type-column did --target buy,cart"
    assert hsrec(f"inspect {tmp_path}/log.csv {flags} --json").json["targets"] == 2
    assert "row order" in hsrec(f"inspect {tmp_path}/log.csv {flags}").out


def test_evaluate(hsrec):
    run = hsrec(f"evaluate {DATA} {TINY} --split last-event --json")
    assert (run.json["data"]["users"], run.json["epochs"]) == (60, 2)
    assert run.json["train_seconds"] > 0
    assert "epoch   2" in run.err
    for part in ("valid", "test"):
        assert run.json[part]["sampled"]["hr@10"] >= run.json[part]["full"]["ndcg@10"] > 0

    figure = hsrec("evaluate events.csv --model popular --json").json["test"]["full"]["hr@10"]
    run = hsrec("evaluate events.csv --model popular --quiet")
    assert f"{figure:.4f}" in run.out
    assert not run.err


def test_an_export_reads_back_as_ones_own_split(hsrec, tmp_path):
    first = hsrec(f"evaluate {DATA} --model popular --export {tmp_path} --json").json
    own = f"{tmp_path}/train.csv --valid {tmp_path}/valid.csv --test {tmp_path}/test.csv"
    line = f"evaluate {own} --items films.csv --model popular"
    again = hsrec(f"{line} --json").json
    assert (again["split"], again["valid"], again["test"]) == (
        "given",
        first["valid"],
        first["test"],
    )
    assert "also an input" in hsrec(f"{line} --export {tmp_path}", status=1).err


def test_data_may_be_a_folder_or_a_name_and_what_exists_wins(hsrec, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Dataset, "load", Mock(side_effect=InputError("loaded")))
    hsrec("inspect ml-100k --root here --imdb there --min-count 2", status=1)
    Dataset.load.assert_called_with("ml-100k", root=Path("here"), imdb=Path("there"), min_count=2)
    Path("ml-100k").write_text("user,item\na,x\n")
    assert hsrec("inspect ml-100k --json").json["events"] == 1
    Path("ml-1m").mkdir()
    Path("ml-1m/ratings.dat").touch()
    hsrec("inspect ml-1m", status=1)
    Dataset.load.assert_called_with(Path("ml-1m"))


def test_a_folder_in_another_librarys_format(hsrec, tmp_path):
    events = pd.read_csv("events.csv")[["user", "item", "time"]]
    header = ["user_id:token", "item_id:token", "timestamp:float"]
    events.to_csv(tmp_path / "shop.inter", sep="\t", header=header, index=False)
    assert hsrec(f"inspect {tmp_path} --json").json["events"] == len(events)


def test_tables_may_be_parts_or_standard_input(hsrec, tmp_path, monkeypatch):
    events, whole = pd.read_csv("events.csv"), hsrec("inspect events.csv --json").json
    (days := tmp_path / "days").mkdir()
    for number in range(4, 6):  # One of them is called as Amazon's reviews are.
        events[number % 2 :: 2].to_json(days / f"events_{number}.json", orient="records")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("events.csv").read_bytes())))
    for data in (days, days / "*", f"{days}/events_4.json {days}/events_5.json", "-"):
        read = hsrec(f"inspect {data} --json").json
        assert (read["users"], read["events"]) == (whole["users"], whole["events"])

    (tmp_path / "one.txt").write_text("f3\n")
    listed = hsrec(
        f"recommend model --user 1 --seen keep --allow two.txt --allow {tmp_path}/o*.txt"
    ).out
    assert set(re.findall(r"\bf\d+\b", listed)) == {"f1", "f2", "f3"}
    line = f"train {days} --from model --out {tmp_path}/new --set epochs=1 --json"
    assert hsrec(line).json["data"]["events"] == whole["events"]


def test_compare(hsrec):
    line = (
        f"compare {DATA} --models hsrec-paper,sasrec popular {TINY} --set hsrec-paper.num-paths=1"
    )
    result = hsrec(f"{line} --set epochs=1 --seeds 2 --split last-event --json").json
    assert (result["split"], result["seeds"], len(result["figures"])) == ("last-event", [0, 1], 24)
    assert [run["epochs"] for run in result["runs"]] == [1, 1, 1, 1, 0, 0]
    assert result["runs"][0]["settings"]["num_paths"] == 1

    figure = hsrec("evaluate events.csv --model popular --json").json["test"]["full"]["hr@5"]
    out = hsrec(f"compare events.csv --models popular sasrec {TINY} --set learning_rate=0").out
    assert f"popular          {figure:.4f}" in out
    assert out.count("*") >= 9


def test_compare_ends_with_a_verdict_and_writes_a_page(hsrec, tmp_path):
    line = f"compare events.csv {TINY} --set epochs=1 --set people_weight=1 --set people_decay=1"
    assert "events.csv" in hsrec(f"{line} --html events.csv", status=1).err
    out = hsrec(f"{line} --html {tmp_path}/page.html").out
    verdict = " ".join(out.split("\n\n")[-1].split())
    assert re.fullmatch(r"hsrec .* cheap baselines, with an NDCG@10 of .*, p = .*\)\.", verdict)
    assert verdict in (tmp_path / "page.html").read_text("utf-8")
    assert max(map(len, out.splitlines())) <= 100


def test_repeats_and_new_items_are_printed_apart(hsrec, tmp_path):
    rows = [f"{user},{item},{day}" for user in "abc" for day in range(4) for item in (user, day)]
    (tmp_path / "orders.csv").write_text("\n".join(["user,item,time", *rows]))
    data = f"{tmp_path}/orders.csv --split last-step"
    lines = hsrec(f"evaluate {data} --model frequency").out.splitlines()
    assert " ".join(lines[3].split()[2:6]) == "users Recall@10 HR@10 Precision@10"
    assert " ".join(lines[6].split()[:7]) == "test, repeats 3 1.0000 1.0000 0.1000 1.0000"
    lines += hsrec(f"compare {data} --models frequency popular").out.splitlines()
    assert {"repeats, 3 users", "new, 3 users"} < {line.split("  ")[0] for line in lines}
    assert max(map(len, lines)) <= 100


def test_tune_prints_flags_that_give_its_figure(hsrec, tmp_path):
    line = f"tune events.csv --model sasrec {TINY} --trials 2 --checkpoint {tmp_path}/trials.json"
    flags = hsrec(f"{line} --set dropout=auto").out.splitlines()[-1]
    resumed = hsrec(f"{line} --set dropout=auto --json")
    assert "epoch" not in resumed.err
    result = hsrec(f"evaluate events.csv {flags} --json").json
    assert result["valid"]["full"]["ndcg@10"] == resumed.json["ndcg"]


def test_recommend_prints_what_python_returns(hsrec):
    expected = Recommender.load("model").recommend(["3", "7"], k=2).drop(columns="title")
    rows = hsrec("recommend model --user 3 --user 7 -k 2 --json").json
    assert pd.DataFrame(rows)[list(expected)].to_dict() == expected.to_dict()
    lines = hsrec("recommend model --user 3 --user 7 -k 2").out.splitlines()
    assert [line.split()[2] for line in lines] == ["item", *expected["item"]]


def test_recommend_takes_lists_histories_and_strangers(hsrec):
    def items(flags):
        return {row["item"] for row in hsrec(f"recommend model {flags} --json").json}

    assert items("--user 3 --allow two.txt --seen keep") == {"f1", "f2"}
    assert items("--user 3 --candidates two.txt") == {"f1", "f2"}
    assert len(items("--history two.txt -k 99")) == 70
    assert items("--user 3 --allow two.txt --deny two.txt") == set()
    run = hsrec("recommend model --user nobody")
    assert "popular" in run.out
    assert run.err.startswith("warning: No usable history")


def test_titles_stay_text(hsrec, tmp_path):
    line = "recommend model --user 3 --candidates two.txt"
    assert "=1+1 [red]<b> [2J" in hsrec(line).out
    rows = hsrec(f"{line} --json --out {tmp_path}/a.csv").json
    assert {row["title"] for row in rows} == {TITLE, None}
    assert f"'{TITLE}" in set(pd.read_csv(tmp_path / "a.csv")["title"])
    assert "=1+1" in hsrec(f"explain model --user 3 --item f1 --html {tmp_path}/a.html").out
    assert "[red]&lt;b&gt;" in (tmp_path / "a.html").read_text()


@pytest.mark.parametrize(("name", "read"), [("a.csv", pd.read_csv), ("a.parquet", pd.read_parquet)])
def test_recommend_writes_everyone(hsrec, tmp_path, name, read):
    assert not hsrec(f"recommend model --all -k 3 --out {tmp_path}/{name}").out
    table = read(tmp_path / name)
    assert (list(table)[:4], len(table)) == (["user", "rank", "item", "score"], 180)
    again = f"recommend model --all --deny {tmp_path}/{name} --out {tmp_path}/{name}"
    assert "also an input" in hsrec(again, status=1).err


@pytest.mark.parametrize("first", [0, 1])
def test_shards_together_are_everyone_once(hsrec, first):
    parts = [hsrec(f"recommend model --all --shard {first + i}/3 --json").json for i in range(3)]
    assert all(len(part) > 100 for part in parts)
    found, wanted = (
        pd.DataFrame(rows).sort_values(["user", "rank"], ignore_index=True)
        for rows in (parts[0] + parts[1] + parts[2], hsrec("recommend model --all --json").json)
    )
    pd.testing.assert_frame_equal(found, wanted, atol=1e-4)


def test_a_shard_without_users_is_an_empty_table(hsrec, tmp_path):
    hsrec(f"recommend model --all --shard 1/100000 --out {tmp_path}/a.parquet")
    assert pd.read_parquet(tmp_path / "a.parquet").shape == (0, 5)


def test_explain(hsrec):
    records = hsrec("explain model --user 3 --json").json
    served = hsrec("recommend model --user 3 --json").json
    assert [(r["item"], r["score"]) for r in records] == [(r["item"], r["score"]) for r in served]
    path = next(path for record in records for path in record["paths"] if path["term"] == "facts")
    assert [node["type"] for node in path["nodes"]] == ["user", "item", "entity", "item"]
    assert (len(path["relations"]), type(path["contribution"])) == (3, float)
    assert "oldest first" in hsrec("explain model --history two.txt --attention").out
    (denied,) = hsrec("explain model --user 3 --item f3 --allow two.txt --seen keep --json").json
    assert (denied["rank"], denied["excluded"]) == (None, "denied")


def test_export(hsrec, tmp_path):
    files = hsrec(f"export model --out {tmp_path} --json").json
    assert [len(pd.read_parquet(files[kind])) for kind in ("users", "items")] == [60, 72]


def test_train_goes_on_from_a_saved_model(hsrec, tmp_path):
    (tmp_path / "new.csv").write_text("user,item,time\nnew,f1,1900000000\nnew,novel,1900000009\n")
    line = f"train {tmp_path}/new.csv --from model --out {tmp_path}/m --set epochs=1 --json"
    result = hsrec(line).json
    assert (result["data"]["users"], result["data"]["items"], result["epochs"]) == (61, 73, 1)
    assert result["settings"]["dim"] == 16


def test_ctrl_c_keeps_the_best_model_and_resuming_ends_the_same(hsrec, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    line = f"train {DATA} --out {tmp_path} {TINY}"
    with monkeypatch.context() as patch:
        patch.setattr(ProgressBar, "epoch", interrupt)
        assert "--resume" in hsrec(line, status=130).out
    assert Recommender.load(tmp_path).outcome.best_epoch == 1
    assert "epoch   1" not in hsrec(f"{line} --resume").err
    weights = (Recommender.load(path).model.parameters() for path in (tmp_path, "model"))
    assert all(map(torch.equal, *weights))
    assert not list(tmp_path.glob("checkpoint*"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("inspect missing.csv", "missing.csv: no such file"),
        ("inspect events.csv --user-column typo", 'no column "typo"'),
        ("evaluate events.csv --set epoch=1", "did you mean 'epochs'"),
        ("evaluate events.csv --set name=1", "unknown setting 'name'"),
        ("evaluate events.csv --model sasrek", "did you mean 'sasrec'"),
        ("evaluate events.csv --min-count 500", "500"),
        ("inspect ml-100", "ml-100k"),
        ("inspect events.csv --root .", "leave out --root"),
        ("inspect ml-100k --test events.csv", "leave out --test"),
        ("evaluate events.csv --split given", 'no "given" split'),
        ("evaluate events.csv --export events.csv", "cannot write"),
        ("compare events.csv --models hsrec sasrek", "did you mean 'sasrec'"),
        ("tune events.csv --checkpoint films.csv", "left alone"),
        ("train ml-100k --out new --from model", "takes new events"),
        ("inspect day-*.csv", "day-*.csv: no such file"),
        ("inspect - --kg -", "only once"),
        ("train events.csv --out .", "holds other files"),
        ("train events.csv --out events.csv", "not a folder"),
        ("train events.csv --out new --from model --model sasrec", "leave out --model"),
        ("train events.csv --out new --from model --set resume=1", "unknown setting"),
        ("recommend nowhere --all", "no such folder"),
        ("recommend model --all --out events.csv", "left alone"),
        ("recommend model --all --out a.xlsx", ".csv or .parquet"),
        ("recommend model --all --out events.csv/a.csv", "cannot write"),
        ("recommend model --all --device tpu", "device must be"),
        ("explain model --user 3 --item \x1b[2J", "unknown item"),
        ("explain model --user 3 --html events.csv", "left alone"),
        ("export model --out events.csv", "cannot write"),
        ("demo --html events.csv", "left alone"),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(hsrec, folder, line, message):
    before = {file: file.stat().st_mtime_ns for file in folder.rglob("*") if file.is_file()}
    run = hsrec(line, status=1)
    assert not run.out
    assert run.err.splitlines()[-1].startswith("error: ")
    assert message in run.err.splitlines()[-1]
    assert {file: file.stat().st_mtime_ns for file in folder.rglob("*") if file.is_file()} == before


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (Mock(side_effect=OSError(28, "disk full")), "disk full"),
        (lambda *_: torch.empty(2**60, dtype=torch.uint8), "out of memory: lower a setting"),
    ],
)
def test_a_failed_run_gets_a_message(hsrec, monkeypatch, fault, message):
    monkeypatch.setattr(ProgressBar, "step", fault)
    assert message in hsrec(f"evaluate events.csv {TINY}", status=1).err.splitlines()[-1]


@pytest.mark.parametrize(
    "line",
    [
        "",
        "train events.csv",
        "evaluate events.csv --set epochs",
        "compare events.csv --models hsrec --seeds 0",
        "recommend model",
        "recommend model --all --user 1",
        "recommend model --all -k 0",
        "recommend model --all --shard 3/2",
        "recommend model --all --shard 0/0",
        "recommend model --user 1 --shard 1/2",
        "recommend model --candidates two.txt -k 1",
        "explain model",
    ],
)
def test_a_bad_command_line_exits_with_2(line):
    with pytest.raises(SystemExit, match="2"):
        main(line.split())


@pytest.mark.parametrize(
    "command", ["inspect", "evaluate", "compare", "tune", "train", "recommend", "explain", ""]
)
def test_help_imports_nothing_heavy(command):
    argv = [sys.executable, "-X", "importtime", "-m", "hsrec_geo.cli", *command.split(), "--help"]
    run = subprocess.run(argv, capture_output=True, text=True, check=True)
    assert run.stdout.startswith("usage: hsrec")
    assert not any(name in run.stderr for name in ("torch", "pandas", "numpy", "pyarrow"))


@pytest.mark.parametrize(
    "line",
    ["inspect typo.csv", "evaluate events.csv --kg typo.csv", "explain typo --user 1"],
)
def test_a_missing_file_is_found_before_anything_heavy_is_imported(folder, line):
    argv = [sys.executable, "-X", "importtime", "-m", "hsrec_geo.cli", *line.split()]
    run = subprocess.run(argv, cwd=folder, capture_output=True, text=True)
    assert (run.returncode, "torch" in run.stderr) == (1, False)
    assert re.search(r"error: typo\S*: no such", run.stderr)


def test_no_name_of_a_data_set_looks_like_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert all(is_name([name]) for name in NAMED)


def test_training_into_a_closed_pipe_is_silent(folder):
    reader, writer = os.pipe()
    os.close(reader)
    argv = [sys.executable, "-m", "hsrec_geo.cli", *f"evaluate {DATA} {TINY} --quiet".split()]
    run = subprocess.run(argv, cwd=folder, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (run.returncode, run.stderr) == (141, "")


def test_rules_and_similar_items_are_those_of_the_library(hsrec):
    model = Recommender.load("model")
    flags = "--where genre=Drama --where genre=Comedy --max-per director=1 --boost f3=2.5 --json"
    rules = {"where": {"genre": ["Drama", "Comedy"]}, "max_per": {"director": 1}}
    rules["boost"] = {"f3": 2.5}
    for line, table in (
        ("recommend model --user 7", model.recommend("7", **rules)),
        ("explain model --user 7", model.recommend("7", **rules)),
        ("similar model --item f5", model.similar("f5", **rules)),
    ):
        assert len(table) > 1
        scores = [row["score"] for row in hsrec(f"{line} {flags}").json]
        assert scores == pytest.approx(list(table["score"]))
    assert hsrec("similar model --item f5 -k 2").out.split()[:3] == ["item", "rank", "similar"]
    for flag in ("--where genre", "--max-per genre=0", "--boost f3=much"):
        with pytest.raises(SystemExit):
            hsrec(f"recommend model --user 7 {flag}")
