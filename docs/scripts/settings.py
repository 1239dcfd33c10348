"""Writes `settings.md` from the config classes: their fields, bounds and docstrings.

python docs/scripts/settings.py
"""

import math
from collections import defaultdict
from dataclasses import Field, fields
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

from griffe import Docstring

from hsrec_geo.models import MODELS, Config, TrainingConfig

PAGE = Path(__file__).parents[1] / "settings.md"
HEAD = """\
<!-- Written by docs/scripts/settings.py. To change a row, change its config class. -->

# Settings

A setting is a keyword of `Recommender`, or `--set KEY=VALUE` on the command line. Each section is
a class of `hsrec_geo.models`. `auto`, or `None` in Python, is
[chosen from the data](models.md#defaults-that-follow-from-the-data).
"""
COLUMNS = ["| Setting | Default | Values | Meaning |", "|---|---|---|---|"]


def page() -> str:
    """A section for each class that brings new settings, parents first."""
    lines = (config.__mro__[::-1] for _, config in MODELS.values())
    classes = dict.fromkeys(
        cls for line in lines for cls in line if issubclass(cls, TrainingConfig)
    )
    return "\n".join([HEAD, *(section(cls) for cls in classes if new_fields(cls))])


def section(config: type[Config]) -> str:
    """The settings that a class brings. Each must be under `Attributes:` in its docstring."""
    models = {name: cls for name, (_, cls) in MODELS.items() if issubclass(cls, config)}
    parts = {
        part.kind: part.value for part in Docstring(config.__doc__).parse("google", warnings=False)
    }
    meanings = {entry.name: entry.description for entry in parts.get("attributes", [])}
    rows = []
    for field in new_fields(config):
        if not meanings.get(field.name):
            raise ValueError(f"the docstring of {config.__name__} does not describe {field.name}")
        cells = f"`{field.name}`", defaults(field, models), values(field, config)
        rows.append(f"| {' | '.join(cells)} | {' '.join(meanings[field.name].split())} |")
    lacking = [name for name in MODELS if name not in models]
    whose = f"every model but {listed(lacking)}" if len(lacking) == 1 else listed(list(models))
    about = f"For {whose if lacking else 'every model'}. {parts['text']}"
    return "\n".join([f"## {config.__name__}", "", about, "", *COLUMNS, *rows, ""])


def new_fields(config: type[Config]) -> list[Field]:
    """The fields that the class does not inherit."""
    inherited = config.__base__.__dataclass_fields__
    return [field for field in fields(config) if field.name not in inherited]


def defaults(field: Field, models: dict[str, type[Config]]) -> str:
    """The defaults of the models that differ, then that of the class that brings the field."""
    others = defaultdict(list)
    for name, config in models.items():
        if (value := getattr(config, field.name)) != field.default:
            others[shown(value)].append(name)
    exceptions = "".join(f"{value} for {listed(names)}; " for value, names in others.items())
    return f"{exceptions}otherwise {shown(field.default)}" if others else shown(field.default)


def values(field: Field, config: type[Config]) -> str:
    """What the field takes."""
    hint = get_type_hints(config)[field.name]
    if get_origin(hint) is Literal:
        return ", ".join(get_args(hint))
    if "bounds" in field.metadata:
        low, high = field.metadata["bounds"]
        return f"from {low:,}" if high == math.inf else f"{low:,} to {high:,}"
    return "true, false" if bool in (hint, *get_args(hint)) else "text"


def shown(value: object) -> str:
    """A value as the command line takes it."""
    return "auto" if value is None else str(value).lower()


def listed(names: list[str]) -> str:
    """Names as code."""
    return ", ".join(f"`{name}`" for name in names)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
