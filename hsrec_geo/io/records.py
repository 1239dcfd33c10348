"""Reads JSON: lines or an array of records, or one record that names its own format."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.json

from hsrec_geo import limits
from hsrec_geo.errors import InputError
from hsrec_geo.io.streams import arrow_copy

_SAMPLE_BYTES = 1 << 22
_KEY = re.compile(rb'"([^"]*+)"\s*:')


def is_json(content: bytes, name: str) -> bool:
    """Goes by how the text begins. A file that is named as JSON is never tried as a table."""
    named = re.search(r"\.(json|jsonl|ndjson)(\.\w+)?$", name, re.IGNORECASE)
    return bool(re.match(rb"\s*(\[\s*)?\{", content) or (named and b"{" in content))


def read_records(content: bytes, name: str) -> pa.Table | pd.DataFrame:
    """Reads UTF-8 text as a table with a column for each key."""
    # Where ids are the keys, the table would have as many columns as rows.
    limits.COLUMNS.check(len(set(_KEY.findall(content, 0, _SAMPLE_BYTES))), name)
    with suppress(pa.ArrowInvalid):
        return _read_lines(arrow_copy(content))
    # Arrow is far faster, but takes neither an array nor a column of ids such as 7 and "A7".
    decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str).decode
    text = content.decode()
    if not re.match(r"\s*\[", text):
        # The line breaks stay, so that an error names the right line.
        text = "[" + re.sub(r"\}(?=[ \t]*[\r\n]\s*\{)", "},", text) + "]"
    try:
        records = decode(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno} is not JSON: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{name} is nested too deeply: give flat records") from None
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise InputError(f'{name}, row {number} is not a record, such as {{"item": "A7"}}')
    return pd.DataFrame(records, dtype=object)


def read_stamped(path: Path, stamp: str) -> dict[str, Any]:
    """Returns the record in a file if its ``format`` is this one, and otherwise nothing."""
    try:
        record = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return record if isinstance(record, dict) and record.get("format") == stamp else {}


def _read_lines(content: pa.Buffer) -> pa.Table:
    table = pyarrow.json.read_json(pa.BufferReader(content))
    # Arrow cannot be told to leave text that looks like a date, which may be an id, as it is.
    dates = [
        (field.name, pa.string()) for field in table.schema if pa.types.is_timestamp(field.type)
    ]
    if not dates:
        return table
    as_text = pyarrow.json.ParseOptions(pa.schema(dates))
    again = pyarrow.json.read_json(pa.BufferReader(content), parse_options=as_text)
    return again.select(table.column_names)
