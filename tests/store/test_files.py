import errno
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from hsrec_geo.errors import InputError
from hsrec_geo.store.files import atomically, claimed, write_atomically


def test_a_share_that_cannot_sync_a_folder_is_written_to(tmp_path, monkeypatch):
    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", fsync)
    write_atomically(tmp_path / "file", b"new")
    assert (tmp_path / "file").read_bytes() == b"new"


def test_a_file_that_a_reader_holds_open_is_replaced_when_it_lets_go(tmp_path, monkeypatch):
    def replace(partial, path):
        if next(busy, False):
            raise PermissionError(errno.EACCES, "Access is denied")
        os.replace(partial, path)  # noqa: PTH105

    busy = iter([True])
    monkeypatch.setattr(Path, "replace", replace)
    write_atomically(tmp_path / "file", b"new")
    assert (tmp_path / "file").read_bytes() == b"new"


def test_a_lock_on_a_file_that_was_unlinked_meanwhile_is_no_claim(tmp_path, monkeypatch):
    fcntl, first, third = (
        pytest.importorskip("fcntl"),
        claimed(tmp_path / "m"),
        claimed(tmp_path / "m"),
    )

    def flock(*arguments, real=fcntl.flock):
        """The second writer has opened the file. Now the first ends, and a third begins."""
        monkeypatch.undo()
        first.__exit__(None, None, None)
        third.__enter__()
        real(*arguments)

    first.__enter__()
    monkeypatch.setattr(fcntl, "flock", flock)
    with pytest.raises(InputError, match="another run"), claimed(tmp_path / "m"):
        pass
    third.__exit__(None, None, None)


KILLED = """
import os, sys
from pathlib import Path
from hsrec_geo.store.files import atomically
with atomically(*(Path(sys.argv[1], name) for name in "abc")) as partials:
    for partial in partials:
        partial.write_text("new")
    steps = iter(range(int(sys.argv[2])))
    sys.addaudithook(lambda event, _: event == "os.rename" and next(steps, -1) < 0 and os._exit(9))
"""


@pytest.mark.parametrize("others", [{}, {"mine": "mine"}])
def test_a_kill_never_mixes_old_files_with_new(tmp_path, others):
    def killed(renames):
        (folder := tmp_path / str(renames)).mkdir()
        for name, text in (dict.fromkeys("abc", "old") | others).items():
            (folder / name).write_text(text)
        subprocess.run([sys.executable, "-c", KILLED, folder, str(renames)])
        return folder, {file.name: file.read_text() for file in folder.glob("[a-z]*")}

    with ThreadPoolExecutor(2) as pool:
        for folder, found in pool.map(killed, [2] if others else [0, 3]):
            assert found in (
                [{"c": "new", "b": "new"} | others] if others else [{}, dict.fromkeys("abc", "old")]
            )
            folder.mkdir(exist_ok=True)
            with atomically(*(folder / name for name in "abc")) as partials:
                for partial in partials:
                    partial.write_text("new")
            assert {file.name for file in folder.iterdir()} == {*"abc", *others}
    assert not list(tmp_path.glob(".*"))
