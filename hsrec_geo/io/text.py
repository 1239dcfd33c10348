"""Decodes text. Single-byte encodings cannot be told apart, so none is guessed."""

import codecs

from hsrec_geo.errors import InputError

_ADVICE = 'Save it as UTF-8, or name its encoding, such as encoding="cp1252" or encoding="utf-16"'


def to_utf8(content: bytes, encoding: str | None, name: str) -> bytes:
    """Returns text as UTF-8 without a byte-order mark."""
    try:
        text = content.decode(encoding or "utf-8")
    except LookupError:
        raise InputError(f'encoding="{encoding}" is unknown. Try cp1252 or utf-16') from None
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{name}, line {line} is not {encoding or 'UTF-8'} text. {_ADVICE}"
        ) from None
    if "\0" in text[:4]:
        raise InputError(f"{name} is not {encoding or 'UTF-8'} text. {_ADVICE}")
    if encoding and codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig"):
        recoded = text.encode()
        if recoded != content and _is_utf8(content):
            raise InputError(
                f"{name} is UTF-8 text, which {encoding} would garble. One encoding holds for all"
                " text files, and a model remembers it: save them all as UTF-8, and give"
                ' encoding="utf-8"'
            )
        content = recoded
    return content.removeprefix(codecs.BOM_UTF8)


def _is_utf8(content: bytes) -> bool:
    """Other text is hardly ever valid UTF-8 by chance, unless it has NULs or escapes."""
    return (
        not any(c in content for c in b"\0\x1b")
        and content.decode(errors="ignore").encode() == content
    )
