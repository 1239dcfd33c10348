"""Settings that are chosen from a grid."""

import math
from dataclasses import dataclass, field, fields
from typing import Any

from hsrec_geo.loader import Statistics
from hsrec_geo.models.config import Config, required


def searched(start: float, grid: tuple[float, ...], low: float = 0, high: float = math.inf) -> Any:
    """A setting that, if left open, is the best of an ordered `grid`, or else `start`."""
    return field(default=None, metadata={"bounds": (low, high), "grid": grid, "start": start})


@dataclass(frozen=True, kw_only=True)
class BaselineConfig(Config):
    """Nothing is trained, and whole histories are read."""

    max_length: int = 1

    def rules(self, data: Statistics) -> dict[str, Any]:
        starts = {own.name: own.metadata.get("start") for own in fields(self)}
        return super().rules(data) | {name: x for name, x in starts.items() if x is not None}

    def grid(self, views: bool) -> dict[str, tuple[float, ...]]:
        """The values to try for each setting that has an effect, once the config is fitted.

        Args:
            views: Whether some events are of a type that is not predicted.
        """
        period = self.period or 1.0  # Without times, `counts_of` spreads each history over a day.
        lives = {float(f"{(self.half_life or period) * 3.0**power:.2g}") for power in range(-3, 7)}
        lives = {days for days in lives if days < period} | {required(self.half_life)}
        grids = {own.name: own.metadata["grid"] for own in fields(self) if "grid" in own.metadata}
        grids["half_life"] = (0.0, *sorted(lives - {0.0}, reverse=True))
        idle = self.idle(views)
        return {name: values for name, values in grids.items() if name not in idle}

    def idle(self, views: bool) -> set[str]:
        """The settings that would change no list."""
        return set()
