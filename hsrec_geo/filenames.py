"""Names of files and folders, as users write them."""

import os
from pathlib import Path


def user_path(name: str | os.PathLike[str]) -> Path:
    """The path, with a leading ``~`` as the home folder."""
    return Path(os.path.expanduser(name))  # noqa: PTH111, as pathlib refuses a name such as ~old
