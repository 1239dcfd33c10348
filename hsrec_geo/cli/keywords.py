"""Turns the keywords that messages name, such as ``user_column=``, into their flags."""

import re

from hsrec_geo.cli.options import HELD_OUT, LOADING, READING, TABLES, flag

_SAME = [*TABLES, *HELD_OUT, *READING, *LOADING, "split", "candidates", "allow", "deny", "user"]
_SAME += ["history", "at", "cart", "model", "resume"]
_FLAGS = {name: flag(name) for name in _SAME} | {"histories": "--history", "users": "--user"}
# Quoted text is the user's own, and so is a folder such as ``split=train/``.
_KEYWORD = re.compile(
    rf'"[^"]*"|(?<![^\s(])(?P<name>{"|".join(_FLAGS)})='
    r'(?:True|(?P<value>"[^"]*"|-?\d+(?:\.\d+)?))?(?=[.,:;)]?(?:\s|$))'
)


def as_flags(message: str) -> str:
    """Words a message for the command line.

    Example:
        >>> as_flags('Name it with type_column=, or turn it off with type_column=""')
        'Name it with --type-column, or turn it off with --type-column ""'
    """
    return _KEYWORD.sub(_as_flag, message)


def _as_flag(found: re.Match[str]) -> str:
    if not found["name"]:
        return found[0]
    value = re.sub(r'^"(\w[\w:.-]*)"$', r"\1", found["value"] or "")
    return f"{_FLAGS[found['name']]} {value}".rstrip()
