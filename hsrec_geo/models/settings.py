"""Typed settings that can also be given as text, as on a command line."""

import math
from dataclasses import dataclass, field, fields
from functools import cache
from types import NoneType
from typing import Annotated, Any, Literal, Self, cast, get_args, get_origin, get_type_hints

from pydantic import Field, TypeAdapter, ValidationError

from hsrec_geo.errors import InputError, unknown

_WANTED = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def bounded(default: Any, low: float, high: float = math.inf) -> Any:
    """A numeric field that must lie between `low` and `high`, both included."""
    return field(default=default, metadata={"bounds": (low, high)})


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
        for name, (hint, bounds) in _rules(cast(Any, type(self))).items():
            object.__setattr__(self, name, _checked(name, getattr(self, name), hint, *bounds))


@cache
def _rules(config: Any) -> dict[str, tuple[Any, tuple[float, ...]]]:
    # A subclass that only changes a default keeps the bounds of the field that it replaces.
    entries = (entry for parent in reversed(config.__mro__[:-1]) for entry in fields(parent))
    bounds = {
        entry.name: entry.metadata["bounds"] for entry in entries if "bounds" in entry.metadata
    }
    hints = get_type_hints(config)
    return {entry.name: (hints[entry.name], bounds.get(entry.name, ())) for entry in fields(config)}


@cache
def _adapter(kind: type, low: float | None, high: float | None) -> TypeAdapter:
    bounds = Field(ge=low, le=None if high == math.inf else high)
    return TypeAdapter(cast(Any, Annotated[kind, bounds]))


def _checked(
    name: str, value: Any, hint: Any, low: float | None = None, high: float | None = None
) -> Any:
    optional, text = NoneType in get_args(hint), str(value).strip()
    kind = get_args(hint)[0] if optional else hint
    if optional and text.lower() in ("auto", "none"):
        return None
    if get_origin(kind) is Literal:
        choices = {_plain(choice): choice for choice in get_args(kind)}
        if _plain(text) not in choices:
            raise unknown(name, text, list(choices))
        return choices[_plain(text)]
    if kind not in _WANTED:
        raise InputError(
            f"setting {name} has the type {hint}: use bool, int, float, str or a Literal,"
            " which a command line can give and a model folder can hold"
        )
    try:
        return _adapter(kind, low, high).validate_strings(text)
    except ValidationError as error:
        if error.errors()[0]["type"].endswith("than_equal"):
            span = f"at least {low}" if high == math.inf else f"between {low} and {high}"
            raise InputError(f"setting {name} must be {span}, not {value}") from None
        raise InputError(f"setting {name} must be {_WANTED[kind]}, not {value!r}") from None


def _plain(choice: object) -> str:
    return str(choice).lower().replace("_", "-")
