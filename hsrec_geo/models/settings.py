"""Typed settings that can also be given as text, as on a command line."""

import difflib
import math
import numbers
from dataclasses import dataclass, field, fields
from types import NoneType
from typing import Any, Literal, Self, get_args, get_origin, get_type_hints

import numpy as np

from hsrec_geo.errors import InputError

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_WANTED = {bool: "true or false", int: "a whole number", float: "a number"}


def bounded(default: Any, low: float, high: float = math.inf) -> Any:
    """A numeric field that must lie between `low` and `high`, both included."""
    return field(default=default, metadata={"bounds": (low, high)})


def unknown(what: str, name: str, known: list[str]) -> InputError:
    """The error for a name that is not among those `known`. It suggests the nearest."""
    nearest = difflib.get_close_matches(name.lower(), known, n=1)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(known)}"
    return InputError(f"unknown {what} {name!r}: {hint}")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Fields that are checked against their types and bounds. ``"auto"`` stands for None."""

    @classmethod
    def parse(cls, **settings: Any) -> Self:
        """Like the constructor, with a helpful error for a name that is no setting."""
        known = [entry.name for entry in fields(cls)]
        for name in settings:
            if name not in known:
                raise unknown("setting", name, known)
        return cls(**settings)

    def __post_init__(self) -> None:
        # A subclass that only changes a default keeps the bounds of the field that it replaces.
        bounds = {
            entry.name: entry.metadata["bounds"]
            for parent in reversed(type(self).__mro__[:-1])
            for entry in fields(parent)
            if entry.metadata
        }
        hints = get_type_hints(type(self))
        for name, given in vars(self).items():
            value = _convert(name, given, hints[name])
            low, high = bounds.get(name, (None, None))
            if low is not None and value is not None and not low <= value <= high:
                span = f"at least {low}" if high == math.inf else f"between {low} and {high}"
                raise InputError(f"setting {name} must be {span}, not {given}")
            object.__setattr__(self, name, value)


def _convert(name: str, value: Any, hint: Any) -> Any:
    optional = NoneType in get_args(hint)
    kind = get_args(hint)[0] if optional else hint
    text = str(value).strip().lower()
    if optional and text in ("auto", "none"):
        return None
    if get_origin(kind) is Literal:
        choices = {_plain(choice): choice for choice in get_args(kind)}
        if _plain(text) not in choices:
            raise unknown(name, str(value), list(choices))
        return choices[_plain(text)]
    if kind is str:
        return str(value)
    if kind not in _WANTED:
        raise InputError(
            f"setting {name} has the type {hint}: use bool, int, float, str or a Literal,"
            " which a command line can give and a model folder can hold"
        )
    try:
        if kind is bool:
            return _TRUTH[text]
        if isinstance(value, numbers.Real | np.bool_ | str):
            return kind(text)
    except (KeyError, ValueError):
        pass
    raise InputError(f"setting {name} must be {_WANTED[kind]}, not {value!r}")


def _plain(choice: object) -> str:
    return str(choice).lower().replace("_", "-")
