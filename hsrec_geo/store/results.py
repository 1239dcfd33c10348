"""Result files. Each appears whole or not at all, and replaces nothing but an earlier result."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from hsrec_geo.errors import InputError
from hsrec_geo.store.files import atomically, check_folder, claimed, reporting

IsOurs = Callable[[Path], bool]
"""Whether a file that is already there is an earlier result of the same kind."""


@contextmanager
def replacing(results: Mapping[Path, IsOurs]) -> Iterator[list[Path]]:
    """Yields a file to write for each result. Once all are written, they take their places.

    Missing folders are created, and links are followed.
    """
    for path, is_ours in results.items():
        check_result(path, is_ours)
    finals = [path.resolve() for path in results]
    with reporting(Path(os.path.commonpath(list(results))), "write"), ExitStack() as claims:
        for final in finals:
            claims.enter_context(claimed(final))
        with atomically(*finals) as partials:
            yield partials


def check_result(path: Path, is_ours: IsOurs, spare: Iterable[Path] = ()) -> None:
    """Raises the `InputError` that `replacing` would, before any work is at stake.

    Args:
        path: The result.
        is_ours: Whether a file that is already there may be replaced.
        spare: Inputs, which must survive even if they are earlier results.
    """
    with reporting(path, "write"):
        if path.exists():
            if any(map(path.samefile, spare)):
                raise InputError(f"{path} is also an input: choose another name")
            if not (path.is_file() and (not path.stat().st_size or is_ours(path))):
                raise InputError(
                    f"{path} exists and is not an earlier result of this kind, so it is left alone:"
                    " choose another name, or remove it"
                )
        check_folder(path.resolve().parent)
