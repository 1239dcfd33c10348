"""JSON files that name their own format, by which they are later read and replaced."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hsrec_geo.serving.output import check_replaceable, replacing
from hsrec_geo.store.files import reporting


@dataclass(frozen=True)
class Record:
    """The file at `path`, if it is of this `format`."""

    path: Path
    format: str

    def read(self) -> dict[str, Any]:
        """What was written, or nothing if the file is missing or of another kind."""
        try:
            content = json.loads(self.path.read_bytes())
        except (OSError, ValueError):
            return {}
        return content if isinstance(content, dict) and content.get("format") == self.format else {}

    def check(self) -> None:
        """Raises the `InputError` that `write` would, before any work is at stake."""
        with reporting(self.path, "write"):
            check_replaceable(self.path, self._is_ours)
            nearest = next(folder for folder in self.path.resolve().parents if folder.exists())
            tempfile.TemporaryFile(dir=nearest).close()

    def write(self, content: dict[str, Any]) -> None:
        """Replaces an earlier record, and nothing else."""
        with replacing(self.path, self._is_ours) as partial:
            partial.write_text(json.dumps({"format": self.format} | content, indent=1) + "\n")

    def _is_ours(self, _: Path) -> bool:
        return bool(self.read())
