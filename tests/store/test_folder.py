import errno
import hashlib
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import safetensors.torch
import torch

from hsrec_geo.errors import InputError
from hsrec_geo.store import (
    CHECKPOINT_NAME,
    Contents,
    check_writable,
    read_folder,
    save_checkpoint,
    write_folder,
)


def model(n):
    return Contents(
        meta={"n": n},
        tensors={"weight": torch.full((2, 3), float(n))},
        tables={"items": pa.table({"id": ["007", "NA"], "n": [n, n]})},
    )


def number_of(folder):
    """Which model the folder holds, provided that all its parts agree."""
    found = read_folder(folder)
    n = found.meta["n"]
    assert torch.equal(found.tensors["weight"], model(n).tensors["weight"])
    assert found.tables == model(n).tables
    return n


def files_of(folder):
    return {
        str(file.relative_to(folder)): file.read_bytes()
        for file in folder.rglob("*")
        if file.is_file() and file.name != ".hsrec-lock"
    }


def edit_manifest(folder, **changes):
    file = folder / "model.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


@pytest.fixture
def folder(tmp_path):
    write_folder(tmp_path / "model", model(1))
    return tmp_path / "model"


def test_round_trip(tmp_path):
    weight = torch.nn.Parameter(torch.arange(6.0).view(2, 3))
    saved = Contents(
        meta={"name": "Amélie", "sizes": [1, 2.5, None], "big": 2**63},
        tensors={
            "weight": weight,
            "tied": weight,
            "view": weight.t(),
            "expanded": torch.tensor([3]).expand(4),
            "scalar": torch.tensor(2**62 + 1),
            "empty": torch.empty(0, 4, dtype=torch.int32),
            "mask": torch.tensor([True, False]),
            "half": torch.tensor([0.1], dtype=torch.bfloat16),
        },
        tables={
            "vocabulary.items": pa.table({"id": ["007", "7", "", None]}),
            "events": pa.table({"time": pa.array([], pa.int64())}),
        },
    )
    write_folder(str(tmp_path / "a" / "b"), saved)
    found = read_folder(str(tmp_path / "a" / "b"))
    assert (found.meta, found.tables) == (saved.meta, saved.tables)
    torch.testing.assert_close(found.tensors, saved.tensors, rtol=0, atol=0)


def test_other_programs_can_read_the_files(folder):
    (tensors,), (table,) = folder.glob("*.safetensors"), folder.glob("*.parquet")
    manifest = json.loads((folder / "model.json").read_text())
    assert manifest["format_version"] == 2
    assert manifest["sha256"]["items.parquet"] == hashlib.sha256(table.read_bytes()).hexdigest()
    assert safetensors.torch.load_file(tensors)["weight"].sum() == 6
    assert pq.read_table(table)["id"].to_pylist() == ["007", "NA"]


@pytest.mark.parametrize("n", [1, 2])
def test_replacing_a_model_keeps_other_files_and_nothing_of_the_old_model(folder, tmp_path, n):
    (folder / "plots").mkdir()
    mine = dict.fromkeys(["items.parquet", "meta.json", "plots/loss.png", ".env"], b"mine")
    for name, data in mine.items():
        (folder / name).write_bytes(data)
    write_folder(folder, model(n))
    write_folder(tmp_path / "fresh", model(n))
    assert files_of(folder) == files_of(tmp_path / "fresh") | mine


def test_a_link_to_a_model_stays_a_link(folder, tmp_path):
    (tmp_path / "latest").symlink_to(folder)
    write_folder(tmp_path / "latest", model(2))
    assert (tmp_path / "latest").is_symlink()
    assert number_of(folder) == 2


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("thesis.tex", b"text"),
        ("model.json", b'{"format": "layers-model"}'),
        ("model.json", b"[]"),
        ("model.json", b"\xff\x00\xfe"),
        (CHECKPOINT_NAME, safetensors.torch.save({"theirs": torch.ones(1)})),
    ],
    ids=["document", "other-format", "list", "binary", "other-checkpoint"],
)
def test_a_foreign_folder_is_neither_read_nor_written(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    for use in (check_writable, read_folder, lambda path: write_folder(path, model(1))):
        with pytest.raises(InputError, match="hsrec-geo"):
            use(tmp_path)
    assert files_of(tmp_path) == {name: data}


@pytest.mark.parametrize("target", ["events.csv", "events.csv/model"])
def test_a_file_in_the_way_is_refused(tmp_path, target):
    (tmp_path / "events.csv").write_text("mine")
    with pytest.raises(InputError, match=r"events\.csv is not a folder"):
        write_folder(tmp_path / target, model(1))
    assert files_of(tmp_path) == {"events.csv": b"mine"}


def test_checking_creates_nothing(tmp_path):
    check_writable(tmp_path / "a" / "b")
    assert not list(tmp_path.iterdir())


def test_a_checkpoint_may_share_the_folder(tmp_path):
    save_checkpoint(tmp_path / CHECKPOINT_NAME, {"epoch": 3})
    with pytest.raises(InputError, match="resume=True"):
        read_folder(tmp_path)
    for n in (1, 2):
        write_folder(tmp_path, model(n))
    assert number_of(tmp_path) == 2
    assert (tmp_path / CHECKPOINT_NAME).exists()


def test_a_missing_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="no such folder"):
        read_folder(tmp_path / "typo")


def test_a_newer_model_is_neither_read_nor_replaced(folder):
    edit_manifest(folder, format_version=3)
    for use in (read_folder, check_writable):
        with pytest.raises(InputError, match=r"newer hsrec-geo \(format version 3"):
            use(folder)


@pytest.mark.parametrize("part", ["meta", "tensors", "items"])
@pytest.mark.parametrize(
    "harm",
    [
        Path.unlink,
        lambda file: file.write_bytes(file.read_bytes()[:-1]),
        lambda file: file.write_bytes(file.read_bytes()[:-3] + b"2\n}"),
    ],
    ids=["missing", "cut", "changed"],
)
def test_a_damaged_part_is_named_and_can_be_saved_over(folder, part, harm):
    (file,) = folder.glob(f"{part}.*")
    harm(file)
    with pytest.raises(InputError, match=f"damaged: {file.name}"):
        read_folder(folder)
    write_folder(folder, model(1))
    assert number_of(folder) == 1


def test_any_flipped_byte_of_the_manifest_is_noticed(folder):
    file = folder / "model.json"
    whole = file.read_bytes()
    for i in range(len(whole)):
        file.write_bytes(whole[:i] + bytes([whole[i] ^ 1]) + whole[i + 1 :])
        with pytest.raises(InputError):
            read_folder(folder)


def test_names_cannot_leave_the_folder(folder):
    with pytest.raises(ValueError, match="cannot name a file"):
        write_folder(folder, Contents({}, {}, {"../items": pa.table({"id": [1]})}))
    checksums = json.loads((folder / "model.json").read_text())["sha256"]
    edit_manifest(folder, sha256=checksums | {"../items.parquet": "0" * 64})
    with pytest.raises(InputError, match="does not list its parts"):
        read_folder(folder)


@pytest.mark.parametrize("before", [None, 1])
def test_a_kill_at_any_moment_leaves_the_old_or_the_new_model(tmp_path, monkeypatch, before):
    folder, moments = tmp_path / "model", []
    if before:
        write_folder(folder, model(before))

    # A copy taken just before a call is what a kill at that moment would leave.
    def copying_first(function):
        def call(*args, **kwargs):
            if folder.exists():
                moments.append(shutil.copytree(folder, tmp_path / str(len(moments))))
            return function(*args, **kwargs)

        return call

    with monkeypatch.context() as patch:
        for owner, name in [(os, "fsync"), (Path, "replace"), (Path, "unlink")]:
            patch.setattr(owner, name, copying_first(getattr(owner, name)))
        write_folder(folder, model(2))

    found = {number_of(left) if (left / "model.json").exists() else None for left in moments}
    assert found == {before, 2}
    write_folder(folder, model(3))
    for left in moments:
        write_folder(left, model(3))
        assert files_of(left) == files_of(folder)


@pytest.mark.parametrize("syncs", range(7))
def test_a_full_disk_leaves_the_folder_as_it_was(folder, monkeypatch, syncs):
    before, room = files_of(folder), iter(range(syncs))

    def fsync(descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(InputError, match="cannot save a model: No space left"):
        write_folder(folder, model(2))
    assert files_of(folder) == before


def test_simultaneous_saves_and_loads_see_whole_models(folder):
    def save_and_load(n):
        write_folder(folder, model(n))
        return number_of(folder)

    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(save_and_load, range(9))) <= set(range(9))


def test_a_load_that_a_save_overtakes_returns_the_new_model(folder, monkeypatch):
    read_bytes = Path.read_bytes

    def overtaken(file):
        if file.suffix == ".parquet":
            monkeypatch.undo()
            write_folder(folder, model(2))
        return read_bytes(file)

    monkeypatch.setattr(Path, "read_bytes", overtaken)
    assert number_of(folder) == 2


def test_no_arrow_thread_reads_a_buffer_of_pythons(folder, monkeypatch):
    def read(file, real=pq.ParquetFile.read, **options):
        threads.append(options.get("use_threads", True))
        return real(file, **options)

    threads = []
    monkeypatch.setattr(pq.ParquetFile, "read", read)
    read_folder(folder)
    assert set(threads) == {False}
