"""Every script runs on generated data, and the report can show what it records.

All runs in this process. A peer is stood in for by popularity, and the GPU by the CPU.
"""

import io
import re
import shutil
import subprocess
import sys
from contextlib import chdir, nullcontext, redirect_stdout
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest
import torch
from torch.utils.benchmark import Timer

from benchmarks import records, training
from benchmarks.accuracy.plan import Experiment
from benchmarks.accuracy.tasks import Task
from benchmarks.data_sets import DATA_SETS, TITLES, load
from benchmarks.peers.external import job, watches
from benchmarks.report import pages
from benchmarks.speed.timing import median_ms
from hsrec_geo import Recommender, cli
from hsrec_geo.datasets import synthetic
from hsrec_geo.models import Config, SASRec, configure

ROOT = Path(__file__).parents[2]
RECORDED = records.RESULTS
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
ONE = "--data {data} --name ml-100k"


def small_task(*_, **__):
    events = synthetic(users=40, items=36, mean_length=12)[0]
    last = events.groupby("user").tail(1)
    past = events.drop(last.index)
    return Task("amazon-beauty", past, last.groupby("user")["item"].agg(set).to_dict(), {})


def trains_popular(code, command, *arguments):
    """It stands for a command's process, which takes one second."""
    if command == "train":
        assert cli.main([command, *map(str, arguments), "--model=popular"]) == 0
    return 1.0


def runs_here(code, *arguments, threads=1, stdout=None):
    with redirect_stdout(stdout or io.StringIO()):
        assert cli.main(list(map(str, arguments))) == 0
    return 1.0


AS_RELEASED = {"released": lambda folder: folder, "hsrec": runs_here}

# Each script's arguments, and the constants that make it small.
SCRIPTS = {
    "accuracy.completion": (
        "--data {data} --only transe",
        {"SHARES": (0.5,), "RATES": (0.01,), "ROUND": 1, "PATIENCE": 1},
    ),
    "accuracy.experiments": (
        "--data {data} --only cold/titles beauty/last-event/shuffled-graph"
        " beauty/last-event/no-graph ml-100k/last-event/hsrec-0 80-10-10/entropy-0",
        {},
    ),
    "accuracy.faithfulness": ("--model {data}/model --users 8", {}),
    "accuracy.jobs": (
        "--data {data} --task amazon-beauty",
        {"SMALL_USERS": 2, "SMALL_SAMPLES": 1, **AS_RELEASED},
    ),
    "accuracy.papers": (
        "--data {data}",
        {"paper_runs": lambda books: [Experiment(books, "popular")], "pages.main": lambda: None},
    ),
    "accuracy.retrieval": ("--data {data} --task amazon-beauty", {"Task.of": small_task}),
    "peers.long_race": (
        f"{ONE} --rectools python --only rectools-hstu --epochs 2",
        {"PACE_SECONDS": 0},
    ),
    "peers.path_rate": (f"{ONE} --events 50", {"REPEATS": 1}),
    "peers.race": (f"{ONE} --recbole python --only recbole-ksr --patience 1", {}),
    "peers.same_sasrec": (f"{ONE} --rectools python --only bce --seconds 0 --quality 1", {}),
    "peers.serving": (f"{ONE} --rectools python --users 2 --repeats 1", {}),
    "peers.twins": (f"{ONE} --recbole python --seconds 0", {}),
    "speed.catalogue": ("--items 40", {"USERS": 30, "TIMED": 2, "CHECKED": 2}),
    "speed.epochs": (f"{ONE} --epochs 0", {}),
    "speed.gpu": (
        "",
        {
            "DEVICE": "cpu",
            "SIZES": {"users": 30, "items": 40, "mean_length": 8},
            "RUNS": [("hsrec", {"cuda_graphs": False})],
            "torch.cuda.reset_peak_memory_stats": lambda: None,
            "torch.cuda.max_memory_allocated": lambda: 0,
        },
    ),
    "speed.large": ("--events 3000 --whole", {"apart": lambda call, *given: call(*given)}),
    "speed.loading": ("--events 3000", {"apart": lambda call, *given: call(*given)}),
    "speed.release": (ONE, {"TURNS": 1, **AS_RELEASED}),
    "speed.server": (
        f"{ONE} --seconds 0.05",
        {
            "LOADS": [(2, 50)],
            "WARM_UP_SECONDS": 0.01,
            "released": lambda folder: folder,
            "hsrec": trains_popular,
        },
    ),
    "speed.throughput": (ONE, {"SIDE": 32}),
    "speed.wide": ("--events 200", {"SHAPES": {"hub": 8}, "WARM_UP": ()}),
    "speed.workers": ("--data {data}", {"EVENTS": (200, 400), "ITEMS": 50}),
}


class Popular:
    """A `watches.Peer` that recommends the commonest items."""

    def __init__(self, events):
        self.items = events["item_id"].value_counts().index[:10]
        self.rows = self.events = self.batch_rows = len(events)

    def train(self, watch):
        watch.start()
        while True:
            watch.step()
            watch.epoch()

    def top_ten(self, targets):
        lists = pd.DataFrame({"item_id": self.items, "rank": range(1, 11)})
        return targets[["user_id"]].merge(lists, "cross")


def peer(events, limits=None, targets=None, users=None, **_):
    if limits is not None:
        return watches.measure(Popular(events), targets, limits)
    times = median_ms(lambda user: events["user_id"] == user, users)
    return dict.fromkeys(["one_user_ms", "one_user_from_all_events_ms", "all_users_ms"], times)


def run_peer(command, cwd, env, **_):
    assert Path(env["PYTHONPATH"], *command[-1].split(".")).with_suffix(".py").exists()
    with chdir(cwd):
        job.answer(peer, "pandas")


def run_hsrec(command):
    with redirect_stdout(io.StringIO()) as output:
        assert cli.main(list(map(str, command[3:]))) == 0
    return output.getvalue()


def run_workers(arguments, workers):
    """Each worker is stood in for by one whole run, in which every table counts as large."""
    sys.argv = [*(x for x in arguments[1:] if x != "--sharded"), "--set=sparse_rows=9"]
    with redirect_stdout(io.StringIO()) as output:
        if arguments[0] == "-c":
            exec(arguments[1])
        else:
            assert cli.main(sys.argv[1:]) == 0
    return [output.getvalue()] * workers


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    events, facts, items = synthetic(users=40, items=36, mean_length=12)
    events.columns = ["user_id", "item_id", "timestamp"]
    for name in ("ml-100k", "beauty"):
        for file, table in zip(DATA_SETS[name], (events, facts), strict=True):
            (root / file).parent.mkdir(exist_ok=True)
            table.to_csv(root / file, sep="\t", index=False)
    items.iloc[:, :2].to_csv(root / TITLES["beauty"], sep="\t", index=False)
    vectors = list(np.random.default_rng(0).random((len(items), 4)))
    items.assign(vector=vectors).to_parquet(root / "amazon-beauty/titles.parquet")
    Recommender(epochs=1, device="cpu").fit(load("beauty", root)).save(root / "model")
    return root


@pytest.fixture
def results(tmp_path, monkeypatch):
    """An empty folder for results, and one epoch for every training."""
    fitted, threads = Config.fitted, torch.get_num_threads()
    monkeypatch.setattr(Config, "fitted", lambda *given: replace(fitted(*given), epochs=1))
    monkeypatch.setattr(Timer, "blocked_autorange", lambda timer, **_: timer.timeit(1))
    monkeypatch.setattr(records, "RESULTS", tmp_path / "results")
    yield records.RESULTS
    torch.set_num_threads(threads)


def tables():
    return [pages.filled(page.read_text(encoding="utf-8")) for page in PAGES]


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_records_what_the_report_shows(name, data, results, monkeypatch, serve):
    def serving(code, model):
        return nullcontext((serve(model).url, psutil.Process()))

    arguments, constants = SCRIPTS[name]
    for constant, value in constants.items():
        monkeypatch.setattr(f"benchmarks.{name}.{constant}", value)
    processes = SimpleNamespace(run=run_peer, check_output=run_hsrec)
    for module in ("peers.comparison", "speed.wide"):
        monkeypatch.setattr(f"benchmarks.{module}.subprocess", processes)
    for module in ("peers.same_sasrec", "speed.logs"):
        monkeypatch.setattr(f"benchmarks.{module}.apart", lambda call, *given: call(*given))
    monkeypatch.setattr("benchmarks.speed.workers.run_python", run_workers)
    monkeypatch.setattr("benchmarks.speed.server.serving", serving)
    monkeypatch.setattr(sys, "argv", [name, *arguments.format(data=data).split()])
    import_module(f"benchmarks.{name}").main()

    shutil.copytree(
        RECORDED,
        results,
        copy_function=lambda old, new: Path(new).exists() or Path(new).symlink_to(old),
        dirs_exist_ok=True,
    )
    assert tables() != [page.read_text(encoding="utf-8") for page in PAGES]


def test_every_script_is_run():
    found = {
        f"{file.parent.name}.{file.stem}"
        for file in ROOT.glob("benchmarks/*/*.py")
        if '__name__ == "__main__"' in file.read_text(encoding="utf-8")
    }
    assert found == set(SCRIPTS)


def test_trying_settings_prints_validation_figures_and_keeps_nothing(
    data, results, monkeypatch, capsys
):
    arguments = ["--data", str(data), "--try", "beauty", "sasrec", "dim=8"]
    monkeypatch.setattr(sys, "argv", ["experiments", *arguments])
    import_module("benchmarks.accuracy.experiments").main()
    assert re.findall(r"^(.+):", capsys.readouterr().out, re.M) == ["sampled", "full", "best epoch"]
    assert not results.exists()


def test_a_run_that_diverges_gives_no_figure(data, monkeypatch):
    score = SASRec.score
    monkeypatch.setattr(SASRec, "score", lambda *given: score(*given) * torch.nan)
    config = configure("sasrec", epochs=1, device="cpu")
    with pytest.raises(FloatingPointError, match="sasrec diverged"):
        training.fit("sasrec", config, load("beauty", data).split())


def test_the_report_rewrites_the_tables_that_the_manual_has_and_draws_its_plots(
    tmp_path, monkeypatch
):
    (tmp_path / "docs").mkdir()
    for page in PAGES:
        emptied = pages.BLOCK.sub(r"\1\3", page.read_text(encoding="utf-8"))
        (tmp_path / page.relative_to(ROOT)).write_text(emptied, encoding="utf-8")
    monkeypatch.setattr(pages, "ROOT", tmp_path)
    pages.main()
    for page in PAGES:
        assert (tmp_path / page.relative_to(ROOT)).read_bytes() == page.read_bytes(), page.name
    drawn = {file.name for file in tmp_path.glob("docs/figures/*")}
    assert drawn == {"dim.png", "max_length.png", "entropy.png"}


def test_what_runs_in_a_peers_environment_does_not_import_this_library():
    code = "import sys, benchmarks.speed.timing, benchmarks.peers.external.watches as watches"
    code += "; assert 'hsrec_geo' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0
