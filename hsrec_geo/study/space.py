"""The settings that are searched, and their ranges."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hsrec_geo.errors import InputError
from hsrec_geo.models import configure


@dataclass(frozen=True)
class Interval:
    """The numbers from `low` to `high`, drawn evenly or else by their logarithm."""

    low: float
    high: float
    log: bool = False

    def __contains__(self, value: float) -> bool:
        return self.low <= value <= self.high


Space = dict[str, Interval | tuple[int, ...]]

SPACE: Space = {
    "learning_rate": Interval(0.0005, 0.02, log=True),
    "dropout": Interval(0.0, 0.7),
    "table_decay": Interval(0.1, 30.0, log=True),
    "dim": (32, 64, 128),
    "hidden": (50, 100, 200),
    "layers": (1, 2, 3),
    "heads": (1, 2, 4),
    "max_length": (20, 50, 100, 200),
}
"""The loss and the parts that make a model what it is are never searched."""


def space_of(name: str, fixed: Mapping[str, Any]) -> Space:
    """The part of `SPACE` that the model has, and that its `fixed` settings leave open."""

    def takes(key: str, value: float) -> bool:
        try:
            configure(name, **fixed, **{key: value})
        except InputError:
            return False
        return True

    reads_sequences = configure(name).max_length > 1
    space: Space = {}
    for key, values in SPACE.items():
        if key in fixed or (key == "max_length" and not reads_sequences):
            continue
        if isinstance(values, Interval):
            if takes(key, values.low) and takes(key, values.high):
                space[key] = values
        elif len(choices := tuple(value for value in values if takes(key, value))) > 1:
            space[key] = choices
    return space
