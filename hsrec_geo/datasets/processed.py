"""Keeps the tables that were read from a named data set's files, as Parquet in the cache."""

import hashlib
import json
import logging
import shutil
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq

from hsrec_geo.datasets.downloads import cache
from hsrec_geo.datasets.files import TABLES, Tables
from hsrec_geo.io import DropReport
from hsrec_geo.version import __version__

logger = logging.getLogger(__name__)


def entry(name: str, files: Iterable[Path]) -> Path:
    """Returns the folder for what this version reads from these files, as they are now."""
    stamps = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    key = hashlib.sha256(json.dumps([__version__, stamps]).encode()).hexdigest()[:16]
    return cache() / "processed" / name / key


def read_processed(folder: Path) -> Tables | None:
    """Returns the tables in a folder, or nothing if it is missing or damaged."""
    try:
        about = json.loads((folder / "tables.json").read_bytes())
        tables = {name: _read(folder / f"{name}.parquet") for name in about["tables"]}
        return Tables(**tables, report=DropReport(**about["report"]))
    except (OSError, ValueError, pa.ArrowException):
        shutil.rmtree(folder, ignore_errors=True)
        return None


def write_processed(folder: Path, tables: Tables) -> None:
    """Writes all of a folder or none. A cache that cannot be written only costs time."""
    present = {name: x for name in ("events", *TABLES) if (x := getattr(tables, name)) is not None}
    if not all(isinstance(table, pa.Table) for table in present.values()):
        return
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent) as scratch:
            (partial := Path(scratch, folder.name)).mkdir()
            for name, table in present.items():
                pq.write_table(table, partial / f"{name}.parquet", write_page_checksum=True)
            about = {"tables": list(present), "report": asdict(tables.report)}
            (partial / "tables.json").write_text(json.dumps(about))
            partial.rename(folder)
    except OSError as error:
        logger.info("The processed tables are not cached: %s", error)


def _read(path: Path) -> pa.Table:
    with pq.ParquetFile(path, page_checksum_verification=True) as file:
        return file.read()
