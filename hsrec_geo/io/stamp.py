"""JSON files that name their own format, by which they are later read and replaced."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any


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

    def is_ours(self, _: Path) -> bool:
        """Whether the file is an earlier record, which may be replaced."""
        return bool(self.read())

    def encode(self, content: dict[str, Any]) -> bytes:
        """The bytes from which `read` gives `content`."""
        return json.dumps({"format": self.format} | content, indent=1).encode() + b"\n"
